"""Options that several commands take."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gnnswap.settings import Settings

FOLDER = click.Path(file_okay=False, path_type=Path)

plugins_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="NAME|FILE.py", help="A plugin, or `all`. Repeats."
)
device_option = click.option("--device", help="cpu, cuda or cuda:N. [default: the free GPUs, else cpu]")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), help="Runs at once. [default: what cores, memory and GPUs allow]"
)
out_option = click.option("--out", type=FOLDER, default="runs", show_default=True, help="Where results go.")
force_option = click.option("--force", is_flag=True, help="Run again what is already finished.")


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--vendor`, `--data` and `--offline`, and passes them on as `settings`."""

    @click.option("--vendor", type=FOLDER, help="Where checkouts go. [default: $GNNSWAP_VENDOR, else vendor]")
    @click.option("--data", type=FOLDER, help="Searched before any download. [default: $GNNSWAP_DATA]")
    @click.option("--offline", is_flag=True, help="No downloads; git may use only local mirrors.")
    @functools.wraps(command)
    def wrapper(vendor: Path | None, data: Path | None, offline: bool, **arguments: Any) -> None:
        command(settings=Settings.from_environment(vendor, data, offline), **arguments)

    return wrapper
