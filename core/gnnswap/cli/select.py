"""`gnnswap select`"""

import json
from pathlib import Path
from typing import Any

import click

from gnnswap.api import run_selection
from gnnswap.cli import parameters
from gnnswap.cli.report import terminal_width
from gnnswap.cli.requests import request_of, shared_options
from gnnswap.execute.engine import Engine
from gnnswap.search.budget import CANDIDATES, DEFAULT_BUDGET, Limits


@click.command()
@parameters.once("--plugin", metavar="NAME|FILE.py", help="[default: pyg]")
@parameters.once("--dataset", metavar="NAME|FILE", help="[default: the plugin's]")
@click.option("--layer", "layers", multiple=True, metavar="NAME[:K=V,...]", help="Repeats. [default: all]")
@parameters.once("--target", help="The label that is scored, or an equation of labels.")
@parameters.once("--train-size", metavar="N|FRACTION", help="Training graphs, or their share of the pool.")
@parameters.once("--epochs", metavar="N", help="Passes over the training set.")
@parameters.once("--tune", type=int, metavar="N", help=f"Recipes for each layer. [default: {CANDIDATES}]")
@shared_options
@parameters.once("--budget", metavar="TIME", help=f"Such as 90s, 1h30m or none. [default: {DEFAULT_BUDGET}]")
@parameters.once(
    "--max-latency", type=float, metavar="MS", help="The most that one model may take for a graph."
)
@click.option("--out", type=parameters.FOLDER, help="Where results go. [default: runs/select-DATASET]")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as one JSON object.")
@parameters.with_settings
@parameters.with_engine()
def select(
    plugin: str | None,
    dataset: str | None,
    budget: str | None,
    max_latency: float | None,
    out: Path | None,
    as_json: bool,
    engine: Engine,
    **what: Any,
) -> None:
    """Search layers and recipes on validation graphs, and confirm the winner on held-out ones.

    The confirmed models are kept as an ensemble in OUT/best, which `predict` takes.
    An interrupted command carries on where it stopped.
    """
    limits = Limits.of(budget or DEFAULT_BUDGET, max_latency)
    request = request_of(
        {
            **what,
            "plugins": (plugin,) if plugin else (),
            "datasets": (dataset,) if dataset else (),
            "layers": what["layers"] or ("all",),
            "seeds": (),
            "tune": CANDIDATES if what["tune"] is None else what["tune"],
        }
    )
    selection = run_selection(engine, request, limits, out)
    click.echo(json.dumps(selection.to_json()) if as_json else selection.text(terminal_width()))
