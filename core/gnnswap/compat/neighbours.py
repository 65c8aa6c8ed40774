"""The common parts of `torch_cluster` in plain torch: searches for near points, matchings, random walks."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.compat.repairs import lacking
from gnnswap.errors import GnnswapError

_CHUNK = 2048


def _batch(points: Tensor, batch: Tensor | None) -> Tensor:
    if batch is not None and len(batch) != len(points):
        raise ValueError(f"There are {len(points)} points, but the batch vector has {len(batch)} entries.")
    return points.new_zeros(len(points), dtype=torch.long) if batch is None else batch


def _distances(
    x: Tensor, y: Tensor, batch_x: Any, batch_y: Any, cosine: bool = False
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Positions in `y`, positions in `x` of the same example, and the distances between those."""
    if not len(x) or not len(y):
        return
    x, y = (points.detach().reshape(len(points), -1) for points in (x, y))
    if (batch_x is None) != (batch_y is None) and (batch_x if batch_y is None else batch_y).any():
        raise ValueError("A search in several examples needs both batch_x and batch_y.")
    batch_x, batch_y = _batch(x, batch_x), _batch(y, batch_y)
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
    if flow not in ("source_to_target", "target_to_source"):
        raise ValueError(f"There is no flow {flow!r}.")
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
    points, found = knn(y, x, 1, batch_y, batch_x)
    if len(points) != len(x):
        raise ValueError("An example has points in x and none in y.")
    return found[points.argsort()]


def fps(
    src: Tensor, batch: Any = None, ratio: Any = None, random_start: bool = True, batch_size: Any = None
) -> Tensor:
    """`ratio` is one number, or a tensor with one for each example."""
    points, batch = src.detach().reshape(len(src), -1), _batch(src, batch)
    share = torch.as_tensor(0.5 if ratio is None else ratio, device=src.device)
    counts = (batch.bincount().float() * share).ceil()  # in single precision, where 100 * 0.07 is 7
    chosen = []
    for example in batch.unique():
        rows = (batch == example).nonzero()[:, 0]
        own, at = points[rows], int(torch.randint(len(rows), ())) if random_start else 0
        gaps = torch.full_like(own[:, 0], math.inf)
        for _ in range(int(counts[example])):
            chosen.append(rows[at])
            gaps = gaps.minimum((own - own[at]).square().sum(1))
            at = int(gaps.argmax())
    return torch.stack(chosen)


def graclus_cluster(row: Tensor, col: Tensor, weight: Any = None, num_nodes: int | None = None) -> Tensor:
    """Nodes, in random order, pair with their heaviest free neighbour. The lower one names the pair."""
    count = int(torch.cat([row, col]).max()) + 1 if num_nodes is None else num_nodes
    weights = torch.rand(len(row)) if weight is None else weight
    around: list[list[tuple[float, int]]] = [[] for _ in range(count)]
    for source, target, heaviness in zip(row.tolist(), col.tolist(), weights.tolist(), strict=True):
        if source != target and heaviness >= 0:
            around[source].append((heaviness, target))
    cluster: dict[int, int] = {}
    for node in torch.randperm(count).tolist():
        if node not in cluster:
            _, partner = max((edge for edge in around[node] if edge[1] not in cluster), default=(0, node))
            cluster[node] = cluster[partner] = min(node, partner)
    return row.new_tensor([cluster[node] for node in range(count)])


def _pyg_fps(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return fps(x, *args, **kwargs)


def _pyg_graclus(edge_index: Tensor, weight: Any = None, num_nodes: int | None = None) -> Tensor:
    return graclus_cluster(edge_index[0], edge_index[1], weight, num_nodes)


def random_walk(
    row: Tensor,
    col: Tensor,
    start: Tensor,
    walk_length: int,
    p: float = 1,
    q: float = 1,
    coalesced: bool = True,
    num_nodes: int | None = None,
    return_edge_indices: bool = False,
) -> Tensor:
    """A walk stays at a node that has no edge out."""
    if (p, q) != (1, 1) or return_edge_indices:
        raise GnnswapError(
            "gnnswap's torch_cluster gives only the nodes of unbiased walks. Install the real one."
        )
    if not len(row):
        return start[:, None].repeat(1, walk_length + 1)
    degrees = torch.bincount(row, minlength=num_nodes or int(torch.cat([row, col, start]).max()) + 1)
    first, targets, walk = degrees.cumsum(0) - degrees, col[row.argsort(stable=True)], [start]
    for _ in range(walk_length):
        here = walk[-1]
        edge = first[here] + (torch.rand(len(here), device=here.device) * degrees[here]).long()
        walk.append(torch.where(degrees[here] > 0, targets[edge.clamp(max=len(targets) - 1)], here))
    return torch.stack(walk, 1)


_SHARED = {each.__name__: each for each in (knn, knn_graph, radius, radius_graph, nearest)}
SEARCHES = {**_SHARED, "fps": _pyg_fps, "graclus": _pyg_graclus}
"""With the names and arguments that they have in `torch_geometric.nn`."""


def members() -> dict[str, Any]:
    return {
        **_SHARED,
        **{each.__name__: each for each in (fps, graclus_cluster, random_walk)},
        "__version__": "1.6.3",
        "__getattr__": lacking("torch_cluster"),
    }
