"""JacobiConv (Wang and Zhang, 2022): a linear map, then a polynomial filter for each output channel.

    Z[:, c] = sum over k of  alpha[k, c] * gamma_1 ... gamma_k * P_k(A) (X W + bias)[:, c]

A is the undirected graph's adjacency, with no self-loops, divided on both sides by the root of the degree.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.utils import remove_self_loops, to_undirected

from gnnswap.layers.info import Slot

Product = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Basis:
    """The polynomials P_0 ... P_order."""

    name: str
    order: int
    a: float
    b: float

    def terms(self, times_z: Product, signal: Tensor) -> list[Tensor]:
        """P_k(z) applied to `signal`, where `times_z` multiplies by z."""
        if self.name == "bernstein":
            return self._bernstein(times_z, signal)
        terms = [torch.zeros_like(signal), signal]
        for k in range(1, self.order + 1):
            slope, shift, carry = self._recurrence(k)
            terms.append(slope * times_z(terms[-1]) + shift * terms[-1] - carry * terms[-2])
        return terms[1:]

    def peaks(self) -> Tensor:
        """The largest size of each polynomial on [-1, 1], where the spectrum lies."""
        z = torch.linspace(0, math.pi, 64 * self.order + 1, dtype=torch.float64).cos()
        return torch.stack(self.terms(z.mul, torch.ones_like(z))).abs().amax(dim=1)

    def _recurrence(self, k: int) -> tuple[float, float, float]:
        """P_k = (slope z + shift) P_(k-1) - carry P_(k-2)"""
        if self.name == "monomial":
            return 1, 0, 0
        if self.name == "chebyshev":  # of the second kind, as in the authors' code
            return 2, 0, 1
        a, b = self.a, self.b
        if k == 1:
            return (a + b + 2) / 2, (a - b) / 2, 0
        s, common = 2 * k + a + b, k * (k + a + b)
        return (
            s * (s - 1) / (2 * common),
            (s - 1) * (a * a - b * b) / (2 * common * (s - 2)),
            (k + a - 1) * (k + b - 1) * s / (common * (s - 2)),
        )

    def _bernstein(self, times_z: Product, signal: Tensor) -> list[Tensor]:
        """De Casteljau's scheme: each term hands (1 + z) / 2 of itself down, and the rest to the next."""
        terms = [signal]
        for _ in range(self.order):
            kept = [(term + times_z(term)) / 2 for term in terms]
            passed = [term - part for term, part in zip(terms, kept, strict=True)]
            terms = [kept[0], *map(torch.add, kept[1:], passed), passed[-1]]
        return terms


class Filter(nn.Module):
    """`[N, channels], [2, E] -> [N, channels]`. With `channels=1`, any number of columns share one filter."""

    def __init__(self, basis: Basis, channels: int, gamma: float, pcd: bool, start: str) -> None:
        super().__init__()
        self.basis, self.gamma, self.stable = basis, gamma, start == "stable"
        self.alpha = nn.Parameter(torch.empty(basis.order + 1, channels))
        bernstein = basis.name == "bernstein"
        self.eta = None if bernstein else nn.Parameter(torch.empty(basis.order), requires_grad=pcd)
        # In units of its peak, a step in alpha moves the gain by no more than the step, at any order.
        peaks = basis.peaks() if self.stable and not bernstein else torch.ones(basis.order + 1)
        self.peaks = nn.Buffer(peaks.float(), persistent=False)
        self.reset_parameters()

    @torch.no_grad()
    def reset_parameters(self) -> None:
        """A stable start has a gain from 1/3 to 1 at every frequency, and yet passes messages."""
        k = torch.arange(self.basis.order + 1)[:, None]
        if not self.stable:
            self.alpha.fill_(1)
        elif self.eta is None:
            self.alpha.copy_(1 - 2 / 3 * k / self.basis.order)
        else:
            self.alpha.copy_(torch.where(k == 0, 2 / 3, 0.5**k / 3))
        if self.eta is not None:
            self.eta.fill_(min(1 / self.gamma, 1))

    def scales(self) -> Tensor:
        """What multiplies each term besides alpha. The coefficient decomposition is here."""
        if self.eta is None:
            return 1 / self.peaks
        gammas = self.gamma * self.eta.tanh()
        return torch.cat([gammas.new_ones(1), gammas.cumprod(0)]) / self.peaks

    def terms(self, x: Tensor, edge_index: Tensor) -> list[Tensor]:
        # A DAG's own adjacency has only zero eigenvalues, which leaves the basis with no meaning or bound.
        source, target = to_undirected(remove_self_loops(edge_index)[0], num_nodes=len(x))
        norm = torch.bincount(target, minlength=len(x)).clamp(min=1).to(x).rsqrt()[:, None]

        def times_adjacency(signal: Tensor) -> Tensor:
            return norm * torch.zeros_like(signal).index_add(
                0, target, (norm * signal).index_select(0, source)
            )

        return self.basis.terms(times_adjacency, x)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        coefficients = self.alpha * self.scales()[:, None]
        return (torch.stack(self.terms(x, edge_index)) * coefficients[:, None]).sum(dim=0)


class Jacobi(nn.Module):
    def __init__(
        self,
        slot: Slot,
        *,
        basis: str,
        k: int,
        a: float,
        b: float,
        gamma: float,
        pcd: bool,
        per_channel: bool,
        start: str,
        dropout: float,
    ) -> None:
        super().__init__()
        self.linear = nn.Linear(slot.in_width, slot.out_width)
        self.dropout = nn.Dropout(dropout)
        self.filter = Filter(Basis(basis, k, a, b), slot.out_width if per_channel else 1, gamma, pcd, start)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """As GCNConv starts. With torch's own start, a stack's input would fade behind its biases."""
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)
        self.filter.reset_parameters()

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        return self.filter(self.dropout(self.linear(x)), edge_index)
