"""Asking a plugin for a stored run's insights, in a process of its own."""

import csv
from pathlib import Path

from gnnswap.errors import GnnswapError, InputError
from gnnswap.insights import Insights
from gnnswap.plugins.registry import Registry
from gnnswap.runs.record import PREDICTIONS
from gnnswap.runs.stored import reopen, training_data
from gnnswap.settings import Settings
from gnnswap.text import spreadsheet_text


def can_explain(plugin: str, files: tuple[Path, ...]) -> bool:
    return Registry(files).host(plugin).has("explain")


def insights_of(folder: Path, device: str | None, settings: Settings) -> Insights:
    folder = folder.resolve()  # `reopen` changes the working directory
    spec, predictor = reopen(folder, device, settings)
    host, dataset = predictor.host, training_data(spec, settings)
    data = host.load_data(dataset)
    _check_held_out(folder, dataset.ids[data.split.test].tolist())
    insights = host.plugin.call("explain", run=host.run, dataset=dataset, data=data, model=predictor.model)
    if not isinstance(insights, Insights):
        raise GnnswapError(f"{host.plugin.origin}: explain must return a gnnswap.insights.Insights.")
    return insights


def _check_held_out(folder: Path, ids: list[str]) -> None:
    """The split is made anew from the seed. Were it another, "held out" would include training graphs."""
    try:
        with (folder / PREDICTIONS).open(encoding="utf-8", newline="") as stream:
            scored = [row["id"] for row in csv.DictReader(stream)]
    except (OSError, KeyError, ValueError, csv.Error) as error:
        raise InputError(f"{folder / PREDICTIONS} cannot be read: {error!r}") from error
    if scored != list(map(spreadsheet_text, ids)):
        raise InputError(f"The split of {folder} cannot be made again. Train it anew with --force.")
