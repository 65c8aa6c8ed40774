"""The proxy labels: quantise a miniature denoiser at random, and measure how far its output moves."""

import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from gnnswap import Settings, Unavailable
from gnnswap_qua2sedimo.denoisers import BITS, METHODS, PROXY_CONFIGS, SETTINGS, UNQUANTISED, Denoiser
from gnnswap_qua2sedimo.quantisers import quantise
from gnnswap_qua2sedimo.skeleton import trace_skeleton

_VERSION = 1
"""Raise it when the same code would compute other labels."""


class Bench:
    """A miniature, with each layer that its graph can see quantised under every setting."""

    def __init__(self, denoiser: Denoiser, settings: Settings) -> None:
        from gnnswap_qua2sedimo.miniatures import build_miniature  # diffusers is optional, and slow to import

        self._denoiser = denoiser
        self._miniature = build_miniature(denoiser.family)
        self._weights = self._miniature.weights()
        self._reference = self._miniature.output()
        self.keys = trace_skeleton(denoiser, list(self._weights), settings).keys
        self._choices = {
            key: {name: quantise(self._weights[key], name) for name in SETTINGS} for key in self.keys
        }

    def measure(self, config: Mapping[str, str]) -> dict[str, Any]:
        """A cache entry for `config`, which has a setting for each of `keys`."""
        chosen = {key: self._choices[key][config[key]] for key in self.keys}
        # The others stay whole, so that a label depends on nothing that its graph does not show.
        described = {key: [UNQUANTISED, 1, 1, 0.0] for key in self._weights}
        for key, layer in chosen.items():
            self._weights[key].copy_(layer.weight)
            described[key] = [config[key], layer.size, layer.quantised_size, layer.error]
        moved = (self._miniature.output() - self._reference).square().mean() / self._reference.square().mean()
        bits, sizes = zip(*((layer.bits, layer.size) for layer in chosen.values()), strict=True)
        return {
            "architecture": self._denoiser.architectures[0],
            "config": described,
            "output_error": float(moved),
            "avg_bits": float(np.average(bits, weights=sizes)),
        }

    def sample(self, rng: np.random.Generator) -> dict[str, str]:
        """As the authors do: a share of 3-bit layers drawn for the config, then any method for each layer."""
        share = rng.uniform()
        bits = rng.choice(BITS, len(self.keys), p=[1 - share, share])
        methods = rng.choice(METHODS, len(self.keys))
        return {key: f"{method}-{width}" for key, method, width in zip(self.keys, methods, bits, strict=True)}


def ensure_proxy(denoiser: Denoiser, settings: Settings, configs: int = PROXY_CONFIGS) -> Path:
    """The proxy's cache file, computed if it is absent. It appears whole or not at all."""
    path = settings.cache / "qua2sedimo" / f"{denoiser.family}-proxy-{configs}-v{_VERSION}.pkl"
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                print(
                    f"Computing {denoiser.family}-proxy, once: {configs} quantised models, about a minute",
                    file=sys.stderr,
                )
                bench, rng = Bench(denoiser, settings), np.random.default_rng(0)
                partial = path.with_suffix(".partial")
                partial.write_bytes(pickle.dumps([bench.measure(bench.sample(rng)) for _ in range(configs)]))
                partial.replace(path)
    except OSError as error:
        raise Unavailable(f"Cannot store {path}: {error}. Set GNNSWAP_CACHE to a writable folder.") from error
    return path
