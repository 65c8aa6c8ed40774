"""The data sets: three computed proxies, and the authors' caches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from gnnswap import DataFile, DatasetInfo, Target
from gnnswap_qua2sedimo.denoisers import PROXY_CONFIGS

if TYPE_CHECKING:
    from gnnswap import Dataset, Settings
    from gnnswap_qua2sedimo.caches import Cache

_DRIVE = "https://drive.google.com/drive/folders/19gTl00BfDaQSQMlOC_aM5MMPo6grHC_1"


def open_cache(name: str, settings: Settings) -> Cache:
    """The cache behind one of these data sets."""
    from gnnswap_qua2sedimo.caches import read_cache

    return read_cache(next(info for info in DATASETS if info.name == name), settings)


def _load(name: str, targets: Sequence[str], settings: Settings) -> Dataset:
    return open_cache(name, settings).as_dataset(targets)


def _proxy(family: str, title: str) -> DatasetInfo:
    name = f"{family}-proxy"
    return DatasetInfo(
        name,
        f"Proxy: output error of a tiny, untrained {title} under random quantisation configs; not FID",
        partial(_load, name),
        targets=(Target("output_error", False, "proxy"), Target("avg_bits", False, "proxy")),
        graphs=PROXY_CONFIGS,
        source="computed with diffusers on first use, then cached",
        family=family,
        requires=("diffusers",),
    )


def _authors(name: str, family: str, prefix: str, title: str, graphs: int | None = None) -> DatasetInfo:
    return DatasetInfo(
        name,
        f"Quantisation configs of {title}, with their FID on 1,000 images",
        partial(_load, name),
        targets=(
            *(Target(key, False) for key in ("FID-GT-1k", "FID-FP-1k")),
            *(
                Target(key, False, "computed")
                for key in ("avg_bits", "bops", "quantized_size", "quantized_error")
            ),
        ),
        graphs=graphs,
        source="the Qua2SeDiMo authors' cache (Mills et al., 2025)",
        files=(DataFile(f"qua2sedimo/{prefix}_sdm_cache.pkl", origin=_DRIVE),),
        family=family,
    )


PROXIES = (_proxy("pixart", "PixArt"), _proxy("hunyuan", "Hunyuan-DiT"), _proxy("sdxl", "SDXL U-Net"))
# The counts are those of the study's data table (arXiv 2607.26404).
DATASETS = (
    *PROXIES,
    _authors("pixart-alpha", "pixart", "alpha", "PixArt-alpha", 374),
    _authors("pixart-sigma", "pixart", "sigma", "PixArt-sigma"),
    _authors("hunyuan", "hunyuan", "hunyuan", "Hunyuan-DiT", 340),
    _authors("sdxl", "sdxl", "sdxl", "SDXL", 44),
    _authors("sdv15", "sdv15", "sdv15", "Stable Diffusion 1.5"),
    _authors("dit", "dit", "dit", "DiT-XL/2"),
)
