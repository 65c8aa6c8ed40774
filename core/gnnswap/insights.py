"""What the `explain` hook returns. Plain Python values only: no tensors, and no NaN (use `None`)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Part = Literal["hops", "nodes", "features", "subgraphs", "design"]


@dataclass(frozen=True)
class HopCorrelation:
    """How well the norm of the graph embedding after `hop` layers ranks the labels of held-out graphs."""

    hop: int
    spearman: float | None


@dataclass(frozen=True)
class NodeImportance:
    name: str
    """Says where the node is, such as a block's position or a weight's path."""
    label: str
    """Says what is there, such as an operation or a quantisation setting."""
    importance: float | None
    """Rises with the label. `None` for a node that is drawn but has no score."""
    stage: str = ""
    """The part of the network that it is in. If every node has one, the picture keeps each together."""


@dataclass(frozen=True)
class ShownGraph:
    """One graph, node by node. Runs can be compared on it only if they show the same `id`."""

    id: str
    nodes: Sequence[NodeImportance]
    edges: Sequence[tuple[int, int]]
    measure: str
    """What `importance` is, in a few words, for the colour bar."""


@dataclass(frozen=True)
class FeatureImportance:
    feature: str
    value: str | None
    """One value of a categorical feature; `None` for the feature as a whole."""
    importance: float
    measure: str = ""
    """What `importance` is, in a few words. Only importances of one measure are ranked together."""


@dataclass(frozen=True)
class SubgraphScores:
    """Every way of filling one place in a design, such as a stage or a quantised module, with its score."""

    place: str
    variants: Sequence[str]
    """Distinct, and named alike in every run."""
    scores: Sequence[float]


@dataclass(frozen=True)
class Design:
    """An architecture or configuration put together from the best variant of each place."""

    choices: Mapping[str, str]
    """By place."""
    export: Any
    """In the upstream's own format, as JSON values. It is saved as design.json."""
    predicted: float | None = None
    """The model's estimate, in label units. Nobody has measured it."""


@dataclass(frozen=True)
class Refusal:
    """A part that would be wrong, or mean nothing, for this run."""

    part: Part
    reason: str


@dataclass(frozen=True, kw_only=True)
class Insights:
    hops: Sequence[HopCorrelation] = ()
    graph: ShownGraph | None = None
    features: Sequence[FeatureImportance] = ()
    subgraphs: Sequence[SubgraphScores] = ()
    higher_is_better: bool = True
    """Of subgraph scores."""
    design: Design | None = None
    refused: Sequence[Refusal] = ()
    notes: Sequence[str] = ()
    """What a reader must know to interpret the rest, a sentence each."""
