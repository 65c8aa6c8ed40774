"""How far runs of one task agree on their insights, across layers and across seeds."""

import hashlib
import itertools
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnswap.explaining.tables import Cell, InsightTable
from gnnswap.insights import Insights
from gnnswap.plan.spec import RunSpec

PARTS = ("nodes", "features", "subgraphs", "design")
_RANKED = PARTS[:-1]
_LEAST_ITEMS = 3  # two items correlate perfectly one way or the other


@dataclass(frozen=True, eq=False)
class Rankings:
    """What comparing needs of one run's insights."""

    spec: RunSpec
    rankings: Mapping[str, Mapping[str, pd.Series]]
    """By part, then by what is ranked together: a graph's nodes, a feature's values, a place's variants."""
    choices: Mapping[str, str]

    @classmethod
    def of(cls, spec: RunSpec, insights: Insights) -> "Rankings":
        graph = insights.graph
        nodes = {graph.id: pd.Series([node.importance for node in graph.nodes], dtype=float)} if graph else {}
        features: dict[str, dict[str, float]] = {}
        for item in insights.features:
            among, key = ("", item.feature) if item.value is None else (item.feature, item.value)
            features.setdefault(f"{item.measure}: {among}", {})[key] = item.importance
        subgraphs = {
            # Interned, as every run repeats the same tens of thousands of names.
            place.place: pd.Series(
                np.array(place.scores, float), pd.Index([*map(sys.intern, place.variants)], dtype=object)
            )
            for place in insights.subgraphs
        }
        rankings = (nodes, {among: pd.Series(values) for among, values in features.items()}, subgraphs)
        return cls(
            spec,
            dict(zip(_RANKED, rankings, strict=True)),
            insights.design.choices if insights.design else {},
        )


@dataclass(frozen=True)
class Pair:
    first: RunSpec
    second: RunSpec
    agreement: tuple[float | None, ...]
    """One for each of `PARTS`; `None` where either run lacks that part."""

    @property
    def kind(self) -> str:
        layers = "one layer" if self.first.layer == self.second.layer else "two layers"
        return f"{layers}, {'one seed' if self.first.seed == self.second.seed else 'two seeds'}"


def task_key(spec: RunSpec) -> str:
    """Equal for runs that differ only in layer, seed and fold."""
    recipe = {name: value for name, value in spec.recipe.items() if name != "fold"}
    task = (spec.plugin, spec.dataset, spec.train_target, spec.provenance.data_checksum, recipe)
    return hashlib.sha256(json.dumps(task, sort_keys=True).encode()).hexdigest()[:12]


def compare(runs: Sequence[Rankings]) -> list[Pair]:
    """For each pair: the mean Spearman correlation of a part's rankings, and the share of equal choices."""
    correlations = [_correlations([run.rankings[part] for run in runs]) for part in _RANKED]
    pairs = []
    for i, j in itertools.combinations(range(len(runs)), 2):
        ranked = (_mean(matrix[i, j] for matrix in matrices) for matrices in correlations)
        ours, theirs = runs[i].choices, runs[j].choices
        same = _mean(ours[place] == theirs[place] for place in ours if place in theirs)
        pairs.append(Pair(runs[i].spec, runs[j].spec, (*ranked, same)))
    return pairs


def pair_table(pairs: Sequence[Pair]) -> InsightTable:
    header = (*(f"{name}_{side}" for side in "ab" for name in ("layer", "seed", "fold")), *PARTS)
    rows = [(*_names(pair.first), *_names(pair.second), *pair.agreement) for pair in pairs]
    return InsightTable(f"agreement-{task_key(pairs[0].first)}", "Every pair of runs", header, rows)


def summary_table(pairs: Sequence[Pair]) -> InsightTable:
    """Runs at one seed share all their other initial weights, so they are kept apart from those at two."""
    groups = {kind: [pair for pair in pairs if pair.kind == kind] for kind in sorted({p.kind for p in pairs})}
    across = [pair for pair in pairs if pair.first.layer != pair.second.layer]
    layers = sorted({spec.layer for pair in across for spec in (pair.first, pair.second)})
    for layer in layers if len(layers) > 2 else ():
        groups[f"{layer} and another layer"] = [p for p in across if layer in (p.first.layer, p.second.layer)]
    rows = [
        (name, len(group), *map(_mean, zip(*(pair.agreement for pair in group), strict=True)))
        for name, group in groups.items()
    ]
    spec = pairs[0].first
    title = (
        f"Agreement on {spec.plugin}, {spec.dataset}, {spec.train_target}: "
        "mean Spearman correlation, and for the design the share of equal choices"
    )
    return InsightTable("agreement", title, ("between", "pairs", *PARTS), rows)


def _correlations(runs: Sequence[Mapping[str, pd.Series]]) -> list[np.ndarray]:
    """A runs-by-runs matrix for each ranking, over the items that both runs of a pair have."""
    matrices = []
    for name in dict.fromkeys(name for run in runs for name in run):
        frame = pd.DataFrame({index: run[name] for index, run in enumerate(runs) if name in run})
        matrix = frame.corr("spearman", _LEAST_ITEMS)
        matrices.append(matrix.reindex(index=range(len(runs)), columns=range(len(runs))).to_numpy())
    return matrices


def _names(spec: RunSpec) -> tuple[Cell, ...]:
    return spec.layer, spec.seed, spec.recipe.get("fold")


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and not np.isnan(value)]
    return float(np.mean(known)) if known else None
