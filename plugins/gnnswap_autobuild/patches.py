"""Patches of AutoBuild. Qua2SeDiMo, a later commit of the same repository, shares the first two."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest import mock

from torch import Tensor

from gnnswap import State, stand_in
from gnnswap_autobuild.dag_embedding import DagEmbedding
from gnnswap_autobuild.soft_rank import soft_rank

_ROUNDING = 1e-6


def install_soft_rank() -> None:
    """Make `import torchsort` give `soft_rank`, even where the real one is installed, so results agree."""
    sys.modules.pop("torchsort", None)
    stand_in("torchsort")
    vars(sys.modules["torchsort"])["soft_rank"] = soft_rank


@contextmanager
def skip_undefined_correlations() -> Iterator[Counter[str]]:
    """A batch of one graph, or of equal labels or norms, makes the rank loss 0/0 and every weight NaN."""
    from ge_utils import diff_srcc

    correlate, counts = diff_srcc.t_corrcoef, Counter(undefined_correlations=0)

    def guarded(labels: Tensor, ranks: Tensor) -> Tensor | float:
        labelled, ranked = labels.numpy(force=True), ranks.numpy(force=True)
        if labelled.min() == labelled.max() or ranked.min() >= (1 - _ROUNDING) * ranked.max():
            counts["undefined_correlations"] += 1
            return 0.0
        return correlate(labels, ranks)

    with mock.patch.object(diff_srcc, "t_corrcoef", guarded):
        yield counts


def embed_any_dag(state: State) -> AbstractContextManager[Any]:
    """The upstream has a node embedding only for OFA blocks and ONNX operations."""
    from ge_utils import model as upstream

    sizes = (len(state["vocabulary"]), state["depths"], len(state["lowest"]))
    return mock.patch.object(upstream, "_make_custom_node_embed_layer", lambda family: DagEmbedding(*sizes))
