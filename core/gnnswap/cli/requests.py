"""The options that say what to train on and how, which `run` and `select` share."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import click

from gnnswap.cli import parameters
from gnnswap.data.info import SPLIT_RULES, FileOptions
from gnnswap.options import parse_pairs
from gnnswap.plan.request import Request, Search

_RECIPE_FLAGS = ("epochs", "train_size", "match_params", "fast")
_SHARED = (
    parameters.once(
        "--train-target", help="The label that is trained on. [default: by the plugin's protocol]"
    ),
    click.option("--lower-is-better", is_flag=True, help="For a file: its target is a cost or an error."),
    parameters.once("--split-column", metavar="NAME", help="For a file: holds train, validation or test."),
    parameters.once("--group-column", metavar="NAME", help="For a file: graphs of a group stay on one side."),
    parameters.once(
        "--split-by",
        type=click.Choice(SPLIT_RULES),
        help="For a file: test on unseen scaffolds, or on the largest graphs.",
    ),
    parameters.once("--molecule-column", metavar="NAME", help="For a file: holds the SMILES."),
    click.option(
        "--feature",
        "features",
        multiple=True,
        metavar="COLUMN",
        help="For a file: a number or a category beside the graph is an input. Repeats.",
    ),
    parameters.shapes_option(),
    click.option(
        "--skip-faulty", is_flag=True, help="For a file: leave out faulty rows instead of stopping."
    ),
    click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="See `list options`. Repeats."),
    click.option(
        "--match-params", is_flag=True, help="Size each layer to the parameter count of the upstream's."
    ),
    click.option(
        "--fast", is_flag=True, help="Also use the speed patches whose rounding can grow past parity."
    ),
    click.option(
        "--search",
        multiple=True,
        metavar="KEY=LOW..HIGH|KEY=A,B",
        help="Replace or add a range to tune over. A layer's option is layer.KEY. Repeats.",
    ),
    parameters.once("--metric", help="What to choose by, on validation graphs. [default: kendall_tau]"),
)


def shared_options(command: parameters.Command) -> parameters.Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(_SHARED), command)


def request_of(given: Mapping[str, Any]) -> Request:
    flags = [f"{key}={given[key]}" for key in _RECIPE_FLAGS if given[key] not in (None, False)]
    return Request(
        **{key: given[key] for key in ("plugins", "layers", "datasets", "target", "train_target")},
        seeds=given["seeds"] or (0,),
        overrides=parse_pairs([*given["pairs"], *flags]),
        file_options=FileOptions(
            **{field.name: given[field.name] for field in dataclasses.fields(FileOptions)}
        ),
        search=Search.of(given["tune"], parse_pairs(given["search"]), given["metric"]),
    )
