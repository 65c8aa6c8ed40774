"""`gnnswap pack`"""

from pathlib import Path

import click

from gnnswap.cli.terminal import note
from gnnswap.errors import InputError
from gnnswap.runs.store import Store
from gnnswap.runs.table import TABLE, write_table


@click.command()
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(exists=True, file_okay=False, path_type=Path), default="runs"
)
def pack(folder: Path) -> None:
    """Add the records of the runs under DIR (by default, runs) to one small table, DIR/records.csv.gz.

    The table has no models or predictions. `report` reads it, and `run` does not repeat what it holds.
    """
    from gnnswap.report.reading import read_results

    store = Store(folder)
    store.create()
    problems: list[str] = []
    with store.table_lock():
        records = [record for _, record in read_results(folder, problems)]
        if problems:
            raise InputError("\n".join([*problems, "Nothing was packed. Mend or remove these first."]))
        records.sort(key=lambda record: [record[name] for name in ("plugin", "dataset", "layer", "seed")])
        write_table(records, folder / TABLE)
    note(f"{folder / TABLE} holds {len(records):,} runs.")
