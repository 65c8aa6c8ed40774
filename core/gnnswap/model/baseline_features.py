"""What the baselines with no GNN are given: a row of numbers for each graph."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnnswap.data import operators
from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import generations
from gnnswap.data.user import molecules

_DEPTHS = 6
_CHUNK_NODES = 100_000
_MOST_COLUMNS = 1000
_MOST_FRAGMENTS, _RAREST_FRAGMENT = 400, 3


@dataclass(frozen=True, eq=False)
class Features:
    """The columns that vary among the training graphs. Of very many, those that most graphs have."""

    family: str
    columns: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    fragments: Sequence[int]
    """The commonest bits of the Morgan fingerprints. Their counts are not standardised, as many are rare."""

    @classmethod
    def fit(cls, training: Dataset, family: str) -> tuple["Features", np.ndarray]:
        """The features, and their values for `training`."""
        table, prints = _table(training, family), _fingerprints(training, family)
        varying = np.flatnonzero((table.max(axis=0) - table.min(axis=0)).toarray())
        used = np.bincount(table.indices, minlength=table.shape[1])[varying]
        columns = np.sort(varying[np.argsort(-used, kind="stable")[:_MOST_COLUMNS]]) if len(varying) else [0]
        values = table[:, columns].toarray()
        common = Counter(bit for each in prints for bit in each).most_common(_MOST_FRAGMENTS)
        fragments = [bit for bit, count in common if count >= _RAREST_FRAGMENT]
        # Sums of equal numbers can differ by rounding, which standardising would blow up.
        sds = np.where(values.std(0) > 1e-12 * np.abs(values).max(0), values.std(0), np.inf)
        features = cls(family, np.asarray(columns), values.mean(0), sds, fragments)
        return features, features._joined(table, prints)

    def of(self, graphs: Dataset) -> np.ndarray:
        return self._joined(_table(graphs, self.family), _fingerprints(graphs, self.family))

    def _joined(self, table: sparse.csr_array, prints: Sequence[Mapping[int, int]]) -> np.ndarray:
        values = (table[:, self.columns].toarray() - self.means) / self.sds
        counts = [[each.get(bit, 0) for bit in self.fragments] for each in prints]
        return np.hstack([values, counts]) if self.fragments else values


def _fingerprints(graphs: Dataset, family: str) -> list[Mapping[int, int]]:
    known = family == molecules.FAMILY and "smiles" in graphs.columns
    return molecules.morgan_counts(graphs.columns["smiles"]) if known else []


def _table(graphs: Dataset, family: str) -> sparse.csr_array:
    chunks = (graphs.subset(rows) for rows in batches(graphs, len(graphs), _CHUNK_NODES))
    return sparse.vstack([_rows(chunk, family) for chunk in chunks], format="csr")


def _rows(graphs: Dataset, family: str) -> sparse.csr_array:
    """Each graph's size, conditions and edge sums, and its nodes pooled plainly, by degree and by depth."""
    conditions, graphs = graphs.condition_matrix(), graphs.without_conditions()
    nodes = np.arange(graphs.node_ptr[-1])
    one_hot = sparse.eye_array(len(graphs.vocabulary) or 1, len(graphs.vocabulary), format="csr")[
        graphs.codes
    ]
    x = sparse.hstack([one_hot, sparse.csr_array(graphs.features, dtype=float)], format="csr")

    def pooled(weights: np.ndarray, values: sparse.csr_array = x) -> sparse.csr_array:
        return sparse.csr_array((weights.astype(float), nodes, graphs.node_ptr)) @ values

    depth = np.minimum(generations(graphs), _DEPTHS - 1)
    degrees = [np.bincount(end, minlength=len(nodes)) for end in graphs.edge_index()]
    sums = [pooled(each) for each in (np.ones(len(nodes)), *degrees, *(depth == at for at in range(_DEPTHS)))]
    edge_totals = np.cumsum(np.pad(graphs.edge_features, ((1, 0), (0, 0))), axis=0, dtype=float)
    sizes = np.column_stack([graphs.node_counts, graphs.edge_counts])
    parts = [sizes, conditions, np.diff(edge_totals[graphs.edge_ptr], axis=0), sums[0] / sizes[:, :1], *sums]
    for work in _work(graphs) if family == operators.FAMILY else ():
        by_operation = np.column_stack(
            [pooled(work, one_hot).toarray(), np.add.reduceat(work, graphs.node_ptr[:-1])]
        )
        parts += [by_operation, np.log1p(by_operation)]
    return sparse.hstack([sparse.csr_array(part, dtype=float) for part in parts], format="csr")


def _work(graphs: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each operation's MACs, and the values that it writes, which set the cost of those with no MACs."""
    names = ("macs", "output_height", "output_width", "output_channels")
    macs, *shape = np.expm1(graphs.features[:, list(map(operators.FEATURES.index, names))].T, dtype=float)
    return macs, np.clip(shape, 1, None).prod(axis=0)
