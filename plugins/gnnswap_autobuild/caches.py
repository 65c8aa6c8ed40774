"""The authors' own data sets: pickled lists with one dict a network."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gnnswap import (
    DataFile,
    Dataset,
    DatasetInfo,
    Graph,
    InputError,
    Settings,
    Target,
    obtain,
    ofa_graph,
    read_pickle,
)
from gnnswap_autobuild.onnx_graphs import PICKLED_CLASSES, onnx_graph
from gnnswap_autobuild.spaces import ONNX_IR, SPACES, Space

_ORIGIN = "https://huggingface.co/datasets/kgmills/AutoBuild"
_TARGETS = (
    Target("acc"),
    # The repository does not say which of these were timed and which predicted.
    *(Target(f"latency_{device}", False, "unstated") for device in ("gpu", "cpu", "npu")),
    *(Target(name, False, "computed") for name in ("flops", "n_params")),
)
Entry = Mapping[str, Any]


def _load(
    file: DataFile, to_graph: Callable[[str, Entry], Graph], targets: Sequence[str], settings: Settings
) -> Dataset:
    path = obtain(file, settings)
    entries = read_pickle(path, PICKLED_CLASSES)
    if not isinstance(entries, list):
        raise InputError(f"{path} is not an AutoBuild cache: it holds no list. Get it from {_ORIGIN}.")
    graphs: list[Graph] = []
    labels: dict[str, list[float]] = {target: [] for target in targets}
    for index, entry in enumerate(entries):
        try:
            graphs.append(to_graph(str(index), entry))
            for target, values in labels.items():
                values.append(float(entry[target]))
        except KeyError as error:
            raise InputError(f"{path}: entry {index} has no {error}.") from error
        except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path}: entry {index} is not in AutoBuild's format: {error}.") from error
    return Dataset.from_graphs(graphs, labels)


def _sequence_graph(space: Space, name: str, entry: Entry) -> Graph:
    resolution, stages = entry["original config"]
    if not space.holds(stages):
        raise ValueError(f"its stages are not those of {space.name}")
    return ofa_graph(name, resolution, stages)


def _cache(name: str, summary: str, family: str, stem: str, graphs: int) -> DatasetInfo:
    file = DataFile(f"autobuild/{stem}_cache.pkl", origin=_ORIGIN)
    to_graph = _entry_graph if family == ONNX_IR else partial(_sequence_graph, SPACES[family])
    source = "the AutoBuild authors' cache"
    return DatasetInfo(
        name, summary, partial(_load, file, to_graph), _TARGETS, graphs, source, (file,), family
    )


def _entry_graph(name: str, entry: Entry) -> Graph:
    return onnx_graph(name, entry["graph"])


DATASETS = (
    _cache(
        "ofa-mbv3", "OFA MobileNetV3 subnets: accuracy as a fraction", "ofa-mbv3", "ofa_mbv3_custom", 3_000
    ),
    _cache("ofa-pn", "OFA ProxylessNAS subnets: accuracy as a fraction", "ofa-pn", "ofa_pn_custom", 3_000),
    _cache(
        "ofa-onnx",
        "OFA MobileNetV3 and ProxylessNAS subnets as ONNX operations",
        ONNX_IR,
        "ofa_mbv3_pn_onnx_ir",
        6_000,
    ),
)
