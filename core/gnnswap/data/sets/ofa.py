"""Subnets of Once-for-All's MobileNetV3 (Cai et al., 2020), each a chain with one node per block."""

import ast
import csv
import statistics
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.pickles import read_pickle
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

FAMILY = "ofa-mbv3"
VOCABULARY = tuple(f"mbconv3_e{expansion}_k{kernel}" for expansion in (3, 4, 6) for kernel in (3, 5, 7))
_STAGE_SLOTS = 4

_DYNAST = "https://raw.githubusercontent.com/IntelLabs/DyNAS-T/251cb5e0083077522eb554691f480ba750e63246"
_HELP = "https://raw.githubusercontent.com/HayeonLee/HELP/45f70eb92d0d735970a33b608d1544ad3c52f285"
_LOG_SUMS = {
    "evoga_acc": "460efa9d68388f0523248c68996738a4cf1580115299c5223386acefd01c2904",
    "evonsga2_acc_macs": "26382008e3311c93cbb1f8de3310ac69a37c650c9692e032c90e04805e523cbe",
    "evounsga3_acc_macs_params": "b24f148a72d2f1bb1b3422a2f7f8a1f21e59bf5d47f033c0945840ac5d78384c",
    "linasga_acc": "63f986501c47e44f3c7426acbcbf8787662a8aa93683d95461a6f6bb659765f7",
    "linasnsga2_acc_macs": "cc49278a179df47e6a8f5906e0bd32a6d2f4d29c0d0424ab0ac14eb4a10f8962",
}
_LATENCY_SUMS = {
    "2080ti_1": "fd02a4aa46d7ab468d9214ae20b73cbb58fd8d7a857df98861d83383744f9ca9",
    "2080ti_32": "0a40f72137451914e4296d8911c92429af357556c7caa5aa74803e17b2948eb6",
    "2080ti_64": "6b5b8ae9a25aa5c7df2a96c0e5d6baa91a0566fa935e8fcd709809fbfdee1bd8",
    "titan_rtx_1": "b308b08490eaf5af871bc0c5712a105e23c952ff55c5277abbc90e0ff7acf65a",
    "titan_rtx_32": "418618fe00b90d3495b2b4147689debb302dddcd038126c376b2bc4aef2867cf",
    "titan_rtx_64": "33bb74ee6430fb136ca00c41821842cf511eee5f28080b7745e6216e91d87b42",
    "titan_xp_1": "ab157a674a7ba7ad536a0afba7a791ab49fa5f3dbafa5f9628170b48030c2733",
    "titan_xp_32": "8e362f53dd522e6c26c54c7b4806301d3465947edf0935c9c1479aefee0271b6",
    "titan_xp_64": "9b377dc3de2c4ff12c735331762d7f957aa789a41583693082f33abfc4d6e018",
    "v100_1": "277d012e6c82cf20abee447edadd22da992a921de5e74376970a369466a48907",
    "v100_32": "41643776a003adeb16ec57314b1bd1d5145a12c3616c686161debdb7e45ea9e8",
    "v100_64": "577f48672ed029b11cbb66126ca92d4542f18472e2157965a4ec6852a327dfa2",
}
_LOGS = {
    log: DataFile(f"ofa_mbv3_acc/mbnv3w10_{log}.csv", f"{_DYNAST}/notebooks/data/mbnv3w10_{log}.csv", sha256)
    for log, sha256 in _LOG_SUMS.items()
}
_LATENCIES = {
    device: DataFile(f"ofa_mbv3_latency/{device}.pt", f"{_HELP}/data/ofa/latency/{device}.pt", sha256)
    for device, sha256 in _LATENCY_SUMS.items()
}
_TIMED_NETS = DataFile(
    "ofa_mbv3_latency/ofa_archs.pt",
    f"{_HELP}/data/ofa/ofa_archs.pt",
    "77787b5c3e208b130282d4e239c1bb56e76fbb8f7d7f374c4fcc63df4970d574",
)
_LOG_COLUMNS = {"acc": "Top-1 Acc (%)", "macs": "MACs", "params": "Model Parameters"}

Stages = tuple[tuple[str, ...], ...]


def ofa_graph(name: str, resolution: int, stages: Sequence[Sequence[str]]) -> Graph:
    """A network as a chain of blocks labelled like `mbconv3_e4_k5`.

    A block's features are its stage and its position there, both from 0, and `(resolution - 192) / 32`.
    """
    labels = [block for blocks in stages for block in blocks]
    features = [
        (stage, position, (resolution - 192) / 32)
        for stage, blocks in enumerate(stages)
        for position in range(len(blocks))
    ]
    return Graph(name, [(node - 1, node) for node in range(1, len(labels))], labels, features)


@dataclass(frozen=True)
class _Sighting:
    log: str
    line: int
    row: Mapping[str, str]


def load_logs(targets: Sequence[str], settings: Settings) -> Dataset:
    """A net that was evaluated several times appears once, with its mean label, in the first log to hold it.

    Searches that share a first population would otherwise put one net on both sides of a split by log.
    """
    nets: dict[tuple[int, Stages], list[_Sighting]] = {}
    for log, file in _LOGS.items():
        rows = csv.DictReader(obtain(file, settings).read_text(encoding="utf-8").splitlines())
        for row in rows:
            subnet = ast.literal_eval(row["Sub-network"])
            nets.setdefault((subnet["r"][0], _stages(subnet)), []).append(_Sighting(log, rows.line_num, row))
    graphs = (ofa_graph(f"{seen[0].log}:{seen[0].line}", *net) for net, seen in nets.items())
    labels = {
        # Averaging leaves noise that would break true ties.
        target: [
            round(statistics.fmean(float(sighting.row[_LOG_COLUMNS[target]]) for sighting in seen), 9)
            for seen in nets.values()
        ]
        for target in targets
    }
    return Dataset.from_graphs(graphs, labels, {"group": [seen[0].log for seen in nets.values()]}, VOCABULARY)


def load_latencies(targets: Sequence[str], settings: Settings) -> Dataset:
    subnets = _read_saved(_TIMED_NETS, settings)["arch"]
    graphs = (ofa_graph(str(index), subnet["r"], _stages(subnet)) for index, subnet in enumerate(subnets))
    labels = {target: _read_saved(_LATENCIES[target], settings) for target in targets}
    return Dataset.from_graphs(graphs, labels, vocabulary=VOCABULARY)


def _stages(subnet: Mapping[str, Any]) -> Stages:
    """Once-for-All lists a setting for every slot of a stage, including those beyond the stage's depth."""
    slots = [
        f"mbconv3_e{expansion}_k{kernel}" for expansion, kernel in zip(subnet["e"], subnet["ks"], strict=True)
    ]
    return tuple(tuple(slots[_STAGE_SLOTS * stage :][:depth]) for stage, depth in enumerate(subnet["d"]))


def _read_saved(file: DataFile, settings: Settings) -> Any:
    """These `torch.save` archives hold no tensors, so their one pickle is all there is to read."""
    with zipfile.ZipFile(obtain(file, settings)) as archive:
        member: Any = zipfile.Path(archive, "archive/data.pkl")
        return read_pickle(member)


DATASETS = (
    DatasetInfo(
        "ofa-mbv3-dynast",
        "OFA MobileNetV3 subnets from five search logs: ImageNet top-1 in percent; split by log",
        load_logs,
        targets=(Target("acc"), Target("macs", False, "computed"), Target("params", False, "computed")),
        graphs=2_162,
        source="Intel Labs' DyNAS-T (Apache-2.0)",
        files=tuple(_LOGS.values()),
        family=FAMILY,
    ),
    DatasetInfo(
        "ofa-mbv3-latency",
        "OFA MobileNetV3 subnets at resolutions 128 to 224: latency, as <GPU>_<batch size>",
        load_latencies,
        targets=tuple(Target(device, False, files=(file,)) for device, file in _LATENCIES.items()),
        graphs=5_000,
        source="HELP (Lee et al., NeurIPS 2021; MIT)",
        files=(_TIMED_NETS,),
        family=FAMILY,
    ),
)
