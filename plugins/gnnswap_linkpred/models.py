"""Teachers and students: each maps a view of the network to an embedding for every node."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, SAGEConv

from gnnswap_linkpred.task import View

_LARGEST_LOG_SD = 10


def make_conv(in_width: int, out_width: int, typed: bool) -> nn.Module:
    """The seam."""
    return SAGEConv(in_width, out_width) if typed else GCNConv(in_width, out_width)


class Teacher(nn.Module):
    def sample(self, view: View) -> tuple[Tensor, Tensor | float]:
        """Embeddings to train on, and what to add to their link loss."""
        return self(view), 0.0


class VariationalTeacher(Teacher):
    """A variational graph auto-encoder. One layer gives the mean and the log sd side by side."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.conv = make_conv(features, 2 * width, False)

    def forward(self, view: View) -> Tensor:
        return self._moments(view)[0]

    def sample(self, view: View) -> tuple[Tensor, Tensor | float]:
        mean, log_sd = self._moments(view)
        log_sd = log_sd.clamp(max=_LARGEST_LOG_SD)
        divergence = (mean**2 + (2 * log_sd).exp() - 2 * log_sd - 1).sum(1).mean() / 2
        return mean + torch.randn_like(mean) * log_sd.exp(), divergence / len(mean)

    def _moments(self, view: View) -> tuple[Tensor, ...]:
        return self.conv(view.x.to_dense(), torch.cat([view.links, view.links.flip(1)]).T).chunk(2, dim=1)


class TypedTeacher(Teacher):
    """A layer for each type of edge, averaged over the types that reach a node.

    Every link joins a node of the first type to one of another, and is an edge in each direction.
    """

    def __init__(self, features: int, width: int, types: int) -> None:
        super().__init__()
        self.project = _SparseLinear(features, width)
        self.relations = [pair for other in range(1, types) for pair in ((0, other), (other, 0))]
        self.convs = nn.ModuleList(make_conv(width, width, True) for _ in self.relations)

    def forward(self, view: View) -> Tensor:
        x, edges = self.project(view.x), torch.cat([view.links, view.links.flip(1)])
        total, count = torch.zeros_like(x), x.new_zeros(len(x), 1)
        for (source, target), conv in zip(self.relations, self.convs, strict=True):
            chosen = (view.types[edges[:, 0]] == source) & (view.types[edges[:, 1]] == target)
            reached = (view.types == target)[:, None]
            total, count = total + conv(x, edges[chosen].T) * reached, count + reached
        return total / count


class Student(nn.Module):
    """It reads features only, with a network of its own for each type of node."""

    def __init__(self, features: int, width: int, types: int, inductive: bool) -> None:
        super().__init__()
        self.first = nn.ModuleList(_SparseLinear(features, width) for _ in range(types))
        self.rest = nn.ModuleList(_after_first_layer(width, types > 1, inductive) for _ in range(types))

    def forward(self, view: View) -> Tensor:
        parts = []
        for kind, (first, rest) in enumerate(zip(self.first, self.rest, strict=True)):
            parts.append(rest(first(view.x)[view.types == kind]))
        return torch.cat(parts)[view.types.argsort(stable=True).argsort()]


def _after_first_layer(width: int, typed: bool, inductive: bool) -> nn.Module:
    if typed:
        return nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, width), nn.BatchNorm1d(width))
    return nn.RReLU() if inductive else nn.Linear(width, width)


class _SparseLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return torch.sparse.mm(input, self.weight.T.contiguous()) + self.bias
