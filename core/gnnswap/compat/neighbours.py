"""The common parts of `torch_cluster` in plain torch: searches for near points, and random walks."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.compat.repairs import lacking
from gnnswap.errors import GnnswapError

_CHUNK = 2048


def _distances(
    x: Tensor, y: Tensor, batch_x: Any, batch_y: Any, cosine: bool = False
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Positions in `y`, positions in `x` of the same example, and the distances between those."""
    x, y = (points.detach().reshape(len(points), -1) for points in (x, y))
    batch_x, batch_y = (
        p.new_zeros(len(p), dtype=torch.long) if b is None else b for p, b in ((x, batch_x), (y, batch_y))
    )
    if cosine:
        x, y = nn.functional.normalize(x), nn.functional.normalize(y)
    for example in batch_y.unique():
        columns = (batch_x == example).nonzero()[:, 0]
        for rows in (batch_y == example).nonzero()[:, 0].split(_CHUNK):
            yield rows, columns, torch.cdist(y[rows], x[columns], compute_mode="donot_use_mm_for_euclid_dist")


def _joined(pairs: list[Tensor], like: Tensor) -> Tensor:
    return torch.cat(pairs, 1) if pairs else like.new_zeros(2, 0, dtype=torch.long)


def knn(
    x: Tensor,
    y: Tensor,
    k: int,
    batch_x: Any = None,
    batch_y: Any = None,
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: Any = None,
) -> Tensor:
    pairs = []
    for rows, columns, distances in _distances(x, y, batch_x, batch_y, cosine):
        nearest = distances.argsort(dim=1, stable=True)[:, :k]
        pairs.append(torch.stack([rows.repeat_interleave(nearest.size(1)), columns[nearest].flatten()]))
    return _joined(pairs, x)


def radius(
    x: Tensor,
    y: Tensor,
    r: float,
    batch_x: Any = None,
    batch_y: Any = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    batch_size: Any = None,
) -> Tensor:
    """Where there are too many neighbours, the first by position are kept, as on a GPU."""
    pairs = []
    for rows, columns, distances in _distances(x, y, batch_x, batch_y):
        near = distances < r
        row, column = (near & (near.cumsum(1) <= max_num_neighbors)).nonzero().T
        pairs.append(torch.stack([rows[row], columns[column]]))
    return _joined(pairs, x)


def _as_graph(pairs: Tensor, loop: bool, flow: str) -> Tensor:
    edges = pairs.flip(0) if flow == "source_to_target" else pairs
    return edges if loop else edges[:, edges[0] != edges[1]]


def knn_graph(
    x: Tensor,
    k: int,
    batch: Any = None,
    loop: bool = False,
    flow: str = "source_to_target",
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: Any = None,
) -> Tensor:
    return _as_graph(knn(x, x, k + (not loop), batch, batch, cosine), loop, flow)


def radius_graph(
    x: Tensor,
    r: float,
    batch: Any = None,
    loop: bool = False,
    max_num_neighbors: int = 32,
    flow: str = "source_to_target",
    num_workers: int = 1,
    batch_size: Any = None,
) -> Tensor:
    return _as_graph(radius(x, x, r, batch, batch, max_num_neighbors + (not loop)), loop, flow)


def nearest(x: Tensor, y: Tensor, batch_x: Any = None, batch_y: Any = None) -> Tensor:
    return knn(y, x, 1, batch_y, batch_x)[1]


def fps(
    x: Tensor, batch: Any = None, ratio: float | None = 0.5, random_start: bool = True, batch_size: Any = None
) -> Tensor:
    points = x.detach().reshape(len(x), -1)
    batch = points.new_zeros(len(x), dtype=torch.long) if batch is None else batch
    chosen = []
    for rows in ((batch == example).nonzero()[:, 0] for example in batch.unique()):
        at = int(torch.randint(len(rows), ())) if random_start else 0
        gaps = torch.full_like(points[rows, 0], math.inf)
        for _ in range(math.ceil(len(rows) * float(ratio or 0.5))):
            chosen.append(rows[at])
            gaps = gaps.minimum((points[rows] - points[rows[at]]).square().sum(1))
            at = int(gaps.argmax())
    return torch.stack(chosen)


def random_walk(
    row: Tensor,
    col: Tensor,
    start: Tensor,
    walk_length: int,
    p: float = 1,
    q: float = 1,
    coalesced: bool = True,
    num_nodes: int | None = None,
) -> Tensor:
    """A walk stays at a node that has no edge out."""
    if (p, q) != (1, 1):
        raise GnnswapError("gnnswap's torch_cluster has only unbiased random walks. Install the real one.")
    degrees = torch.bincount(row, minlength=num_nodes or int(torch.cat([row, col, start]).max()) + 1)
    first, targets, walk = degrees.cumsum(0) - degrees, col[row.argsort(stable=True)], [start]
    for _ in range(walk_length):
        here = walk[-1]
        edge = first[here] + (torch.rand(len(here), device=here.device) * degrees[here]).long()
        walk.append(torch.where(degrees[here] > 0, targets[edge.clamp(max=len(targets) - 1)], here))
    return torch.stack(walk, 1)


SEARCHES = {each.__name__: each for each in (knn, knn_graph, radius, radius_graph, nearest, fps)}


def members() -> dict[str, Any]:
    return {
        **SEARCHES,
        "random_walk": random_walk,
        "__version__": "1.6.3",
        "__getattr__": lacking("torch_cluster"),
    }
