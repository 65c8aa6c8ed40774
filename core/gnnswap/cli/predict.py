"""`gnnswap predict`"""

import csv
import io
from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.record import finished_spec, one_run
from gnnswap.settings import Settings
from gnnswap.text import spreadsheet_text


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--best-first", is_flag=True, help="Sort by prediction, the way that the run calls better.")
@click.option("--device", help="cpu, cuda or cuda:N. [default: cpu]")
@parameters.with_settings
def predict(run: Path, file: Path, best_first: bool, device: str | None, settings: Settings) -> None:
    """Score the graphs in FILE with the model in the result folder RUN, and print them as CSV.

    RUN may also be a layer's folder that holds a single run.
    FILE is JSON Lines, a CSV with an arch or smiles column, or a .pt list of PyG Data. It needs no labels.
    Predictions are in the units of the label that the model was trained on.
    """
    run = one_run(run)
    spec = finished_spec(run)
    with Launcher() as launcher:
        names, predictions = launcher.call(
            "gnnswap.runs.predicting:predict_file", run, file, device, settings
        )
    rows = list(zip(*(map(spreadsheet_text, column) for column in names.values()), predictions, strict=True))
    if best_first:
        rows.sort(key=lambda row: row[-1], reverse=spec.data.train_higher_is_better)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([(*names, "prediction"), *rows])
    click.echo(text.getvalue().encode(), nl=False)  # as bytes, it is UTF-8 in any locale
