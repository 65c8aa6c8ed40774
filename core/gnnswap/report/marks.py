"""What a figure or a paper's table must carry with it, as it travels without the report's notes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import ranks
from gnnswap.analysis.verdicts import Verdict


@dataclass(frozen=True, order=True)
class Mark:
    letter: str
    raised: str
    """The letter as a superscript character."""
    text: str
    kinds: tuple[str, ...]
    """The caveats that it stands for."""


MARKS = (
    Mark("a", "ᵃ", "Some seeds gave no score, which flatters the mean.", ("failed", "undefined")),
    Mark("b", "ᵇ", "Ran on other seeds or folds, so the means are not like for like.", ("unpaired",)),
    Mark("c", "ᶜ", "Also sees the reverse edges.", ("symmetrised",)),
    Mark("d", "ᵈ", "Replaces another part of the model.", ("seam",)),
    Mark("e", "ᵉ", "Its parameter count could not be matched.", ("params_unmatched",)),
    Mark("f", "ᶠ", "Not tuned in some or all runs.", ("not_tuned", "no_candidate")),
)


def marks_of(layer: str, tasks: Iterable[Findings]) -> list[Mark]:
    """Those that it has in any of the tasks where it has a score."""
    scored = (found for found in tasks if layer in found.rows and found.rows[layer].score)
    kinds = {caveat.kind for found in scored for caveat in found.caveats if layer in caveat.layers}
    return [mark for mark in MARKS if kinds.intersection(mark.kinds)]


def lacks_seeds(found: Findings, row: ScoreRow) -> bool:
    """Its plain mean could then be luckier than the others', and its adjusted mean is the fair one."""
    return bool(row.scores) and any(each.scores.keys() - row.scores.keys() for each in found.rows.values())


def marks_when_adjusted(layer: str, tasks: Iterable[Findings]) -> list[Mark]:
    """Adjusting makes means like for like, unless the layer has no seed in common with the baseline."""

    def paired(found: Findings) -> bool:
        reference = found.baseline or next(iter(found.rows.values()))
        return bool(found.rows[layer].scores.keys() & reference.scores.keys())

    kept = {m for f in tasks for m in marks_of(layer, [f]) if "unpaired" not in m.kinds or not paired(f)}
    return sorted(kept)


def verdict_of(found: Findings, layer: str) -> Verdict | None:
    """Against the baseline. `None` for the baseline itself, and in a task that has none."""
    return found.versus[layer].verdict if layer in found.versus else None


def layer_order(tasks: Sequence[Findings]) -> list[str]:
    """The baseline, then the other layers by their mean place in the tasks where they have a score."""
    places: dict[str, list[float]] = {name: [] for found in tasks for name in found.rows}
    for found in tasks:
        means = {name: row.adjusted_mean for name, row in found.rows.items() if row.adjusted_mean is not None}
        for name, rank in zip(means, ranks([*map(found.metric.merit, means.values())]), strict=True):
            places[name].append(rank / (len(means) + 1))
    baselines = {found.baseline.name for found in tasks if found.baseline}
    return sorted(places, key=lambda name: (name not in baselines, fmean(places[name] or [1]), name))
