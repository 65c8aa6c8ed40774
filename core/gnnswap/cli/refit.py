"""`gnnswap refit`"""

import shlex
from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.execute.engine import Engine
from gnnswap.terminal import note
from gnnswap.text import terminal_text


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--train-size", type=click.IntRange(2), metavar="N", help="Train on N graphs. [default: all of them]"
)
@click.option(
    "--out",
    type=parameters.FOLDER,
    help="Where the model goes. [default: DIR/refit for select's DIR, else runs/refit-<dataset>-<layer>]",
)
@parameters.with_settings
@parameters.with_engine()
def refit(runs: tuple[Path, ...], train_size: int | None, out: Path | None, engine: Engine) -> None:
    """Train the models in RUN again on all the labelled graphs, to deploy them.

    RUN is a result folder, a layer's folder, or the result of `select`. The refit is never scored and is in
    no report. It carries the held-out scores and the interval of RUN, and `predict` takes it.
    """
    with engine:
        # These are imported while the engine's server starts.
        from gnnswap.predicting import refitting
        from gnnswap.predicting.models import find_models

        models = find_models(runs, note)
        out = out or refitting.default_folder(models)
        refitting.refit(engine, models, train_size, out)
    kept = find_models([out], note)
    command = shlex.join(["gnnswap", "predict", str(out), "FILE"])
    click.echo(terminal_text(f"{kept.describe(kept.interval())}\n\nTo score new graphs:\n  {command}"))
