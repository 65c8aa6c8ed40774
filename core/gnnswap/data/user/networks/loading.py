"""An ONNX file as a flat list of standard operations, in an order in which they can run."""

import graphlib
from collections.abc import Iterable
from pathlib import Path

import networkx
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow

STANDARD = ("", "ai.onnx")
"""The two spellings of the default domain."""


def load_model(path: Path) -> onnx.ModelProto:
    """Its functions are inlined. Files of external data are not opened."""
    try:
        if not path.is_file():
            raise BadRow(f"there is no file {path}. A path is taken from the table's folder.")
        if (size := path.stat().st_size) > limits.FILE_BYTES:
            raise BadRow(f"it has {size:,} bytes; the limit is {limits.FILE_BYTES:,}.")
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except OSError as error:
        raise BadRow(f"it cannot be read: {error.strerror}.") from None
    except DecodeError:
        raise BadRow("it is damaged, or not an ONNX model.") from None
    if not model.graph.node:
        raise BadRow("it has no operations: it is empty, or not an ONNX model.")
    if (count := _inlined_size(model)) > limits.ONNX_NODES:
        raise BadRow(f"it has {count:,} operations; the limit is {limits.ONNX_NODES:,}.")
    if model.functions:
        try:
            model = onnx.inliner.inline_local_functions(model, convert_version=True)
        except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
            raise BadRow(f"its functions cannot be inlined: {error}") from None
    for node in model.graph.node:
        if node.domain not in STANDARD:
            raise BadRow(
                f"its operation {node.domain}.{node.op_type} is not a standard one, so its shapes and MACs "
                "are unknown. Use the model as it was exported, before a runtime optimised it."
            )
    return model


def in_order(nodes: Iterable[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """The standard asks for this order, but runtimes do not, and so some converters break it."""
    nodes = list(nodes)
    maker = {name: position for position, node in enumerate(nodes) for name in node.output if name}
    flow = networkx.empty_graph(len(nodes), networkx.DiGraph)
    flow.add_edges_from(
        (maker[name], at) for at, node in enumerate(nodes) for name in node.input if name in maker
    )
    try:
        return [nodes[position] for position in networkx.lexicographical_topological_sort(flow)]
    except networkx.NetworkXUnfeasible:
        raise BadRow("its operations form a cycle.") from None


def _inlined_size(model: onnx.ModelProto) -> int:
    """Counted beforehand, as functions that call each other can unfold to any size."""
    bodies = {(each.domain, each.name, each.overload): _calls(each.node) for each in model.functions}
    sizes: dict[tuple[str, str, str], int] = {}
    try:
        for name in graphlib.TopologicalSorter(bodies).static_order():
            sizes[name] = sum(sizes[call] for call in bodies.get(name, ())) or 1
    except graphlib.CycleError:
        raise BadRow("its functions call each other without end.") from None
    return sum(sizes.get(call, 1) for call in _calls(model.graph.node))


def _calls(nodes: Iterable[onnx.NodeProto]) -> list[tuple[str, str, str]]:
    calls = []
    for node in nodes:
        if any(attribute.HasField("g") or attribute.graphs for attribute in node.attribute):
            raise BadRow(
                f"it has control flow ({node.op_type}), so what it computes depends on its data. "
                "Export it with its branches fixed and its loops unrolled."
            )
        calls.append((node.domain, node.op_type, node.overload))
    return calls
