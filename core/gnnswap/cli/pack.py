"""`gnnswap pack`"""

from pathlib import Path

import click

from gnnswap.errors import InputError
from gnnswap.results.packed import TABLE, write_table
from gnnswap.results.reading import read_results
from gnnswap.results.store import Store
from gnnswap.terminal import note


@click.command()
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(exists=True, file_okay=False, path_type=Path), default="runs"
)
def pack(folder: Path) -> None:
    """Add the records of the runs under DIR (by default, runs) to one small table, DIR/records.csv.gz.

    The table has no models or predictions. `report` reads it, and `run` does not repeat what it holds.
    """
    store = Store(folder)
    store.create()
    problems: list[str] = []
    with store.table_lock():
        records = read_results(folder, problems)
        if problems:
            raise InputError("\n".join([*problems, "Nothing was packed. Mend or remove these first."]))
        records.sort(key=lambda record: (record.plugin, record.dataset, record.layer, record.seed))
        write_table(records, folder / TABLE)
    note(f"{folder / TABLE} holds {len(records):,} runs.")
