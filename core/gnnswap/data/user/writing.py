"""A data set as JSON Lines, to edit or to extend."""

import json
import os
from pathlib import Path
from typing import Any

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.errors import InputError
from gnnswap.output import whole_file

_SPLIT_COLUMNS = ("split", "group")


def write_jsonl(dataset: Dataset, path: str | os.PathLike[str]) -> None:
    """Write the graphs with their ids, targets, split and groups, as `--dataset` and `predict` read them."""
    columns = {name: dataset.columns[name] for name in _SPLIT_COLUMNS if name in dataset.columns}
    for name in dataset.targets:
        if name.lower() in ("id", "nodes", "edges", "node_features", "edge_features", *_SPLIT_COLUMNS):
            raise InputError(f"A target cannot be written as {name!r}: the format uses that key. Rename it.")
    values = {name: column.tolist() for name, column in {**dataset.targets, **columns}.items()}
    with whole_file(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        for index, graph in enumerate(dataset):
            record = {**_record(graph), **{name: column[index] for name, column in values.items()}}
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _record(graph: Graph) -> dict[str, Any]:
    features = graph.features.tolist()
    record = {"id": graph.id, "nodes": list(graph.labels) or features, "edges": graph.edges.tolist()}
    if graph.labels and graph.features.size:
        record["node_features"] = features
    if graph.edge_features.size:
        record["edge_features"] = graph.edge_features.tolist()
    return record
