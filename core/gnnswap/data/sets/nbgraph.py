"""NAS-Bench-Graph (Qin et al., 2022): 26,206 GNN architectures, each a DAG of 6 nodes."""

from collections.abc import Sequence

from gnnswap.data.files import packaged
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.pickles import read_pickle
from gnnswap.data.targets import Target
from gnnswap.settings import Settings

_TASKS = ("cora", "citeseer", "pubmed", "cs", "physics", "photo", "computers", "arxiv", "proteins")
_TARGETS = {
    task + suffix: (task, key) for suffix, key in (("", "perf"), ("_valid", "valid_perf")) for task in _TASKS
}


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """The architectures that have every one of `targets`: `proteins` covers only 2,021."""
    from nas_bench_graph import gnn_list, link_list

    tables = {
        target: read_pickle(packaged("nas-bench-graph", f"nas_bench_graph/light/{_TARGETS[target][0]}.bench"))
        for target in targets
    }
    keys = [key for key in tables[targets[0]] if all(key in table for table in tables.values())]

    def graph(key: int) -> Graph:
        # The key's five digits are the wiring, then the four operations: see `Arch.hash_arch`.
        wiring, *operations = map(int, f"{key:05d}")
        parents = link_list[wiring]
        edges = [(parent, node) for node, parent in enumerate(parents, 1)]
        edges += [(node, 5) for node in range(1, 5) if node not in parents]
        return Graph(str(key), edges, ("input", *(gnn_list[code] for code in operations), "output"))

    labels = {
        target: [round(100 * table[key][_TARGETS[target][1]], 9) for key in keys]
        for target, table in tables.items()
    }
    return Dataset.from_graphs(map(graph, keys), labels, vocabulary=(*gnn_list, "input", "output"))


_INFO = DatasetInfo(
    "nbgraph",
    "NAS-Bench-Graph architectures: test (or _valid) score in percent on nine tasks",
    load,
    targets=tuple(Target(name) for name in _TARGETS),
    graphs=26_206,
    source="the nas-bench-graph package",
    family="nbgraph",
)
DATASETS = (_INFO,)
