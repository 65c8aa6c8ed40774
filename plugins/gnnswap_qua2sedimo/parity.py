"""The upstream's side of `gnnswap verify`. It shares no graph, model or training code with the plugin."""

import pickle
import runpy
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unittest import mock

from gnnswap import Dataset, Run, train_count
from gnnswap_qua2sedimo.datasets import open_cache
from gnnswap_qua2sedimo.denoisers import denoiser_of

_LABEL = "FID-GT-1k"
"""The script takes only the names on its list, so any label goes in under this one."""


def fold_script(run: Run, dataset: Dataset) -> dict[str, float]:
    """Run `train_predictor_fold_<loss>.py` for one fold, on `train_size` graphs, up to its labelling step."""
    from ge_utils import data_loader, metrics

    assert run.source
    recipe, flag = run.recipe, denoiser_of(run.family).flag
    pairs = zip(open_cache(run.dataset, run.settings).entries, dataset.target(run.train_target), strict=True)
    entries = [{**entry, "id": str(row), _LABEL: float(label)} for row, (entry, label) in enumerate(pairs)]
    Path(data_loader.CACHE_DIR, f"{flag}_sdm_cache.pkl").write_bytes(pickle.dumps(entries))
    Path("configs").mkdir()
    read = data_loader.get_regress_train_test_data
    scored: list[str] = []

    def read_fewer(**arguments: Any) -> tuple[Any, Any, Any]:
        pool, test, best = read(**arguments)
        scored.extend(entry["id"] for entry, _ in test)
        return pool[: train_count(recipe["train_size"], len(pool))], test, best

    def one_fold(jobs: Iterable[tuple[Callable[..., None], Any, Any]]) -> None:
        function, args, kwargs = list(jobs)[recipe["fold"]]
        function(*args, **kwargs)

    script = str(run.source / f"train_predictor_fold_{recipe['loss']}.py")
    flags = {
        "families": flag,
        "target": _LABEL if run.higher_is_better else f"{_LABEL}*-1",
        "seed": run.seed,
        "epochs_predictor": recipe["epochs"],
        "batch_size": recipe["batch_size"],
    }
    report = "compute_predictor_test_stats" + ("" if recipe["loss"] == "srcc" else "_ltr")
    with (
        mock.patch.object(sys, "argv", [script, *(f"-{name}={value}" for name, value in flags.items())]),
        mock.patch.object(data_loader, "get_regress_train_test_data", read_fewer),
        mock.patch.object(metrics, report, wraps=getattr(metrics, report)) as reported,
        mock.patch("joblib.Parallel", return_value=one_fold),
        mock.patch("subprocess.run"),
    ):
        runpy.run_path(script, run_name="__main__")
    return dict(zip(scored, reported.call_args.args[1], strict=True))


def mean_nodes(run: Run, dataset: Dataset) -> float:
    return float(dataset.node_counts.mean())


def mean_edges(run: Run, dataset: Dataset) -> float:
    return float(dataset.edge_counts.mean())
