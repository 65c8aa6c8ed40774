"""3,000 OFA networks with measured latencies: the size of AutoBuild's own cache."""

import dataclasses

import gnnswap
from gnnswap.data.catalog import BUNDLED


@gnnswap.hookimpl
def register_datasets() -> list[gnnswap.DatasetInfo]:
    whole = next(info for info in BUNDLED if info.name == "ofa-mbv3-latency")

    def load(targets: tuple[str, ...], settings: gnnswap.Settings) -> gnnswap.Dataset:
        return whole.load(targets, settings).subset(range(3000))

    return [dataclasses.replace(whole, name="ofa-3000", load=load, graphs=3000)]
