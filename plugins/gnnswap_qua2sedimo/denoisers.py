"""The upstream, and the five denoisers whose graphs it can build."""

from dataclasses import dataclass

from gnnswap import Upstream

UPSTREAM = Upstream(
    "https://github.com/Ascend-Research/AutoBuild", "8c1998eed9c7565c4cdb4e07a79608583ab5496f"
)

PROXY_CONFIGS = 300
METHODS = ("mse", "kmeans", "kmeans_all")
BITS = (4, 3)
SETTINGS = tuple(f"{method}-{bits}" for method in METHODS for bits in BITS)
"""The ways to quantise one weight layer."""
UNQUANTISED = "combine-16"
"""The upstream's name for a node with no setting: a sum, a product or a norm."""
SETTING_FEATURES = ("method", "bits", "size ratio", "quantisation error")
"""The first columns of a node's features. The others say where the node is and never vary."""


@dataclass(frozen=True)
class Denoiser:
    family: str
    """Of its data sets; also the suffix of the upstream's `sdm.graph_*` and `sdm.modules_*`."""
    flag: str
    """The upstream's `-families`."""
    architectures: tuple[str, ...]
    """What the entries of its caches call it."""
    hops: tuple[int, ...] = (0, 1, 2, 3, 4)
    """Those that the fold scripts put under the rank loss."""


DENOISERS = (
    Denoiser("pixart", "alpha", ("alpha", "sigma")),
    Denoiser("hunyuan", "hunyuan", ("hunyuan",)),
    Denoiser("sdxl", "sdxl", ("SDXL",), (0, 1, 2, 3)),
    Denoiser("sdv15", "sdv15", ("SDv1.5",), (0, 1, 2, 3)),
    Denoiser("dit", "dit", ("DiT",), (0, 1, 4)),
)


def setting_codes(setting: str) -> tuple[int, int]:
    """The upstream's codes for a setting's method and bits, which are a node's first two features."""
    if setting == UNQUANTISED:
        return 0, 0
    method, bits = divmod(SETTINGS.index(setting), len(BITS))
    return 1 + method, 1 + bits


def denoiser_of(family: str) -> Denoiser:
    return next(denoiser for denoiser in DENOISERS if denoiser.family == family)
