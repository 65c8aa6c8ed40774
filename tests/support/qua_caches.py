"""Small generated caches in the Qua2SeDiMo authors' format. Each function is for `launcher.call`."""

import importlib
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from gnnswap import ensure_checkout
from gnnswap.plan.staging import load_dataset
from gnnswap_qua2sedimo import set_up
from gnnswap_qua2sedimo.datasets import DATASETS, open_cache
from gnnswap_qua2sedimo.denoisers import SETTINGS, UPSTREAM, denoiser_of
from gnnswap_qua2sedimo.modules import upstream_modules

INFOS = {info.name: info for info in DATASETS}
SIZES = {"pixart-alpha": 30, "hunyuan": 10, "sdxl": 10, "sdv15": 10, "dit": 10}

# The U-Net builders only look whether these are there.
_SDXL_UP = [f"up_blocks.{stage}.resnets.{index}" for stage in range(3) for index in range(3)]
_SD_UP = [f"output_blocks.{index}.0.skip_connection.weight_quantizer" for index in range(12)]
_OPTIONAL = {
    "sdxl": [
        *(f"{block}.conv1.weight_quantizer_0" for block in _SDXL_UP),
        *(f"{block}.conv_shortcut.weight_quantizer" for block in _SDXL_UP),
        *(f"down_blocks.{stage}.resnets.0.conv_shortcut.weight_quantizer" for stage in (1, 2)),
    ],
    "sdv15": [
        *_SD_UP,
        *(f"{key}_0" for key in _SD_UP),
        *(f"input_blocks.{index}.0.skip_connection.weight_quantizer" for index in (4, 7)),
    ],
}


class _AnyConfig(dict):
    """Has whatever a builder asks for. A builder deletes each key that it expects."""

    def __init__(self, optional):
        super().__init__({f"model.{key}": self.__missing__(key) for key in optional})
        self.expected = []

    def __missing__(self, key):
        return ["mse-4", 1, 1, 0.0]

    def __delitem__(self, key):
        self.expected.append(key)
        self.pop(key, None)


def _import_upstream(settings):
    source = Path(tempfile.mkdtemp(), "source")
    shutil.copytree(ensure_checkout(UPSTREAM, settings), source, ignore=shutil.ignore_patterns(".git"))
    sys.path.insert(0, str(source))
    set_up()
    return source


def write_caches(settings):
    """The label is the share of 3-bit layers, plus noise."""
    _import_upstream(settings)
    rng = np.random.default_rng(0)
    (settings.data / "qua2sedimo").mkdir()
    for name, size in SIZES.items():
        family = INFOS[name].family
        probe = _AnyConfig(_OPTIONAL.get(family, ()))
        getattr(importlib.import_module(f"sdm.graph_{family}"), f"construct_{family}_tg_graph")(probe)
        table = {
            key: [[setting, 4096, int(rng.integers(700, 1400)), rng.uniform(0, 0.01)] for setting in SETTINGS]
            for key in probe.expected
        }
        entries = [
            {
                "architecture": denoiser_of(family).architectures[0],
                "config": {
                    key: rows[2 * rng.integers(3) + (rng.uniform() < share)] for key, rows in table.items()
                },
                "FID-GT-1k": np.float64(100 + 300 * share + rng.normal()),
                "avg_bits": 4 - float(share),
            }
            for share in rng.uniform(size=size)
        ]
        (settings.data / INFOS[name].files[0].path).write_bytes(pickle.dumps(entries))


def load(name, target, settings):
    return load_dataset(INFOS[name], (target,), settings)


def load_leaves_no_trace(settings):
    before = list(sys.path)
    load("dit", "avg_bits", settings)
    return sys.path == before and not {"sdm", "params"} & set(sys.modules)


def both_readings(settings):
    """By data set: the best graph by our loader and by the upstream's, its weight nodes, and its modules."""
    ours = {name: (load(name, "FID-GT-1k", settings), open_cache(name, settings).skeleton) for name in SIZES}
    source = _import_upstream(settings)
    from ge_utils.custom_aggr import SELECTIVE_AGGR
    from ge_utils.data_loader import get_regress_train_test_data
    from ge_utils.torch_geo_data import get_entry_as_torch_geo

    readings = {}
    for name, (dataset, skeleton) in ours.items():
        denoiser = denoiser_of(INFOS[name].family)
        shutil.copy(settings.data / INFOS[name].files[0].path, source / "cache")
        best = get_regress_train_test_data(denoiser.flag, "sdm", label="FID-GT-1k*-1")[2]
        theirs = get_entry_as_torch_geo(best, format="sdm")
        readings[name] = {
            "ours": dataset[dataset.target("FID-GT-1k").argmin()],
            "theirs": (theirs.x.numpy(), theirs.edge_index.T.numpy()),
            "dataset": dataset.subset([0]),
            "skeleton": skeleton,
            "modules": upstream_modules(denoiser.family, skeleton),
            "pooled": SELECTIVE_AGGR(None, denoiser.flag).idx_dict,
        }
    return readings


def proxy_facts(settings):
    from gnnswap_qua2sedimo.miniatures import build_miniature
    from gnnswap_qua2sedimo.proxies import Bench, ensure_proxy
    from gnnswap_qua2sedimo.skeleton import trace_skeleton

    pixart = denoiser_of("pixart")
    path = ensure_proxy(pixart, settings, 4)
    written = path.stat().st_mtime_ns
    bench, rng = Bench(pixart, settings), np.random.default_rng(0)
    facts = {
        "stored": pickle.loads(path.read_bytes()),
        "again": [bench.measure(bench.sample(rng)) for _ in range(4)],
        "kept": ensure_proxy(pixart, settings, 4).stat().st_mtime_ns == written,
        "uniform": {name: bench.measure(dict.fromkeys(bench.keys, name)) for name in SETTINGS},
    }
    for family in ("hunyuan", "sdxl"):
        miniature = build_miniature(family)
        weights, before = miniature.weights(), miniature.output()
        skeleton = trace_skeleton(denoiser_of(family), list(weights), settings)
        weights[next(key for key in weights if key.endswith("_0"))].zero_()
        moved = float((miniature.output() - before).abs().max())
        facts[family] = (len(skeleton.names), len(skeleton.edges), len(skeleton.unread), moved)
    return facts
