"""The shape of each tensor of an ONNX model, inferred from its inputs one operation at a time.

The shapes that a file records for inner tensors are ignored, as they may be those of another input size.
Exporters also compute shapes inside the model, with more operations than onnx's own inference follows, so
that arithmetic on small constants is worked out here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.networks.given_shapes import GivenShapes, Shape
from gnnswap.data.user.networks.loading import STANDARD

_SHAPE_ARITHMETIC = frozenset(
    (
        *("Abs", "Add", "And", "Cast", "CastLike", "Ceil", "Clip", "Concat", "Constant", "ConstantOfShape"),
        *("Div", "Equal", "Expand", "Flatten", "Floor", "Gather", "Greater", "GreaterOrEqual", "Identity"),
        *(
            "Less",
            "LessOrEqual",
            "Max",
            "Min",
            "Mod",
            "Mul",
            "Neg",
            "Not",
            "Or",
            "Pow",
            "Range",
            "Reciprocal",
        ),
        *("ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "Reshape", "Round", "Slice", "Split", "Sqrt"),
        *("Squeeze", "Sub", "Tile", "Transpose", "Unsqueeze", "Where"),
    )
)
_MOST_KEPT = {
    **dict.fromkeys((TensorProto.INT64, TensorProto.INT32, TensorProto.BOOL), 1024),
    **dict.fromkeys((TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16), 16),
}
"""By type, the size of the largest constant that could be a shape, a list of axes or a list of scales."""
_MOST_VALUES = 2**63 - 1


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    element_type: int
    constant: bool = False
    """It does not depend on the values of the model's inputs."""
    value: TensorProto | None = None
    """Only of a small constant."""

    def __post_init__(self) -> None:
        if min(self.shape, default=0) < 0 or math.prod(filter(None, self.shape)) > _MOST_VALUES:
            raise BadRow(
                f"it has a tensor of the impossible shape {list(self.shape)}. Check its input sizes."
            )

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def small(self) -> bool:
        return self.size <= _MOST_KEPT.get(self.element_type, -1)


class Tensors:
    """Those known so far, by name."""

    def __init__(self, model: onnx.ModelProto, shapes: GivenShapes) -> None:
        versions = [entry.version for entry in model.opset_import if entry.domain in STANDARD]
        if not versions or not 1 <= versions[0] <= onnx.defs.onnx_opset_version():
            raise BadRow(
                f"it needs an opset from 1 to {onnx.defs.onnx_opset_version()}, and states {versions}."
            )
        self._opset, graph = versions[0], model.graph
        self._used = {name for node in graph.node for name in node.input} | {
            each.name for each in graph.output
        }
        self._known = {each.name: _stored(each) for each in graph.initializer}
        for sparse in graph.sparse_initializer:
            self._known[sparse.values.name] = Tensor(tuple(sparse.dims), sparse.values.data_type, True)
        self.inputs = {
            each.name: _input(each, shapes)
            for each in graph.input
            if each.name in self._used and each.name not in self._known
        }
        """What the model is fed. Older files list their weights as inputs too; those are not here."""
        self._known |= self.inputs

    def read_by(self, node: onnx.NodeProto) -> dict[int, Tensor]:
        """By position among the node's inputs, of which optional ones may be absent."""
        if strays := [name for name in node.input if name and name not in self._known]:
            raise BadRow(f"{named(node)} reads {strays[0]!r}, which nothing makes.")
        return {position: self._known[name] for position, name in enumerate(node.input) if name}

    def add(self, node: onnx.NodeProto) -> list[Tensor]:
        """Infer and keep the outputs of a node whose inputs are known."""
        inputs = list(self.read_by(node).values())
        alone = self._alone(node)
        outputs = self._inferred(node, alone)
        # A model that was exported for one batch size can have it written into a Reshape.
        if node.op_type == "Reshape" and (new := outputs[node.output[0]]).size != inputs[0].size:
            raise BadRow(f"{named(node)} cannot turn {list(inputs[0].shape)} into {list(new.shape)}.")
        # These read only the shape or the type of an input, both of which are settled.
        read = inputs[: {"Shape": 0, "Size": 0, "EyeLike": 0, "CastLike": 1}.get(node.op_type)]
        if all(each.constant for each in read) and not node.op_type.startswith("Random"):
            values: Sequence[TensorProto | None] = [None] * len(outputs)
            if all(each.value for each in read) and all(each.small for each in outputs.values()):
                values = _values(node, alone, inputs, list(outputs)) or values
            outputs = {
                name: replace(each, constant=True, value=value)
                for (name, each), value in zip(outputs.items(), values, strict=True)
            }
        self._known |= outputs
        return list(outputs.values())

    def _alone(self, node: onnx.NodeProto) -> onnx.ModelProto:
        """A model of this one node."""
        model = onnx.ModelProto(
            ir_version=onnx.IR_VERSION, opset_import=[helper.make_opsetid("", self._opset)]
        )
        model.graph.node.append(node)
        model.graph.node[0].domain = ""
        for name in dict.fromkeys(filter(None, node.input)):
            if (tensor := self._known[name]).value:
                model.graph.initializer.append(tensor.value)
                model.graph.initializer[-1].name = name
            else:
                model.graph.input.append(
                    helper.make_tensor_value_info(name, tensor.element_type, tensor.shape)
                )
        return model

    def _inferred(self, node: onnx.NodeProto, alone: onnx.ModelProto) -> dict[str, Tensor]:
        unclear = f"the shape that {named(node)} gives cannot be inferred"
        try:
            inferred = onnx.shape_inference.infer_shapes(alone, strict_mode=True).graph.value_info
        except (
            onnx.shape_inference.InferenceError,
            onnx.checker.ValidationError,
            RuntimeError,
            ValueError,
            IndexError,
        ) as error:
            cause = " ".join(str(error).split()).rpartition("Error] ")[2].strip().removesuffix(".")
            raise BadRow(f"{unclear}: {cause}.") from None
        types, outputs = {each.name: each.type.tensor_type for each in inferred}, {}
        for position, name in enumerate(filter(None, node.output)):
            kind = types.get(name)
            if kind and kind.HasField("shape") and all(size.HasField("dim_value") for size in kind.shape.dim):
                outputs[name] = Tensor(tuple(size.dim_value for size in kind.shape.dim), kind.elem_type)
            elif name in self._used or not position:
                raise BadRow(
                    f"{unclear}. It may depend on the data, or on a constant that is stored as external data."
                )
        if not outputs:
            raise BadRow(f"{named(node)} has no output.")
        return outputs


def named(node: onnx.NodeProto) -> str:
    return f"its {node.op_type} node {node.name or next(iter(node.output), '')!r}"


def _stored(stored: TensorProto) -> Tensor:
    tensor = Tensor(tuple(stored.dims), stored.data_type, True)
    return replace(tensor, value=stored) if tensor.small and not _is_external(stored) else tensor


def _is_external(stored: TensorProto) -> bool:
    return stored.data_location == TensorProto.EXTERNAL


def _input(declared: onnx.ValueInfoProto, shapes: GivenShapes) -> Tensor:
    if not declared.type.HasField("tensor_type"):
        raise BadRow(f"its input {declared.name} is not a tensor.")
    kind = declared.type.tensor_type
    # Some exporters write a dynamic size as -1 or 0.
    sizes = [size.dim_value if size.dim_value > 0 else size.dim_param or "?" for size in kind.shape.dim]
    return Tensor(shapes.settle(declared.name, sizes if kind.HasField("shape") else None), kind.elem_type)


def _values(
    node: onnx.NodeProto, alone: onnx.ModelProto, inputs: Sequence[Tensor], names: list[str]
) -> list[TensorProto] | None:
    """The small outputs of a node that reads small constants, unless it is no arithmetic on shapes."""
    if node.op_type == "Size":
        return [numpy_helper.from_array(np.array(inputs[0].size, np.int64))]
    if node.op_type == "Shape":
        ends = {attribute.name: attribute.i for attribute in node.attribute}
        return [
            numpy_helper.from_array(np.array(inputs[0].shape[ends.get("start") : ends.get("end")], np.int64))
        ]
    if node.op_type not in _SHAPE_ARITHMETIC or any(
        _is_external(each.t) or each.HasField("sparse_tensor") for each in node.attribute
    ):
        return None
    try:
        # Only CastLike has an input with no value here, and it reads just the type.
        feeds = {
            each.name: np.zeros(0, helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type))
            for each in alone.graph.input
        }
        with np.errstate(all="ignore"):
            results = ReferenceEvaluator(alone).run(names, feeds)
        return [numpy_helper.from_array(np.asarray(result)) for result in results]
    except Exception:  # it passes on any of numpy's errors. A shape that needs this value is refused later.
        return None
