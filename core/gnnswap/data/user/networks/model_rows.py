"""The rows that name an ONNX model: those of a table, or the files of a folder."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from gnnswap.data.graphs import Graph
from gnnswap.data.user.faults import Fault, attempt
from gnnswap.data.user.graph_columns import spelt_row
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.rows import FileRows, GraphRow, shown
from gnnswap.errors import InputError


def listed_models(path: Path) -> FileRows:
    """One model, or those at any depth of a folder. The id is the path in the folder, less its suffix."""
    found = (each.relative_to(path) for each in path.rglob("*.[oO][nN][nN][xX]") if not each.is_dir())
    visible = (each for each in found if not any(part.startswith(".") for part in each.parts))
    names = sorted(each.as_posix() for each in visible) if path.is_dir() else [path.name]
    if not names:
        raise InputError(f"{path} is a folder with no .onnx file in it. Name a file of graphs.")
    cells = ({"id": name.rpartition(".")[0], "onnx": name} for name in names)
    return FileRows(f"{path}, model", (spelt_row(line, row, "onnx") for line, row in enumerate(cells, 1)))


def with_networks(file: FileRows, folder: Path, shapes: GivenShapes) -> FileRows:
    """`file`, with a graph in each row that names a model. Paths are taken from `folder`."""
    return dataclasses.replace(file, rows=_rows(file, folder, shapes))


def _rows(file: FileRows, folder: Path, shapes: GivenShapes) -> Iterator[GraphRow | Fault]:
    read: dict[str, Graph | Fault] = {}
    for row in file.rows:
        if isinstance(row, Fault) or row.spelt_as != "onnx":
            yield row
            continue
        from gnnswap.data.user.networks.nodes import read_network  # onnx is slow to import

        if (name := str(row.values["onnx"])) not in read:
            path = folder / name.replace("\\", "/")  # a table may have been written on Windows
            read[name] = attempt(row.line, {}, read_network, path, shapes)
        if isinstance(graph := read[name], Fault):
            yield Fault(row.line, f"{shown(name)}: {graph.why}", row.values)
        else:
            yield dataclasses.replace(row, graph=graph)
    # Where every model is faulty, their own faults say more.
    if not read or any(isinstance(graph, Graph) for graph in read.values()):
        shapes.check_applied(file.place.rpartition(",")[0])
