"""Asking a plugin for a stored run's insights, in a process of its own."""

from pathlib import Path

from gnnswap.errors import GnnswapError
from gnnswap.insights import Insights
from gnnswap.plugins.registry import Registry
from gnnswap.runs.stored import prepare_again, reopen, training_data
from gnnswap.settings import Settings


def can_explain(plugin: str, files: tuple[Path, ...]) -> bool:
    return Registry(files).host(plugin).has("explain")


def insights_of(folder: Path, device: str | None, settings: Settings) -> Insights:
    folder = folder.resolve()  # `reopen` changes the working directory
    spec, predictor = reopen(folder, device, settings)
    host, dataset = predictor.host, training_data(spec, settings)
    data = prepare_again(folder, host, dataset)
    insights = host.plugin.call("explain", run=host.run, dataset=dataset, data=data, model=predictor.model)
    if not isinstance(insights, Insights):
        raise GnnswapError(f"{host.plugin.origin}: explain must return a gnnswap.insights.Insights.")
    return insights
