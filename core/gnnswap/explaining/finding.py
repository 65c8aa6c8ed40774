"""Finding the runs that can be explained, and asking their plugins, in a worker, for insights."""

from collections.abc import Callable, Iterable
from pathlib import Path

from gnnswap.errors import GnnswapError, InputError
from gnnswap.insights import Insights
from gnnswap.kinds.catalog import reopen
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins import hookspecs
from gnnswap.plugins.registry import Registry
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import RESULT
from gnnswap.results.store import run_folders
from gnnswap.settings import Settings


def find_runs(
    paths: Iterable[Path], explainable: Callable[[RunSpec], bool], skipped: Callable[[str], None]
) -> dict[Path, RunSpec]:
    """A run that is named must be explainable. In a folder of runs, those that are not are passed over."""
    found: dict[Path, RunSpec] = {}
    reasons: list[str] = []
    for path in paths:
        named = (path / RESULT).is_file()
        folders = list(run_folders(path, reasons))
        if not folders:
            raise InputError(f"There are no runs in {path}. Name a folder that `gnnswap run` has written.")
        for folder in folders:
            try:
                spec = read_model_record(folder).spec
                if spec.kind == "student":
                    raise InputError("A student has no hops or subgraphs to explain. Name its teacher's run.")
                if not explainable(spec):
                    raise InputError(
                        f"The plugin {spec.plugin} has no `explain` hook, so it offers no insights."
                    )
            except InputError as error:
                if named:
                    raise
                reasons.append(str(error))
            else:
                found[folder.resolve()] = spec
    if not found:
        raise InputError("\n".join(["None of these runs can be explained.", *dict.fromkeys(reasons)]))
    for reason in dict.fromkeys(reasons):
        skipped(f"Skipped: {reason}")
    return found


def can_explain(plugin: str, files: tuple[str, ...]) -> bool:
    return Registry(files).host(plugin).has("explain")


def insights_of(folder: Path, device: str | None, settings: Settings) -> Insights:
    from gnnswap.model.training_data import prepare_again, training_data

    folder = folder.resolve()  # `reopen` changes the working directory
    spec, predictor = reopen(folder, device, settings)
    host, dataset = predictor.host, training_data(spec, settings).dataset
    data = prepare_again(folder, host, dataset)
    insights = host.plugin.call(hookspecs.explain, host.run, dataset, data, predictor.model)
    if not isinstance(insights, Insights):
        raise GnnswapError(f"{host.plugin.origin}: explain must return a gnnswap.insights.Insights.")
    return insights
