"""A split network as tensors. No model is ever shown a validation or test link."""

from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gnnswap import Dataset, InputError, Prepared, Run
from gnnswap_linkpred.splits import non_links, split_links

_TYPED = (
    "Node features pass through a linear map before the teacher's layers, so that any layer fits in memory."
)


@dataclass(frozen=True)
class View:
    """Some of the nodes, with the training links."""

    x: Tensor
    """Sparse."""
    types: Tensor
    links: Tensor
    """[links, 2]"""


@dataclass(frozen=True)
class Pairs:
    links: Tensor
    non_links: Tensor


@dataclass(frozen=True)
class LinkTask:
    training: View
    """Only the nodes that training may see. They are numbered first."""
    whole: View
    validation: Pairs
    test: Pairs
    students: list[nn.Module] = field(default_factory=list)
    """The distilled one and the undistilled one, once trained."""


def prepare(run: Run, dataset: Dataset) -> Prepared:
    rng = np.random.default_rng(run.seed)
    links, types = dataset.edges.astype(np.int64), dataset.codes.astype(np.int64)
    split = split_links(links, types, run.recipe["setting"] == "inductive", run.recipe["train_size"], rng)
    if min(map(len, (split.links.train, split.links.validation, split.links.test))) < 2:
        raise InputError(
            "The split leaves under 2 links to train on, validate or score. Change --train-size."
        )
    order = np.argsort(split.part, kind="stable")
    links, types, part = np.argsort(order)[links], types[order], split.part[order]
    training = links[split.links.train]
    x = node_features(sparse.csr_array(dataset.features)[order], types, training)

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(run.device)

    def view(nodes: int) -> View:
        rows = x[:nodes].tocoo()
        matrix = torch.sparse_coo_tensor(
            torch.from_numpy(np.array(rows.coords)), rows.data, rows.shape, check_invariants=True
        )
        return View(matrix.coalesce().to(run.device), tensor(types[:nodes]), tensor(training))

    def pairs(positions: np.ndarray) -> Pairs:
        return Pairs(
            tensor(links[positions]), tensor(non_links(links[positions], 3 * types + part, links, rng))
        )

    task = LinkTask(
        view(int((part == 0).sum())), view(len(types)), pairs(split.links.validation), pairs(split.links.test)
    )
    state = {"features": x.shape[1], "types": int(types.max()) + 1}
    return Prepared(split.links, None, state, task, (_TYPED,) if types.any() else ())


def node_features(own: sparse.csr_array, types: np.ndarray, training: np.ndarray) -> sparse.csr_array:
    """Nodes of the first type keep theirs. Every other node gets the mean over its training links."""
    first, other = training[types[training[:, 1]] > 0].T
    weights = 1 / np.bincount(other, minlength=len(types))[other]
    mean = sparse.csr_array((weights.astype(np.float32), (other, first)), shape=(len(types),) * 2)
    return own + mean @ own
