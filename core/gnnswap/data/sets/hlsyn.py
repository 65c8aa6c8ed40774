"""HLSyn (Bai et al., 2023): C kernels as program graphs, with the pragmas that steer their synthesis.

A kernel has one graph. A design is that graph with a value for each of its pragmas.
"""

import io
import json
import math
import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

_FILE = DataFile(
    "hlsyn/HLSyn_data.tar.gz",
    "https://raw.githubusercontent.com/UCLA-DM/HLSyn/"
    "88ed5321811e5c9d838215f0a4f95f89b3ffcd02/data/HLSyn_data.tar.gz",
    "dfd9e2fc54d30f1ba23605a6ae2aac20ab5e2515fd73dae7b0a59a8c65faf821",
)
_DESIGNS = re.compile(r"data/designs/v18/(.+)\.json")
_GRAPH_NAMES = {"stencil": "stencil_stencil2d"}
_NODE_TYPES = 4  # instruction, variable, constant, pragma
_FLOWS = 4  # control, data, call, pragma
_PIPELINE_MODES = ("off", "", "flatten")
_TARGET = "latency"
_MOST_SCORED = 2_000


@dataclass(frozen=True)
class _Kernel:
    graph: Graph
    """Its pragma features are zero."""
    pragmas: Mapping[int, str]
    """The name of the value that each pragma node takes."""

    def design(self, name: str, point: Mapping[str, int | str]) -> Graph:
        features = self.graph.features.copy()
        for node, pragma in self.pragmas.items():
            value = point[pragma]
            if isinstance(value, str):
                features[node, _NODE_TYPES + 1 + _PIPELINE_MODES.index(value)] = 1
            else:
                features[node, _NODE_TYPES] = math.log2(value)
        return replace(self.graph, id=name, features=features)


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """The designs of version 18 for which synthesis reported a latency."""
    with tarfile.open(obtain(_FILE, settings)) as archive:
        files = {member.name: stream.read() for member in archive if (stream := archive.extractfile(member))}
    designs = {
        match[1]: {
            at: design for at, design in enumerate(json.loads(files[path]).values()) if design["perf"] > 0
        }
        for path in sorted(files)
        if (match := _DESIGNS.fullmatch(path))
    }

    def graphs() -> Iterator[Graph]:
        for name, found in designs.items():
            kernel = _read_kernel(files[f"data/graphs/{_GRAPH_NAMES.get(name, name)}_processed_result.gexf"])
            yield from (kernel.design(f"{name}:{at}", design["point"]) for at, design in found.items())

    latencies = [design["perf"] for found in designs.values() for design in found.values()]
    kernels = [name for name, found in designs.items() for _ in found]
    dataset = Dataset.from_graphs(graphs(), {_TARGET: latencies}, {"kernel": kernels})
    return replace(dataset, most_scored=_MOST_SCORED)


def _read_kernel(gexf: bytes) -> _Kernel:
    """A node's features are its type, then log2 of a parallel or tile factor, then a pipeline mode."""
    import networkx as nx

    program = nx.convert_node_labels_to_integers(nx.read_gexf(io.BytesIO(gexf)))
    nodes = [attributes for _, attributes in program.nodes(data=True)]
    edges = np.array(list(program.edges(data="flow")), np.int32)
    width = _NODE_TYPES + 1 + len(_PIPELINE_MODES)
    features = np.eye(_NODE_TYPES, width, dtype=np.float32)[[node["type"] for node in nodes]]
    flows = np.eye(_FLOWS, dtype=np.float32)[edges[:, 2]]
    pragmas = {
        at: match[1]
        for at, node in enumerate(nodes)
        if (match := re.search(r"auto\{(.+?)\}", node.get("full_text", "")))
    }
    return _Kernel(Graph("", edges[:, :2], [node["text"] for node in nodes], features, flows), pragmas)


_INFO = DatasetInfo(
    "hlsyn",
    "HLSyn's FPGA designs as program graphs with pragmas: latency in cycles, as synthesis reports it",
    load,
    targets=(Target(_TARGET, False, "estimated"),),
    graphs=9_333,
    source="HLSyn (Bai et al., NeurIPS 2023; CC BY-SA 4.0)",
    files=(_FILE,),
    family="programs",
)
DATASETS = (_INFO,)
