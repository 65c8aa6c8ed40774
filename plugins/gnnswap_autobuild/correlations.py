"""A guard for the rank loss that AutoBuild and Qua2SeDiMo share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from torch import Tensor

_ROUNDING = 1e-6


@contextmanager
def skip_undefined_correlations() -> Iterator[Counter[str]]:
    """A batch of one graph, or of equal labels or norms, makes the rank loss 0/0 and every weight NaN."""
    from ge_utils import diff_srcc

    correlate, counts = diff_srcc.t_corrcoef, Counter(undefined_correlations=0)

    def guarded(labels: Tensor, ranks: Tensor) -> Tensor | float:
        if labels.min() == labels.max() or ranks.min() >= (1 - _ROUNDING) * ranks.max():
            counts["undefined_correlations"] += 1
            return 0.0
        return correlate(labels, ranks)

    with mock.patch.object(diff_srcc, "t_corrcoef", guarded):
        yield counts
