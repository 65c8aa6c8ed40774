"""Small files in the formats of AutoBuild's caches, and what the upstream's own reader makes of them."""

import collections
import pickle
import random
import shutil

from gnnswap.plugins.checkout import ensure_checkout

STEMS = {"ofa-mbv3": "ofa_mbv3_custom", "ofa-pn": "ofa_pn_custom", "ofa-onnx": "ofa_mbv3_pn_onnx_ir"}


def write(folder, name, entries):
    path = folder / "autobuild" / f"{STEMS[name]}_cache.pkl"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(pickle.dumps(entries, protocol=4))
    return path


def sequence_entries(version, count):
    """Made-up labels: accuracy and latency both rise with expansion, kernel size and depth."""
    rng, entries = random.Random(version), []
    for _ in range(count):
        depths = [rng.choice((2, 3, 4)) for _ in range(5)] + [1] * (version == 2)
        sizes = [[(rng.choice((3, 4, 6)), rng.choice((3, 5, 7))) for _ in range(depth)] for depth in depths]
        stages = [[f"mbconv{version}_e{e}_k{k}" for e, k in stage] for stage in sizes]
        work = sum(4 * e + k for stage in sizes for e, k in stage) + rng.random()
        config = (rng.choice((192, 208, 224)), stages)
        entries.append({"original config": config, "acc": 0.7 + work / 5000, "latency_gpu": work / 50})
    return entries


def write_and_read_back(folder, settings):
    """In a process of its own: three caches, and each one's (x, edges, label) by the upstream's reader."""
    import sys

    from gnnswap_autobuild import UPSTREAM

    source = shutil.copytree(ensure_checkout(UPSTREAM, settings), folder / "source")
    sys.path.insert(0, str(source))
    from ge_utils.data_loader import get_regress_train_test_data, make_dataloader

    found = {}
    contents = (sequence_entries(3, 200), sequence_entries(2, 60), _onnx_entries(30))
    for name, entries in zip(STEMS, contents, strict=True):
        shutil.copy(write(folder, name, entries), source / "cache")
        form = "onnx_ir" if name == "ofa-onnx" else "custom"
        instances, _, _ = get_regress_train_test_data(STEMS[name].removesuffix(f"_{form}"), form, 1.0)
        found[name] = [
            (data.x.numpy(), sorted(data.edge_index.T.tolist()), float(data.y))
            for data in make_dataloader(instances, form).dataset
        ]
    found["ours"] = {name: _encoded(name, folder, settings) for name in STEMS}
    return found


def _encoded(name, folder, settings):
    import dataclasses

    from gnnswap_autobuild.caches import DATASETS
    from gnnswap_autobuild.encoding import encode

    info = next(info for info in DATASETS if info.name == name)
    return encode({"family": info.family}, info.load(["acc"], dataclasses.replace(settings, data=folder)))


def _onnx_entries(count):
    from onnx_ir.graph import Graph
    from onnx_ir.node import Node

    def tensor(*sizes):
        shape = {"dim": [{"dimValue": str(size)} for size in sizes]} if sizes else {}
        return {"name": "t", "type": {"tensorType": {"shape": shape}}}

    def ints(name, *values):
        return {"name": name, "ints": [str(value) for value in values]}

    rng, entries = random.Random(0), []
    for _ in range(count):
        width, kernel = rng.randrange(8, 200), rng.choice((3, 5, 7))
        image, flat = tensor(1, width, 56, 28), tensor(1, width)
        window = ints("kernel_shape", kernel, kernel)
        depthwise = [window, {"name": "group", "i": str(width)}, ints("dilations", 1, 2)]
        layers = [
            ("input_dummy", [], [image]),
            ("Conv", [image], [image], depthwise, {"conv.weight": {}, "conv.bias": {}}),
            ("Conv", [image], [image], [window, {"name": "group", "i": "1"}]),
            ("Add", [image, image, image], [image]),
            ("Mul", [tensor(), image], [image]),
            ("MaxPool", [image], [image], [window]),
            ("AveragePool", [image], [flat], window),
            (rng.choice(("Relu", "NotAnOperation")), [flat, flat], [flat]),
        ]
        graph = Graph({}, None, build_from_nodes=False)
        graph.nodes = [Node(f"n{index}", "name", *layer) for index, layer in enumerate(layers)]
        graph.src2dst = collections.defaultdict(set, {f"n{index}": {f"n{index + 1}"} for index in range(7)})
        graph.src2dst["n0"].add("n3")
        entries.append({"graph": graph, "acc": 0.7 + width / 4000 + kernel / 1000})
    return entries
