"""What tuning chose: in one run, and over the runs of a layer."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gnnswap.options import Value
from gnnswap.plan.tuning import Tuning, Values
from gnnswap.results.record import Record

_MOST_LISTED = 2
"""More numbers than this are given by their span."""


def own_tuning(record: Record) -> Tuning | None:
    """A student has its teacher's `tuning`, so that it joins that task, but was not tuned itself."""
    return None if record.kind == "student" else record.tuning


def chosen(record: Record) -> Values:
    return (tuning.chosen or {}) if (tuning := own_tuning(record)) else {}


def changed(record: Record) -> Values:
    """The chosen values that are not the host's own. A script's own are not known."""
    tuning = own_tuning(record)
    own = tuning.candidates[0].values if tuning and tuning.candidates and record.kind != "script" else {}
    return {name: value for name, value in chosen(record).items() if own.get(name) != value}


def trained_with(record: Record, option: str) -> Value | None:
    return chosen(record).get(option, record.recipe.get(option))


def tuned_runs(records: Iterable[Record]) -> list[Record]:
    """The finished runs that had a search of their own."""
    return [
        each for each in records if each.ok and (tuning := own_tuning(each)) and tuning.chosen is not None
    ]


def had_no_score(record: Record) -> bool:
    """There was a choice to make, and nothing to make it by."""
    candidates = tuning.candidates if (tuning := own_tuning(record)) else ()
    return len(candidates) > 1 and all(candidate.score is None for candidate in candidates)


def usual_edges(records: Sequence[Record]) -> Values:
    """The options for which more than half of the runs went to the same end of the range."""
    runs = tuned_runs(records)
    counts = Counter(pair for record in runs for pair in _at_edge(record).items())
    return {name: value for (name, value), count in counts.items() if 2 * count > len(runs)}


def summary(records: Sequence[Record]) -> str:
    """Such as `lr=0.01, width=128 (2/5)`, which counts the runs wherever they are not all."""
    if not (runs := [changed(record) for record in tuned_runs(records)]):
        return ""
    names = dict.fromkeys(name for record in records for name in chosen(record))
    picks = {name: [values[name] for values in runs if name in values] for name in names}
    parts = [f"{name}={_spread(values, len(runs))}" for name, values in picks.items() if values]
    return ", ".join(parts) or "the host's own"


def shown_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value) or '""'


def _at_edge(record: Record) -> Values:
    candidates = record.tuning.candidates if record.tuning else ()
    edges = next((each.at_edge for each in candidates if each.values == chosen(record)), ())
    return {name: value for name, value in changed(record).items() if name in edges}


def _spread(values: Sequence[Value], runs: int) -> str:
    def share(count: int) -> str:
        return f" ({count}/{runs})" if count < runs else ""

    counts = Counter(values)
    if len(counts) > _MOST_LISTED and all(type(value) in (int, float) for value in values):
        return f"{min(values, key=float)} to {max(values, key=float)}{share(len(values))}"
    return " or ".join(shown_value(value) + share(count) for value, count in counts.most_common())
