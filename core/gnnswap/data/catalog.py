"""The bundled data sets: the `DATASETS` of every module in `sets`."""

import importlib
import pkgutil

from gnnswap.data import sets
from gnnswap.data.info import DatasetInfo

BUNDLED: tuple[DatasetInfo, ...] = tuple(
    info
    for module in pkgutil.iter_modules(sets.__path__)
    for info in importlib.import_module(f"{sets.__name__}.{module.name}").DATASETS
)
