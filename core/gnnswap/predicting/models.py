"""From the folders that a user names to the models that are averaged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.predicting.ensemble import BEST, Manifest, read_manifest, read_members
from gnnswap.predicting.held_out import HeldOut
from gnnswap.predicting.intervals import COVERAGE_PERCENT, FEWEST_GRAPHS, Interval
from gnnswap.predicting.tasks import check_one_task
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import RESULT, Record, Scores, read_record
from gnnswap.results.store import ENSEMBLE
from gnnswap.text import counted, listed

_SAME_RECIPE = ("fold", "split_seed", "threads", "speed_off", "fast")
"""Runs in a layer's folder may differ in these options."""
_SHOWN_METRICS = ("kendall_tau", "mae", "rmse")
_MANY_DUPLICATES = 0.1


@dataclass(frozen=True)
class Models:
    """One or more models of one task."""

    runs: tuple[Record, ...]
    import_roots: tuple[str, ...] = ()
    """Where the copies of the user's local modules are."""
    manifest: Manifest | None = None
    """If the models are exactly those of a stored ensemble."""

    @property
    def is_refit(self) -> bool:
        return bool(self.manifest and self.manifest.refit_of)

    @property
    def is_one_run(self) -> bool:
        return len(self.runs) == 1 and not self.manifest

    def interval(self) -> Interval | None:
        return self.manifest.held_out.interval if self.manifest else HeldOut.of(self.runs).interval()

    def scores(self) -> Scores:
        return self.manifest.held_out.metrics if self.manifest else HeldOut.of(self.runs).scores()

    def describe(self, interval: Interval | None) -> str:
        layers = listed(dict.fromkeys(run.layer for run in self.runs))
        models = "one model" if len(self.runs) == 1 else f"the mean of {len(self.runs):,} models"
        sentences = [f"The prediction of {self.runs[0].train_target} is from {models} with {layers}."]
        if self.manifest and self.manifest.refit_of:
            trained = counted(self.runs[0].split.train or 0, "graph")
            scores = self.manifest.held_out.metrics
            shown = [f"{name} {scores[name]:.4g}" for name in _SHOWN_METRICS if scores.get(name) is not None]
            sentences.append(
                f"It is a refit on {trained}, and was never scored. Its interval and its scores "
                f"({', '.join(shown)}) are those of its recipe, from "
                f"{counted(len(self.manifest.refit_of), 'run')} that held graphs out."
            )
        if interval is None:
            sentences.append(
                f"low and high are blank, as an interval needs {FEWEST_GRAPHS} held-out graphs and there "
                "were fewer. Hold out more, or average runs with different splits."
            )
            return " ".join(sentences)
        sentences.append(
            f"The {COVERAGE_PERCENT}% interval is calibrated on {interval.graphs:,} held-out graphs."
        )
        share = max(run.split.duplicate_share or 0 for run in self.runs)
        if share >= _MANY_DUPLICATES:
            sentences.append(
                f"Up to {share:.0%} of them duplicate a training graph, so it may be too narrow for graphs "
                "that do not."
            )
        return " ".join(sentences)


def find_models(paths: Sequence[Path], skipped: Callable[[str], None]) -> Models:
    """Each path is a run, a layer's folder, an ensemble, or the folder in which `select` kept one."""
    if not paths:
        raise InputError("Name a run, a layer's folder or an ensemble.")
    found = [_models_in(path, skipped) for path in {path.resolve(): path for path in paths}.values()]
    if len(found) == 1:
        return found[0]
    if any(each.is_refit for each in found):
        raise InputError(
            "A refit cannot be averaged with other models: it was trained on the graphs that would "
            "calibrate their interval. Name it alone."
        )
    runs = tuple({run.key: run for each in found for run in each.runs}.values())
    check_one_task(runs)
    return Models(runs, tuple(dict.fromkeys(root for each in found for root in each.import_roots)))


def _models_in(path: Path, skipped: Callable[[str], None]) -> Models:
    for folder in (path, path / BEST):
        if (folder / ENSEMBLE).is_file():
            manifest = read_manifest(folder)
            roots = tuple(str(folder.resolve() / root) for root in manifest.import_roots)
            return Models(tuple(read_members(folder, manifest)), roots, manifest)
    if (path / RESULT).exists():
        return Models((read_model_record(path),))
    folders = sorted(file.parent for file in path.glob(f"seed*/{RESULT}"))
    if not folders:
        raise InputError(
            f"{path} is not a run. Name a folder like runs/<plugin>/<dataset>/<layer>, a run in it, "
            "or the result of `gnnswap select` or `gnnswap refit`."
        )
    finished = [folder for folder in folders if read_record(folder).ok] or folders
    runs = tuple(map(read_model_record, finished))
    check_one_task(runs)
    for difference in _recipe_differences(runs):
        raise InputError(f"{path} holds runs of different recipes: {difference}. Name the runs to average.")
    for folder in folders:
        if folder not in finished:
            skipped(f"Skipped {folder}, which failed.")
    return Models(runs)


def _recipe_differences(runs: Sequence[Record]) -> Iterator[str]:
    """A trial of two epochs is often left beside the real runs, and would spoil their mean unseen."""
    first = runs[0]
    for run in runs[1:]:
        for name in first.recipe.keys() & run.recipe.keys() - {*_SAME_RECIPE}:
            if first.recipe[name] != run.recipe[name]:
                yield f"{name} is {first.recipe[name]} in {first.path}, and {run.recipe[name]} in {run.path}"
