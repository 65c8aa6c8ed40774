"""Feature rows as integers, for a model that looks its inputs up in embedding tables."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from gnnswap.errors import Incompatible


def distinct_rows(rows: Tensor, sizes: Sequence[int], what: str) -> Tensor:
    """The kinds of row among the training graphs. `sizes` are those of the model's tables."""
    known = rows.unique(dim=0) if len(rows) else rows.new_zeros(1, rows.size(1))
    if len(known) > math.prod(sizes):
        raise Incompatible(
            f"The data has {len(known):,} different {what}, and the model's tables tell only "
            f"{math.prod(sizes):,} apart. Enlarge them, or give the model a linear input layer."
        )
    return known


def as_categories(rows: Tensor, known: Tensor, sizes: Sequence[int]) -> Tensor:
    """`[rows, len(sizes)]` integers that differ between the known rows. Another row counts as the nearest."""
    kinds, inverse = rows.unique(dim=0, return_inverse=True) if len(rows) else (rows, rows.long()[:, 0])
    nearest = torch.cdist(kinds, known.to(rows), compute_mode="donot_use_mm_for_euclid_dist").argmin(1)[
        inverse
    ]
    return torch.stack([nearest // math.prod(sizes[:place]) % size for place, size in enumerate(sizes)], 1)
