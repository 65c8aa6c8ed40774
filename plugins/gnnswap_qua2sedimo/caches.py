"""Caches in the authors' format, as plugin-neutral graphs. The proxies are stored in it too.

A cache is a pickled list of dicts. Each has its labels, and a `config` that maps a weight layer to
`[method-bits, full-precision bytes, quantised bytes, error]`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gnnswap import Dataset, DatasetInfo, Graph, InputError, Settings, obtain, read_pickle
from gnnswap_qua2sedimo.denoisers import (
    SETTING_FEATURES,
    SETTINGS,
    UNQUANTISED,
    Denoiser,
    denoiser_of,
    setting_codes,
)
from gnnswap_qua2sedimo.proxies import ensure_proxy
from gnnswap_qua2sedimo.skeleton import Skeleton, trace_skeleton


@dataclass(frozen=True)
class Cache:
    path: Path
    entries: list[dict[str, Any]]
    skeleton: Skeleton

    def as_dataset(self, targets: Sequence[str]) -> Dataset:
        """A node's label is its setting, and its features are the upstream's. An id is a position."""
        rows = range(len(self.entries))
        labels = {target: [self._label(row, target) for row in rows] for target in targets}
        return Dataset.from_graphs(map(self._graph, rows), labels, vocabulary=(UNQUANTISED, *SETTINGS))

    def _label(self, row: int, target: str) -> float:
        try:
            return float(self.entries[row][target])
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{self.path}: entry {row} has no number {target}. Choose another --target."
            ) from None

    def _graph(self, row: int) -> Graph:
        config, skeleton = self.entries[row]["config"], self.skeleton
        labels = [UNQUANTISED] * len(skeleton.names)
        features = np.zeros((len(labels), len(SETTING_FEATURES)))
        for node, key in zip(skeleton.weights, skeleton.keys, strict=True):
            try:
                features[node], labels[node] = _encode(*config[key]), config[key][0]
            except (KeyError, TypeError, ValueError, ZeroDivisionError):
                raise InputError(
                    f"{self.path}: entry {row} needs [setting, bytes, quantised bytes, error] for {key}, "
                    f"with a setting among {', '.join(SETTINGS)}; it has {config.get(key)!r:.80}."
                ) from None
        if not np.isfinite(features).all():
            raise InputError(f"{self.path}: entry {row} has a size or an error that is not finite.")
        return Graph(str(row), skeleton.edges, labels, np.hstack([features, skeleton.places]))


def read_cache(info: DatasetInfo, settings: Settings) -> Cache:
    denoiser = denoiser_of(info.family)
    path = obtain(info.files[0], settings) if info.files else ensure_proxy(denoiser, settings)
    entries = read_pickle(path)
    _check_entries(path, entries, denoiser)
    try:
        skeleton = trace_skeleton(denoiser, list(entries[0]["config"]), settings)
    except (KeyError, AssertionError) as error:  # the builders' ways to say a layer is missing, or extra
        raise InputError(f"{path} does not have the layers of {info.name}: {error!r:.200}") from None
    return Cache(path, entries, skeleton)


def _check_entries(path: Path, entries: Any, denoiser: Denoiser) -> None:
    if not (isinstance(entries, list) and entries):
        raise InputError(f"{path} is not a Qua2SeDiMo cache, which is a list of one or more entries.")
    for row, entry in enumerate(entries):
        if not (isinstance(entry, Mapping) and isinstance(entry.get("config"), Mapping)):
            raise InputError(f"{path} is not a Qua2SeDiMo cache: entry {row} has no config.")
        # A cache straight from the authors' sampling scripts lacks this key.
        if (found := entry.get("architecture", denoiser.architectures[0])) not in denoiser.architectures:
            raise InputError(
                f"{path}: entry {row} is of {found!r:.40}, not of {denoiser.architectures[0]!r}."
            )
        if entry["config"].keys() != entries[0]["config"].keys():
            raise InputError(f"{path}: entry {row} quantises other layers than entry 0.")


def _encode(setting: str, size: float, quantised_size: float, error: float) -> tuple[float, ...]:
    if setting not in SETTINGS:
        raise ValueError(setting)
    return *setting_codes(setting), 100 * size / quantised_size, 100 * error
