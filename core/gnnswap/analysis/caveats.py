"""What a reader must know before trusting a task's numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from gnnswap.analysis.costs import middle
from gnnswap.analysis.scores import Metric, ScoreRow, mixes_units
from gnnswap.analysis.tasks import STAND_IN_LABELS, Task, environment_of
from gnnswap.results.record import Record
from gnnswap.text import counted, listed

NOTABLE_DUPLICATE_SHARE = 0.01
_LONGEST_CAUSE = 160


@dataclass(frozen=True)
class Caveat:
    kind: str
    text: str
    layers: tuple[str, ...] = ()
    """Empty if it concerns the whole task."""
    clause: str = ""
    """A clause for any sentence that praises one of these layers."""


def find_caveats(
    task: Task, rows: Sequence[ScoreRow], metric: Metric, baseline: ScoreRow | None
) -> list[Caveat]:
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


def _where(task: Task, test: Callable[[Record], object]) -> tuple[str, ...]:
    return tuple(name for name, records in task.layers.items() if any(map(test, records)))


def _lost_seeds(task: Task, rows: Sequence[ScoreRow], metric: Metric) -> Iterator[Caveat]:
    for row in rows:
        share = f"of its {counted(row.tried, 'seed')}"
        flatters = " Leaving such seeds out flatters a layer." if row.scores else ""
        if row.failed:
            cause = next(
                record.error or "no cause was recorded" for record in task.layers[row.name] if not record.ok
            )
            cause = shorten(cause, _LONGEST_CAUSE, placeholder=" ...").removesuffix(".")
            text = f"{row.name} failed on {len(row.failed)} {share} (seed {listed(row.failed)}): {cause}."
            yield Caveat("failed", text + flatters, (row.name,), f"it failed on {len(row.failed)} {share}")
        if row.undefined:
            lacks = f"has no defined {metric.name} on {len(row.undefined)} {share}"
            runs = [record for record in task.layers[row.name] if record.seed in row.undefined]
            why = next((f": {record.undefined_because}" for record in runs if record.undefined_because), "")
            if mixes_units(runs[0], metric.name):
                why = ": the stored error subtracts one target from another, so run it again"
            text = f"{row.name} {lacks} (seed {listed(row.undefined)}){why}."
            yield Caveat("undefined", text + flatters, (row.name,), f"it {lacks}")


def _pairing(rows: Sequence[ScoreRow], reference: ScoreRow) -> Iterator[Caveat]:
    def unlike(row: ScoreRow) -> bool:
        lost = {*row.failed, *row.undefined, *reference.failed, *reference.undefined}
        return any(draw.seed not in lost for draw in row.scores.keys() ^ reference.scores.keys())

    if layers := tuple(row.name for row in rows if row.scores and reference.scores and unlike(row)):
        text = (
            f"Ran on other seeds or folds than {reference.name}, so the means are not like for like. "
            "Differences use only the seeds that both have, with the same folds, and the order allows for it."
        )
        yield Caveat("unpaired", text, layers)


def _swaps(task: Task, reference: ScoreRow) -> Iterator[Caveat]:
    if task.setting.get("recipe.edges") == "both":
        yield Caveat("symmetrised", "Every layer also sees the reverse edges (edges=both).")
    elif layers := _where(task, lambda record: record.swap.symmetrised):
        text = (
            "Symmetrised: messages also flow against the edges, which alone can raise a score on directed "
            "graphs. The option edges=both gives every layer the same."
        )
        yield Caveat("symmetrised", text, layers, "it also sees the reverse edges, which may be the cause")
    seams: dict[str, dict[str, None]] = defaultdict(dict)
    for name in (reference.name, *task.layers):
        for record in task.layers[name]:
            if record.swap.seam:
                seams[record.swap.seam][name] = None
    for seam in list(seams)[1:]:
        text = f"Swapped in at {seam}, not at {next(iter(seams))}, so more than the layer differs."
        yield Caveat("seam", text, tuple(seams[seam]), "it replaces another part of the model")
    if layers := tuple(name for name, records in task.layers.items() if name != records[0].layer):
        text = "Layers of one name whose source or default options differ are kept apart, each with a #tag."
        yield Caveat("layer_source", text, layers)


def _sizes(task: Task) -> Iterator[Caveat]:
    if not task.setting.get("recipe.match_params"):
        return
    yield Caveat(
        "match_params", "Layers were sized to within 10% of the original's parameters, unless marked."
    )
    for name, records in task.layers.items():
        if missed := next((record for record in records if record.swap.params_matched is False), None):
            has, wanted = missed.swap.layer_parameters, missed.swap.original_parameters
            counts = f": it has {has:,.0f} against {wanted:,.0f}" if has is not None and wanted else ""
            text = f"{name} could not be matched in parameters{counts}."
            yield Caveat("params_unmatched", text, (name,), "its parameter count could not be matched")


def _data(task: Task) -> Iterator[Caveat]:
    example = task.example
    if example.data.labels in STAND_IN_LABELS:
        yield Caveat("labels", STAND_IN_LABELS[example.data.labels])
    if example.data.chains and task.setting.get("recipe.edges") != "both":
        text = (
            "The graphs are chains: with one incoming edge at most, attention has no neighbours to choose "
            "between, and sage equals graphconv."
        )
        layers = _where(
            task, lambda r: r.swap.attention or r.layer.partition(":")[0] in ("sage", "graphconv")
        )
        yield Caveat("chains", text, layers)
    share = middle(record.split.duplicate_share for record in task.records)
    if share and share >= NOTABLE_DUPLICATE_SHARE:
        text = f"{share:.0%} of the scored graphs duplicate a training graph, which flatters every score."
        yield Caveat("duplicates", text)
    if share := max(record.split.unseen_share or 0 for record in task.records):
        text = f"Up to {share:.1%} of the scored graphs have a node label that no training graph has."
        yield Caveat("unseen", text)
    yield from (Caveat("file", text) for text in example.data.notes)


def _departures(task: Task) -> Iterator[Caveat]:
    departing: dict[str, dict[str, None]] = defaultdict(dict)
    for name, records in task.layers.items():
        for departure in (departure for record in records for departure in record.departures):
            departing[departure][name] = None
    finished = _where(task, lambda record: record.ok)
    for departure, layers in departing.items():
        text = f"Departs from the published code: {departure.removesuffix('.')}."
        yield Caveat("departure", text, () if tuple(layers) == finished else tuple(layers))


def _pooling(task: Task) -> Iterator[Caveat]:
    counts = Counter(environment_of(record) for record in task.records if record.ok)
    if len(counts) > 1:
        places = "; ".join(f"{counted(count, 'run')} on {place}" for place, count in counts.most_common())
        text = f"Scores are pooled from {places}. Time and memory are from {task.environment} alone."
        yield Caveat("environments", text)
    starts = {
        (record.seed, record.fold, record.script.pairing) for record in task.records if record.script.pairing
    }
    if seeds := sorted({seed for (seed, _), n in Counter(start[:2] for start in starts).items() if n > 1}):
        text = f"At seed {listed(seeds)} the layers did not start from the same graphs and random state."
        yield Caveat("unequal_starts", text)
    if task.repeats:
        text = f"Set aside: {counted(task.repeats, 'run')} with the same layer, seed and fold as another."
        yield Caveat("repeats", text)
