"""What a user should know about their file before trusting a model of it."""

from collections.abc import Iterator

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.structure import fingerprints
from gnnswap.data.units import Scaling
from gnnswap.text import counted, listed

_MOST_NAMED = 10


def file_notes(info: DatasetInfo, dataset: Dataset) -> Iterator[str]:
    """`dataset` holds the targets that are in use."""
    yield from dataset.notes
    used = set(info.features)
    for name in dataset.targets:
        used |= {term.name for term in equation.terms} if (equation := info.equation(name)) else {name}
    if unused := [name for name in info.columns if name not in used]:
        more = [f"{len(unused) - _MOST_NAMED:,} more"] if len(unused) > _MOST_NAMED else []
        names = listed([*unused[:_MOST_NAMED], *more])
        only = "" if info.features else "The model sees only the graph. "
        yield f"{only}These columns are not used: {names}. To make one an input, add --feature COLUMN."
    _, first, group = np.unique(fingerprints(dataset), return_index=True, return_inverse=True)
    for name, labels in dataset.targets.items():
        scaled = Scaling.choose(labels).standardise(labels)
        gaps = np.abs(scaled - scaled[first[group]])
        if count := len(set(group[gaps > 0.5].tolist())):  # half a standard deviation of all the labels
            pair = first[group[gaps.argmax()]], gaps.argmax()
            unit, lines = dataset.place.rpartition(" ")[2], dataset.columns["line"]
            example = " and ".join(f"{labels[row]:g} in {unit} {lines[row]}" for row in pair)
            missing = " Isotopes are not encoded." if info.family == "molecules" else ""
            equal, inputs = ("inputs", "these inputs") if info.features else ("graphs", "the graph alone")
            yield (
                f"Equal {equal} have far-apart values of {name} in {counted(count, 'case')}, "
                f"such as {example}. No model of {inputs} can tell them apart.{missing}"
            )
