"""Options that several commands take."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gnnswap.options import parse_numbers
from gnnswap.settings import Settings
from gnnswap.text import listed

Command = Callable[..., None]
FOLDER = click.Path(file_okay=False, path_type=Path)

plugins_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="NAME|FILE.py", help="A plugin, or `all`. Repeats."
)
_device_option = click.option("--device", help="cpu, cuda or cuda:N. [default: the free GPUs, else cpu]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print each run's record on one line.")
out_option = click.option("--out", type=FOLDER, default="runs", show_default=True, help="Where results go.")
force_option = click.option(
    "--force", is_flag=True, help="Run again what is finished, and discard saved training."
)


def with_settings(command: Command) -> Command:
    """Adds `--vendor`, `--data` and `--offline`, and passes them on as `settings`."""

    @click.option("--vendor", type=FOLDER, help="Where checkouts go. [default: $GNNSWAP_VENDOR, else vendor]")
    @click.option("--data", type=FOLDER, help="Searched before any download. [default: $GNNSWAP_DATA]")
    @click.option("--offline", is_flag=True, help="No downloads; git may use only local mirrors.")
    @functools.wraps(command)
    def wrapper(vendor: Path | None, data: Path | None, offline: bool, **arguments: Any) -> None:
        command(settings=Settings.from_environment(vendor, data, offline), **arguments)

    return wrapper


def with_engine(jobs: int | None = None, device: bool = True) -> Callable[[Command], Command]:
    """Adds `--device`, `--jobs` and `--scheduler`, and passes an unopened `engine` in place of `settings`."""
    default = jobs or "what cores, memory and GPUs allow"

    def decorate(command: Command) -> Command:
        @click.option(
            "--jobs", type=click.IntRange(1), default=jobs, help=f"Runs at once. [default: {default}]"
        )
        @click.option(
            "--scheduler", metavar="ADDRESS", help="Send the runs to this Dask scheduler's workers."
        )
        @functools.wraps(command)
        def wrapper(jobs: int | None, scheduler: str | None, **arguments: Any) -> None:
            from gnnswap.execute.engine import Engine

            settings = arguments.pop("settings", None) or Settings.from_environment()
            command(engine=Engine(settings, arguments.pop("device", None), jobs, scheduler), **arguments)

        return _device_option(wrapper) if device else wrapper

    return decorate


def once(*names: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that takes one value. Given two, click would silently keep the last."""

    def only(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(set(values)) > 1:
            raise click.BadParameter(f"it takes one value, but is given {listed(values)}.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **settings)


def shapes_option(default: str = "") -> Callable[[Command], Command]:
    return click.option(
        "--shape",
        "shapes",
        multiple=True,
        metavar="NAME=SIZE",
        help="For ONNX models: a dynamic dimension, as batch=1, or an input, as x=1x3x32x32. Repeats."
        + (f" [default: {default}]" if default else ""),
    )


def seeds_option(help: str) -> Callable[[Command], Command]:
    """`--seeds`, as numbers. Repeats add up."""
    return click.option(
        "--seeds",
        multiple=True,
        help=help,
        callback=lambda context, option, texts: texts and parse_numbers(",".join(texts)),
    )
