"""The groups of layers that the upstream optimises together, such as one block's self-attention."""

import importlib
import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from gnnswap_qua2sedimo.skeleton import Skeleton


@dataclass(frozen=True)
class Module:
    name: str
    layers: tuple[int, ...]
    """Its weight nodes."""
    sink: int
    hop: int
    """Its score is the norm of the sink's embedding after this many layers."""


class _Forgetful(dict[str, Any]):
    """Stands for the table of every layer's settings, which the upstream edits and expects to end empty."""

    def __setitem__(self, key: str, value: Any) -> None:
        pass

    def __delitem__(self, key: str) -> None:
        pass


def upstream_modules(family: str, skeleton: Skeleton) -> list[Module]:
    """Its own listing, stopped short of building a networkx graph for each variant."""
    listing = importlib.import_module(f"sdm.modules_{family}")
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(listing, "get_all_node_variants", return_value=_Forgetful()),
        mock.patch.object(listing, "_generate_variant_digraphs", lambda _, names, edges, hop: (names, hop)),
    ):
        (empty := Path(folder, "settings.pkl")).write_bytes(pickle.dumps({}))
        listed = getattr(listing, f"iterate_{family}")(empty)
    position, keys = {name: node for node, name in enumerate(skeleton.names)}, set(skeleton.keys)
    return [
        Module(place, layers, position[names[-1]], hop)
        for place, (names, hop) in listed.items()
        # It also lists Hunyuan's last block, which is not in its graph.
        if (layers := tuple(position[name] for name in names if name in keys))
    ]
