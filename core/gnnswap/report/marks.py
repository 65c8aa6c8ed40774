"""What a reader must know before trusting a task's numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from gnnswap.report.results import Result
from gnnswap.report.scores import Metric, Row, middle
from gnnswap.report.tasks import STAND_IN_LABELS, Task
from gnnswap.report.wording import counted, listed

NOTABLE_DUPLICATE_SHARE = 0.01
_LONGEST_CAUSE = 160


@dataclass(frozen=True)
class Mark:
    kind: str
    text: str
    layers: tuple[str, ...] = ()
    """Empty if it concerns the whole task."""
    caveat: str = ""
    """A clause for any sentence that praises one of these layers."""


def find_marks(task: Task, rows: Sequence[Row], metric: Metric, baseline: Row | None) -> list[Mark]:
    reference = baseline or max(rows, key=lambda row: row.tried)
    return [
        *_lost_seeds(task, rows, metric),
        *_pairing(rows, reference),
        *_swaps(task, reference),
        *_sizes(task),
        *_data(task),
        *_departures(task),
        *_pooling(task),
    ]


def _where(task: Task, test: Callable[[Result], object]) -> tuple[str, ...]:
    return tuple(name for name, results in task.layers.items() if any(map(test, results)))


def _lost_seeds(task: Task, rows: Sequence[Row], metric: Metric) -> Iterator[Mark]:
    for row in rows:
        share = f"of its {counted(row.tried, 'seed')}"
        flatters = " Leaving such seeds out flatters a layer." if row.scores else ""
        if row.failed:
            cause = next(result.error for result in task.layers[row.name] if result.error is not None)
            cause = shorten(cause, _LONGEST_CAUSE, placeholder=" ...").removesuffix(".")
            text = f"{row.name} failed on {len(row.failed)} {share} (seed {listed(row.failed)}): {cause}."
            yield Mark("failed", text + flatters, (row.name,), f"it failed on {len(row.failed)} {share}")
        if row.undefined:
            lacks = f"has no defined {metric.name} on {len(row.undefined)} {share}"
            text = f"{row.name} {lacks} (seed {listed(row.undefined)})."
            yield Mark("undefined", text + flatters, (row.name,), f"it {lacks}")


def _pairing(rows: Sequence[Row], reference: Row) -> Iterator[Mark]:
    def unlike(row: Row) -> bool:
        lost = {*row.failed, *row.undefined, *reference.failed, *reference.undefined}
        return any(draw.seed not in lost for draw in row.scores.keys() ^ reference.scores.keys())

    if layers := tuple(row.name for row in rows if row.scores and reference.scores and unlike(row)):
        text = (
            f"Ran on other seeds or folds than {reference.name}, so the means are not like for like. "
            "Differences use only the seeds that both have, with the same folds, and the order allows for it."
        )
        yield Mark("unpaired", text, layers)


def _swaps(task: Task, reference: Row) -> Iterator[Mark]:
    if task.setting.get("recipe.edges") == "both":
        yield Mark("symmetrised", "Every layer also sees the reverse edges (edges=both).")
    elif layers := _where(task, lambda result: result.symmetrised):
        text = (
            "Symmetrised: messages also flow against the edges, which alone can raise a score on directed "
            "graphs. The option edges=both gives every layer the same."
        )
        yield Mark("symmetrised", text, layers, "it also sees the reverse edges, which may be the cause")
    seams: dict[str, dict[str, None]] = defaultdict(dict)
    for name in (reference.name, *task.layers):
        for result in task.layers[name]:
            if result.seam:
                seams[result.seam][name] = None
    for seam in list(seams)[1:]:
        text = f"Swapped in at {seam}, not at {next(iter(seams))}, so more than the layer differs."
        yield Mark("seam", text, tuple(seams[seam]), "it replaces another part of the model")
    if layers := tuple(name for name, results in task.layers.items() if name != results[0].layer):
        text = "Layers of one name whose source or default options differ are kept apart, each with a #tag."
        yield Mark("layer_source", text, layers)


def _sizes(task: Task) -> Iterator[Mark]:
    if not task.setting.get("recipe.match_params"):
        return
    yield Mark("match_params", "Layers were sized to within 10% of the original's parameters, unless marked.")
    for name, results in task.layers.items():
        if missed := next((result for result in results if result.params_matched is False), None):
            has, wanted = missed.layer_parameters, missed.original_parameters
            counts = f": it has {has:,.0f} against {wanted:,.0f}" if has is not None and wanted else ""
            text = f"{name} could not be matched in parameters{counts}."
            yield Mark("params_unmatched", text, (name,), "its parameter count could not be matched")


def _data(task: Task) -> Iterator[Mark]:
    example = task.example
    if example.labels in STAND_IN_LABELS:
        yield Mark("labels", STAND_IN_LABELS[example.labels])
    if example.chains and task.setting.get("recipe.edges") != "both":
        text = (
            "The graphs are chains: with one incoming edge at most, attention has no neighbours to choose "
            "between, and sage equals graphconv."
        )
        layers = _where(task, lambda r: r.attention or r.layer.partition(":")[0] in ("sage", "graphconv"))
        yield Mark("chains", text, layers)
    share = middle(result.duplicate_share for result in task.results)
    if share and share >= NOTABLE_DUPLICATE_SHARE:
        text = f"{share:.0%} of the scored graphs duplicate a training graph, which flatters every score."
        yield Mark("duplicates", text)


def _departures(task: Task) -> Iterator[Mark]:
    departing: dict[str, dict[str, None]] = defaultdict(dict)
    for name, results in task.layers.items():
        for departure in (departure for result in results for departure in result.departures):
            departing[departure][name] = None
    finished = _where(task, lambda result: result.error is None)
    for departure, layers in departing.items():
        text = f"Departs from the published code: {departure.removesuffix('.')}."
        yield Mark("departure", text, () if tuple(layers) == finished else tuple(layers))


def _pooling(task: Task) -> Iterator[Mark]:
    counts = Counter(result.environment for result in task.results if result.error is None)
    if len(counts) > 1:
        places = "; ".join(f"{counted(count, 'run')} on {place}" for place, count in counts.most_common())
        text = f"Scores are pooled from {places}. Time and memory are from {task.environment} alone."
        yield Mark("environments", text)
    starts = {(result.seed, result.fold, result.pairing) for result in task.results if result.pairing}
    if seeds := sorted({seed for (seed, _), n in Counter(start[:2] for start in starts).items() if n > 1}):
        text = f"At seed {listed(seeds)} the layers did not start from the same graphs and random state."
        yield Mark("unequal_starts", text)
    if task.repeats:
        text = f"Set aside: {counted(task.repeats, 'run')} with the same layer, seed and fold as another."
        yield Mark("repeats", text)
