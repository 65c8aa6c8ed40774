"""Data sets and studies from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pandas import DataFrame

from gnnswap.cli.sweep import sweep
from gnnswap.cli.terminal import note
from gnnswap.data.graphs import Dataset
from gnnswap.plugins.registry import Registry
from gnnswap.report.frames import frame_of
from gnnswap.report.results import to_result
from gnnswap.runs import staging
from gnnswap.runs.dispatch import planned
from gnnswap.runs.store import PackedStore
from gnnswap.runs.study import read_study, save_comparisons, study_requests
from gnnswap.settings import Settings


def load_dataset(name: str | Path, target: str | None = None) -> Dataset:
    """A named data set or a file, with one target: by default its first."""
    info = Registry().dataset(str(name))
    chosen = info.target(target or info.targets[0].name)
    return staging.load_dataset(info, (chosen.name,), Settings.from_environment())


def run_study(
    study: str | Path | Mapping[str, Any],
    out: str | Path = "runs",
    *,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> DataFrame:
    """Run a study file, or a dict with the same keys. Gives a row for each of its runs, failed ones too."""
    requests = (
        study_requests(study, "the study", Path()) if isinstance(study, Mapping) else read_study(Path(study))
    )
    store = PackedStore(Path(out))
    with planned(requests, Settings.from_environment(), device, jobs, scheduler, note) as (plan, runners):
        store.create()
        save_comparisons(plan.comparisons, store.root)
        outcomes = sweep(plan.specs, runners, store, force)
    return frame_of((to_result(each.record, each.path), each.record) for each in outcomes)
