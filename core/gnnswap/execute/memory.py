"""How much memory a run needs, which limits how many go at once."""

from gnnswap.plan.spec import RunSpec

_TRAINING_COPIES = 9
"""Measured with `pyg` on `nnmeter`: from 520 to 15,600 training graphs, a worker's own memory grew by 8.7
times their staged size. They are copied, and expanded to a one-hot row for each node."""


def needed_mb(spec: RunSpec) -> int:
    """The plugin's own figure, one copy of the data set, and several of its training graphs."""
    if spec.staged_data is None:
        return spec.memory_mb
    size = spec.recipe.get("train_size", 1.0)
    share = size / max(spec.data.graphs or 1, size) if isinstance(size, int) else size
    return spec.memory_mb + int(spec.staged_data.stat().st_size / 2**20 * (1 + _TRAINING_COPIES * share))
