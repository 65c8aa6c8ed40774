"""Finding stored runs: all those under a folder, or the one whose model a command needs."""

from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.results.packed import TABLE, read_table
from gnnswap.results.record import MODEL, RESULT, Record, read_record
from gnnswap.results.store import damaged_file, run_folders


def read_results(place: Path, problems: list[str]) -> list[Record]:
    """Every record of a folder or a packed table. What cannot be read is added to `problems`.

    Result folders count at any depth, but only the table at the top does. A deeper table is a separate
    study, such as the published one, and must not be mixed with the user's runs.
    """
    packed = read_table(place if place.is_file() else place / TABLE, problems)
    records = []
    for folder in run_folders(place, problems):
        try:
            record = read_record(folder)
        except InputError as error:
            problems.append(str(error))
            continue
        if record.kind == "refit":  # it has no score
            continue
        if packed and record.key in packed:
            if packed[record.key].ok and not record.ok:
                continue
            del packed[record.key]
        records.append(record)
    if not (records or packed):
        hint = (
            f"There are no {'readable ' if problems else ''}results in {place}. Name the folder that `run` "
            "had as --out, or make some:\n  gnnswap run --layer upstream --layer gen --seeds 0-4"
        )
        raise InputError("\n".join([*problems, hint]))
    return [*records, *packed.values()]


def read_model_record(folder: Path, refit: bool = False) -> Record:
    """The record of a result folder, which must hold a model. One of a refit counts only with `refit`."""
    if not (folder / RESULT).is_file():
        raise InputError(
            f"{folder} is not a run. Name a folder like runs/<plugin>/<dataset>/<layer>/seed0-<hash>."
        )
    record = read_record(folder)
    if not record.ok:
        raise InputError(f"The run in {folder} failed, so it has no model: {record.error}")
    if record.kind == "refit" and not refit:
        raise InputError(
            f"{folder} is one model of a refit, and has no held-out graphs. Only `predict` takes a refit: "
            "name the folder that `refit` printed."
        )
    if not (folder / MODEL).is_file():
        raise InputError(f"The run in {folder} has no {MODEL}.")
    if damaged := damaged_file(record):
        raise InputError(
            f"{damaged} is damaged or missing. Repeat the command that made this run, to train it again."
        )
    return record


def one_run(folder: Path) -> Path:
    """`folder` itself or, if it is a layer's folder, its only run."""
    runs = sorted(path.parent for path in folder.glob(f"seed*/{RESULT}"))
    if len(runs) > 1:
        raise InputError(f"{folder} holds {len(runs)} runs. Name one, such as {runs[0]}.")
    return runs[0] if runs else folder
