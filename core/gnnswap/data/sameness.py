"""Which graphs stand for the same thing, and the blocks that keep such graphs together."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from gnnswap.data import nb101_files
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import fingerprints
from gnnswap.data.user.molecules import inchi_key
from gnnswap.errors import InputError
from gnnswap.text import listed

BLOCKS = 20
_GROUP_COLUMNS = ("group", "family", "kernel")
"""Only `group` decides the split. The others are how bundled data sets sort their graphs."""
_MOST_NAMED = 5


def identities(dataset: Dataset, family: str) -> np.ndarray:
    """A number for each graph, equal for graphs that are encoded alike or that are the same thing.

    The same thing is an isomorphic NAS-Bench-201 cell, a NAS-Bench-101 cell that is equal once pruned, or a
    molecule with the same InChI. Conditions tell its rows apart only if none could be held out otherwise.
    """
    same = graph_identities(dataset.without_conditions(), family)
    if not dataset.conditions or can_hold_out(dataset, same):
        return same
    rows = np.unique(np.column_stack([same, dataset.condition_matrix()]), axis=0, return_inverse=True)[1]
    return joined(rows.ravel(), rows.ravel())


def can_hold_out(dataset: Dataset, same: np.ndarray) -> bool:
    """Whether a test set is left if the groups, and the graphs with equal `same`, are kept together."""
    sizes = np.bincount(joined(same, dataset.columns.get("group", same)))
    return len(dataset) - int(sizes.max()) >= 2


def graph_identities(dataset: Dataset, family: str) -> np.ndarray:
    """`identities` for graphs with no conditions."""
    encoded = fingerprints(dataset)
    if family == "nb201" and (dataset.node_counts == 8).all():
        cells = np.array(dataset.vocabulary)[dataset.codes].reshape(-1, 8)[:, 1:7]
        return joined(encoded, np.array([_network_of(*operations) for operations in cells.tolist()]))
    if family == "molecules" and "smiles" in dataset.columns:
        return joined(encoded, np.array([inchi_key(text) for text in dataset.columns["smiles"]]))
    if family != "nb101" and {"input", "output"} <= set(dataset.vocabulary) <= set(nb101_files.VOCABULARY):
        return joined(encoded, fingerprints(_pruned(dataset)))
    return joined(encoded, encoded)


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Classes of the rows that are linked by an equal value in either array, numbered as they appear."""
    count = len(first)
    left, right = (np.unique(values, return_inverse=True)[1] for values in (first, second))
    # The values are the two sides of a bipartite graph, in which each row is an edge.
    links = coo_array((np.ones(count), (left, count + right)), shape=(2 * count, 2 * count))
    components = connected_components(links, directed=False)[1][left]
    _, earliest, classes = np.unique(components, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(earliest))[classes]


def keep_together(dataset: Dataset, same: np.ndarray) -> Dataset:
    """The data set with a `group` column that also holds together the graphs with equal `same`."""
    if len(np.unique(same)) == len(dataset) and "group" not in dataset.columns:
        return dataset
    names = dataset.columns.get("group", dataset.ids)
    _, first, group = np.unique(joined(same, names), return_index=True, return_inverse=True)
    if len(first) == 1:
        raise InputError(
            f"{dataset.place.rpartition(',')[0]}: all the graphs are duplicates or in one group, so none "
            "could be held out. Add other graphs."
        )
    merged = names[first[group]]
    notes = _merging_notes(names, merged) if "group" in dataset.columns else ()
    return replace(dataset, columns={**dataset.columns, "group": merged}, notes=(*dataset.notes, *notes))


def _merging_notes(names: np.ndarray, merged: np.ndarray) -> tuple[str, ...]:
    """Without this, a score by group would pass for that of the one group whose name it bears."""
    moved = names != merged
    joins = [f"{a} joins {b}" for a, b in dict(zip(names[moved], merged[moved], strict=True)).items()]
    if len(joins) > _MOST_NAMED:
        joins[_MOST_NAMED:] = [f"{len(joins) - _MOST_NAMED:,} more"]
    return (f"Groups that share a graph count as one: {listed(joins)}.",) if joins else ()


def named_groups(dataset: Dataset, same: np.ndarray) -> np.ndarray | None:
    """Each graph's group. None if there is only one, or if the groups only keep duplicates together."""
    names = next((dataset.columns[name] for name in _GROUP_COLUMNS if name in dataset.columns), None)
    if names is None:
        return None
    _, first, group = np.unique(names, return_index=True, return_inverse=True)
    return None if len(first) == 1 or (same == same[first[group]]).all() else names.astype(str)


def assign_blocks(dataset: Dataset, same: np.ndarray) -> np.ndarray:
    """Each graph's block, for the jackknife. A group, and a set of equal graphs, stays in one block."""
    units = joined(same, dataset.columns.get("group", same))
    sizes = np.bincount(units)
    # Dealt out from the largest, so that blocks are of like size. The shuffle undoes any order in the file.
    order = np.lexsort((np.random.default_rng(0).random(len(sizes)), -sizes))
    return (np.argsort(order) % BLOCKS)[units]


def _network_of(*operations: str) -> str:
    """What a NAS-Bench-201 cell computes, as an expression whose sums are sorted."""
    terms: list[list[str]] = [["x"]]
    used: list[frozenset[int]] = [frozenset()]
    edges = iter(enumerate(operations))
    for node in (1, 2, 3):
        live = [
            (at, op, source)
            for source, (at, op) in zip(range(node), edges, strict=False)
            if op != "none" and terms[source]
        ]
        sums = (terms[s] if op == "skip_connect" else [f"{op}({'+'.join(terms[s])})"] for _, op, s in live)
        terms.append(sorted(term for each in sums for term in each))
        used.append(
            frozenset().union(*(used[s] | ({at} if op != "skip_connect" else set()) for at, op, s in live))
        )
    # The count tells one convolution whose output is used twice from two convolutions.
    # A cell with no path to its output is no network, and so is not the twin of any other.
    return f"{len(used[3])} {'+'.join(terms[3])}" if terms[3] else repr(operations)


def _pruned(dataset: Dataset) -> Dataset:
    """Without the nodes that lie on no path from an input to an output, as NAS-Bench-101 removes them."""
    source, target = dataset.edge_index()
    ends = [dataset.codes == dataset.vocabulary.index(name) for name in ("input", "output")]
    live = _reached(ends[0], source, target) & _reached(ends[1], target, source)
    kept = live[source] & live[target]
    live |= ends[0] | ends[1]
    live[dataset.node_ptr[:-1]] |= ~np.logical_or.reduceat(
        live, dataset.node_ptr[:-1]
    )  # no graph is left empty
    nodes_before, edges_before = (np.concatenate([[0], np.cumsum(mask)]) for mask in (live, kept))
    node_ptr, edge_ptr = nodes_before[dataset.node_ptr], edges_before[dataset.edge_ptr]
    edges = nodes_before[np.column_stack([source, target])[kept]]
    return replace(
        dataset,
        node_ptr=node_ptr,
        edge_ptr=edge_ptr,
        edges=edges - np.repeat(node_ptr[:-1], np.diff(edge_ptr))[:, None],
        codes=dataset.codes[live],
        features=dataset.features[live],
        edge_features=dataset.edge_features[kept],
    )


def _reached(starts: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A mask of the nodes that some path from `starts` reaches."""
    root, first = len(starts), np.flatnonzero(starts)
    ends = np.concatenate([source, np.full(len(first), root)]), np.concatenate([target, first])
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(root + 1, root + 1)).tocsr()
    return np.isin(np.arange(root), breadth_first_order(graph, root, return_predecessors=False))
