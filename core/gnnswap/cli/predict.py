"""`gnnswap predict`"""

from contextlib import closing
from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.data.info import FileOptions
from gnnswap.errors import InputError
from gnnswap.execute.launcher import Launcher
from gnnswap.settings import Settings
from gnnswap.terminal import note


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.argument("file")
@click.option("--best-first", is_flag=True, help="Sort by prediction, the way that the run calls better.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Print only the N best rows, best first.")
@click.option("--interval", is_flag=True, help="Print sd, low and high for a single run too.")
@parameters.once("--molecule-column", metavar="NAME", help="Holds the SMILES.")
@parameters.shapes_option("the run's")
@click.option("--device", help="cpu, cuda or cuda:N. [default: cpu]")
@parameters.with_settings
def predict(
    runs: tuple[Path, ...],
    file: str,
    best_first: bool,
    top: int | None,
    interval: bool,
    molecule_column: str | None,
    shapes: tuple[str, ...],
    device: str | None,
    settings: Settings,
) -> None:
    """Score the graphs in FILE with the models in RUN, and print them as CSV.

    RUN is a result folder, a layer's folder, or the result of `select` or `refit`. Several models are
    averaged, and also give their standard deviation `sd` and a 90% interval from `low` to `high`.

    FILE has any format that `run --dataset` takes, and needs no labels. It may also be an ONNX model, a
    folder of them, or the name of a bundled data set. It must have the run's --feature columns.

    Predictions are in the units of the label that the model was trained on.
    A row that cannot be scored gets a blank and a note.
    """
    given = FileOptions(molecule_column=molecule_column, shapes=shapes)
    with Launcher() as launcher:
        # These are imported while the launcher's server starts.
        from gnnswap.data.user.reading import has_known_suffix
        from gnnswap.predicting.models import find_models
        from gnnswap.predicting.printing import Spool
        from gnnswap.predicting.workers import Workers

        if has_known_suffix(file) and not Path(file).exists():
            raise InputError(f"There is no data file {file}.")
        models = find_models(runs, note)
        in_full = interval or not models.is_one_run
        calibrated = models.interval() if in_full else None
        with closing(Workers(launcher, models, calibrated, device, settings)) as workers:
            source = workers.source(file)
            spool = Spool(workers.predict(source, given), launcher.folder)
        direction = models.runs[0].data.train_higher_is_better
        for text in spool.csv(direction, best_first, top, in_full, isinstance(source, str)):
            click.echo(text.encode(), nl=False)  # UTF-8 in any locale
    spool.report_faults()
    if in_full:
        note(models.describe(calibrated))
