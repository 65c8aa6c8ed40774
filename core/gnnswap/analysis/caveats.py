"""What a reader must know before trusting a task's numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from gnnswap.analysis.choices import chosen, had_no_score, shown_value, trained_with, tuned_runs, usual_edges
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
        *_tuning(task, metric),
        *_reverse_edges(task),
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


def _tuning(task: Task, metric: Metric) -> Iterator[Caveat]:
    if task.tuning is None:
        return
    edges: dict[str, list[str]] = defaultdict(list)
    for name, records in task.layers.items():
        if usual := usual_edges(records):
            edges[listed(f"{option}={shown_value(value)}" for option, value in usual.items())].append(name)
    if edges:
        values = "; ".join(f"{value} for {listed(layers)}" for value, layers in edges.items())
        text = f"The choice is at the edge of its range: {values}. A wider --search may do better."
        yield Caveat("at_edge", text, tuple(name for layers in edges.values() for name in layers))
    for name, records in task.layers.items():
        if blind := [record for record in tuned_runs(records) if had_no_score(record)]:
            assert blind[0].tuning
            cause = shorten(blind[0].tuning.candidates[0].error or "", _LONGEST_CAUSE, placeholder=" ...")
            seeds = listed(dict.fromkeys(record.seed for record in blind))
            text = f"No candidate of {name} had a validation score at seed {seeds}, so it ran untuned there."
            yield Caveat("no_candidate", f"{text} {cause}".strip(), (name,))
    if students := _where(task, lambda record: record.kind == "student"):
        yield Caveat("not_tuned", "A student is not tuned, although the layers of its task are.", students)
    if task.example.kind == "script":
        yield from _chosen_by_score(task, metric, task.tuning.metric)


def _chosen_by_score(task: Task, metric: Metric, chosen_by: str) -> Iterator[Caveat]:
    runs = [record.metrics for record in task.records if metric.name in record.metrics]
    if metric.name == chosen_by:
        text = f"The values were chosen by {chosen_by} itself, which flatters every score."
        yield Caveat("chosen_by_score", text)
    elif len(runs) > 1 and all(scores[metric.name] == scores.get(chosen_by) for scores in runs):
        text = (
            f"{metric.name} equals {chosen_by}, which chose the values, in every run. "
            "If the two are of the same graphs, that flatters every score."
        )
        yield Caveat("chosen_by_score", text)


def _sees_both(record: Record) -> bool:
    return trained_with(record, "edges") == "both" and record.kind != "script"


def _reverse_edges(task: Task) -> Iterator[Caveat]:
    if all(map(_sees_both, [record for record in task.records if record.ok] or task.records)):
        yield Caveat("symmetrised", "Every layer also sees the reverse edges (edges=both).")
        return
    clause = "it also sees the reverse edges, which may be the cause"
    own = _where(task, lambda record: record.swap.symmetrised and not _sees_both(record))
    if own:
        text = (
            "Symmetrised: messages also flow against the edges, which alone can raise a score on directed "
            "graphs. The option edges=both gives every layer the same."
        )
        yield Caveat("symmetrised", text, own, clause)
    choosing = _where(task, lambda record: record.swap.symmetrised and _sees_both(record))
    if layers := tuple(name for name in choosing if name not in own):
        text = (
            "Tuning chose edges=both in some or all runs, so messages also flow against the edges there. "
            "Every layer had that among its candidates."
        )
        yield Caveat("symmetrised", text, layers, "it chose edges=both, which may be the cause")


def _swaps(task: Task, reference: ScoreRow) -> Iterator[Caveat]:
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
    if example.data.chains:
        yield from _chains(task)
    share = middle(record.split.duplicate_share for record in task.records)
    if share and share >= NOTABLE_DUPLICATE_SHARE:
        text = f"{share:.0%} of the scored graphs duplicate a training graph, which flatters every score."
        yield Caveat("duplicates", text)
    if share := max(record.split.unseen_share or 0 for record in task.records):
        text = f"Up to {share:.1%} of the scored graphs have a node label that no training graph has."
        yield Caveat("unseen", text)
    yield from (Caveat("file", text) for text in example.data.notes)


def _chains(task: Task) -> Iterator[Caveat]:
    def concerned(record: Record) -> bool:
        return record.swap.attention or record.layer.partition(":")[0] in ("sage", "graphconv")

    layers = _where(task, lambda record: concerned(record) and not _sees_both(record))
    some_see_both = any(map(_sees_both, task.records))
    if layers or not some_see_both:
        text = (
            "The graphs are chains: with one incoming edge at most, attention has no neighbours to choose "
            "between, and sage equals graphconv."
        )
        exception = " That does not hold for the runs that chose edges=both." if some_see_both else ""
        yield Caveat("chains", text + exception, layers)


def _departures(task: Task) -> Iterator[Caveat]:
    departing: dict[str, dict[str, None]] = defaultdict(dict)
    for name, records in task.layers.items():
        for departure in (departure for record in records for departure in record.departures):
            departing[departure][name] = None
    finished = _where(task, lambda record: record.ok)
    for departure, layers in departing.items():
        text = f"Departs from the published code: {departure.removesuffix('.')}."
        yield Caveat("departure", text, () if tuple(layers) == finished else tuple(layers))


def _unequal_starts(records: Sequence[Record]) -> Iterator[Caveat]:
    """A chosen value such as a width changes what a script draws, which is no fault of the script."""
    starts: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for record in records:
        if record.script.pairing:
            starts[record.seed][repr(sorted(chosen(record).items()))].add(record.script.pairing)
    unequal = sorted(seed for seed, seen in starts.items() if len(set().union(*seen.values())) > 1)
    text = "At seed {} the layers did not start from the same graphs and random state."
    if seeds := [seed for seed in unequal if max(map(len, starts[seed].values())) > 1]:
        yield Caveat("unequal_starts", text.format(listed(seeds)))
    if others := [seed for seed in unequal if seed not in seeds]:
        why = " They chose different values. Check that the script's split does not depend on those."
        yield Caveat("unequal_choices", text.format(listed(others)) + why)


def _pooling(task: Task) -> Iterator[Caveat]:
    counts = Counter(environment_of(record) for record in task.records if record.ok)
    if len(counts) > 1:
        places = "; ".join(f"{counted(count, 'run')} on {place}" for place, count in counts.most_common())
        text = f"Scores are pooled from {places}. Time and memory are from {task.environment} alone."
        yield Caveat("environments", text)
    yield from _unequal_starts(task.records)
    if task.repeats:
        text = f"Set aside: {counted(task.repeats, 'run')} with the same layer, seed and fold as another."
        yield Caveat("repeats", text)
