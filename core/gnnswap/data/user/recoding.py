"""Graphs under another list of node labels."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from gnnswap.data.graphs import Dataset


def recode(graphs: Dataset, vocabulary: Sequence[str]) -> Dataset:
    """The same graphs. `vocabulary` must hold all of their labels."""
    if not graphs.vocabulary:
        return graphs
    code_of = {label: code for code, label in enumerate(vocabulary)}
    codes = np.array([code_of[label] for label in graphs.vocabulary], np.int32)[graphs.codes]
    return dataclasses.replace(graphs, vocabulary=tuple(vocabulary), codes=codes)
