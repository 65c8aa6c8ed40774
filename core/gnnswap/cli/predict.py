"""`gnnswap predict`"""

from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.execute.launcher import Launcher
from gnnswap.output import to_csv_text
from gnnswap.results.reading import one_run, read_model_record
from gnnswap.settings import Settings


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
    spec = read_model_record(run)
    with Launcher() as launcher:
        from gnnswap.predicting import predict_file  # imported while the launcher's server starts

        names, predictions = launcher.call(predict_file, run, file, device, settings)
    rows = list(zip(*names.values(), predictions, strict=True))
    if best_first:
        rows.sort(key=lambda row: row[-1], reverse=spec.data.train_higher_is_better)
    click.echo(to_csv_text([(*names, "prediction"), *rows]).encode(), nl=False)  # UTF-8 in any locale
