"""`gnnswap predict`"""

from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.data.info import FileOptions
from gnnswap.errors import InputError
from gnnswap.execute.launcher import Launcher
from gnnswap.output import to_csv_text
from gnnswap.results.reading import one_run, read_model_record
from gnnswap.settings import Settings
from gnnswap.terminal import note


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--best-first", is_flag=True, help="Sort by prediction, the way that the run calls better.")
@parameters.once("--molecule-column", metavar="NAME", help="Holds the SMILES.")
@parameters.shapes_option("the run's")
@click.option("--device", help="cpu, cuda or cuda:N. [default: cpu]")
@parameters.with_settings
def predict(
    run: Path,
    file: Path,
    best_first: bool,
    molecule_column: str | None,
    shapes: tuple[str, ...],
    device: str | None,
    settings: Settings,
) -> None:
    """Score the graphs in FILE with the model in the result folder RUN, and print them as CSV.

    RUN may also be a layer's folder that holds a single run.
    FILE has any format that `run --dataset` takes, and needs no labels. It may also be an ONNX model, or a
    folder of them. It must have the columns that the run was given with --feature.
    Predictions are in the units of the label that the model was trained on.
    A row that cannot be scored gets a blank and a reason.
    """
    run = one_run(run)
    spec = read_model_record(run)
    given = FileOptions(molecule_column=molecule_column, shapes=shapes)
    trained = spec.data_file.options if spec.data_file else FileOptions()
    with Launcher() as launcher:
        from gnnswap.predicting import predict_file  # imported while the launcher's server starts

        scores = launcher.call(predict_file, run, file, given, trained, device, settings)
    rows, failed = list(scores.rows), sum(row.prediction is None for row in scores.rows)
    if best_first:
        sign = -1 if spec.data.train_higher_is_better else 1
        rows.sort(key=lambda row: (row.prediction is None, sign * (row.prediction or 0)))
    table = [(*scores.columns, "prediction", "reason"), *((*r.names, r.prediction, r.reason) for r in rows)]
    text = to_csv_text(row if failed else row[:-1] for row in table)
    click.echo(text.encode(), nl=False)  # UTF-8 in any locale
    if failed == len(rows):
        raise InputError(scores.faults)
    if failed:
        note(f"{scores.faults}\nNo prediction for {failed:,} of {len(rows):,} rows: see the column reason.")
