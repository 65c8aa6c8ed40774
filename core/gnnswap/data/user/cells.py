"""Cells of the NAS benchmarks in users' files: recognising one, and reading an architecture string."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from gnnswap.data import nb101_files
from gnnswap.data.graphs import Graph
from gnnswap.data.sets import nb201
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.rows import folded, shown
from gnnswap.errors import unknown

_NB101_NODES, _NB101_EDGES = 7, 9


@dataclass(frozen=True)
class SearchSpace:
    vocabulary: tuple[str, ...]
    rule: str
    wired: Callable[[int, list[list[int]]], bool]
    """From a graph's node count and its sorted edges."""

    def holds(self, graph: Graph) -> bool:
        labels = graph.labels
        return (
            len(labels) >= 2
            and (labels[0], labels[-1]) == ("input", "output")
            and set(labels[1:-1]) <= set(self.vocabulary) - {"input", "output"}
            and not (graph.features.size or graph.edge_features.size)
            and self.wired(len(labels), sorted(graph.edges.tolist()))
        )


def _wired_as_nb101(nodes: int, edges: list[list[int]]) -> bool:
    return (
        nodes <= _NB101_NODES
        and len(set(map(tuple, edges))) == len(edges) <= _NB101_EDGES
        and all(source < target for source, target in edges)
        and {source for source, _ in edges} == set(range(nodes - 1))
        and {target for _, target in edges} == set(range(1, nodes))
    )


def _wired_as_nb201(nodes: int, edges: list[list[int]]) -> bool:
    return nodes == 8 and edges == nb201.EDGES.tolist()


SPACES: Mapping[str, SearchSpace] = MappingProxyType(
    {
        "nb201": SearchSpace(
            nb201.VOCABULARY,
            f"the nodes input, six operations and output, and the edges {nb201.EDGES.tolist()}",
            _wired_as_nb201,
        ),
        "nb101": SearchSpace(
            nb101_files.VOCABULARY,
            f"at most {_NB101_NODES} nodes, all on a path from input (first) to output (last), and at most "
            f"{_NB101_EDGES} edges, each to a later node",
            _wired_as_nb101,
        ),
    }
)
"""By family."""


_ARCH = re.compile(re.escape(nb201.arch_string(["OP"] * 6)).replace("OP", r"(\w+)"))


def parse_arch(text: str) -> Graph:
    match = _ARCH.fullmatch("".join(folded(text).split()))
    if not match:
        raise BadRow(
            f"the arch {shown(text)} is not a NAS-Bench-201 cell. "
            f"Write it like {nb201.arch_string([*nb201.OPERATIONS, nb201.OPERATIONS[0]])}"
        )
    for operation in match.groups():
        if operation not in nb201.OPERATIONS:
            raise BadRow(str(unknown("operation", operation, nb201.OPERATIONS)))
    return nb201.cell("", match.groups())
