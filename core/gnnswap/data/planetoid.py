"""Cora (McCallum et al., 2000), from the raw files of Planetoid (Yang et al., 2016)."""

from collections import defaultdict
from typing import Any

import numpy as np

from gnnswap.data.files import obtain
from gnnswap.data.pickles import read_pickle
from gnnswap.data.targets import DataFile
from gnnswap.settings import Settings

_URL = "https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
# `x` and `y` only repeat the first rows of `allx` and `ally`.
_SHA256 = {
    "allx": "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
    "ally": "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
    "tx": "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
    "ty": "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
    "graph": "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
    "test.index": "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
}
CORA_FILES = tuple(
    DataFile(f"cora/ind.cora.{part}", f"{_URL}/ind.cora.{part}", sha256) for part, sha256 in _SHA256.items()
)


def read_cora(settings: Settings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Word indicators [n, d], edges [E, 2] and classes [n]. Each citation stands once in each direction."""
    from scipy.sparse import csr_matrix  # slow to import, and plugins name CORA_FILES as they load

    paths = {part: obtain(file, settings) for part, file in zip(_SHA256, CORA_FILES, strict=True)}
    stand_ins = {
        "scipy.sparse.csr.csr_matrix": csr_matrix,
        "collections.defaultdict": defaultdict,
        "__builtin__.list": list,
    }

    def read(part: str) -> Any:
        return read_pickle(paths[part], stand_ins)

    features = np.vstack([read("allx").toarray(), read("tx").toarray()], dtype=np.float32)
    classes = np.vstack([read("ally"), read("ty")]).argmax(axis=1)
    # The test rows come last, shuffled; the index file gives the node of each.
    test_nodes = np.loadtxt(paths["test.index"], np.int64)
    order = np.argsort(np.concatenate([np.arange(len(classes) - len(test_nodes)), test_nodes]))
    edges = [(node, other) for node, others in read("graph").items() for other in others]
    return features[order], np.unique(edges, axis=0), classes[order]
