import re
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from gnnswap.data import operators
from gnnswap.data.info import FileOptions, parse_shapes
from gnnswap.data.user import limits
from gnnswap.data.user.describe import describe_file
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.networks.nodes import read_network
from gnnswap.errors import InputError
from support.graph_files import arch, load, write
from support.onnx_models import convolution, macs, numbers, save

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
SCALES = {"s": np.array(0.1, np.float32), "z": np.array(0, np.uint8)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.onnx"


def read(path, *shapes):
    return read_network(path, GivenShapes(parse_shapes(shapes)))


def typed(shape, name="x", kind="float"):
    return f"{kind}[{','.join(map(str, shape))}] {name}"


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv1d(4, 6, 5, stride=2), (1, 4, 20)),
        (nn.Conv2d(4, 6, (3, 1), stride=(1, 2), groups=2), (3, 4, 9, 8)),
        (nn.Conv2d(4, 8, 3, dilation=2, groups=4), (1, 4, 9, 8)),
        (nn.Conv3d(2, 3, (2, 3, 4)), (2, 2, 5, 6, 7)),
        (nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2), (2, 4, 5, 6)),
        (nn.ConvTranspose1d(4, 6, 4, stride=4), (1, 4, 5)),
    ],
    ids=str,
)
def test_a_convolution_has_the_macs_and_the_output_of_torchs(path, layer, shape):
    with FlopCounterMode(display=False) as counter:
        output = layer(torch.zeros(shape))
    attributes = f"strides={list(layer.stride)}, dilations={list(layer.dilation)}, group={layer.groups}"
    body = f"y = Conv{'Transpose' * layer.transposed}<{attributes}>(x, w)"
    graph = read(save(path, typed(shape), body, w=tuple(layer.weight.shape)))
    assert macs(graph) == pytest.approx(counter.get_total_flops() / 2)
    found = numbers(graph, 1)
    assert (found["values_written"], found["dilation"]) == (output.numel(), layer.dilation[0])
    assert graph.labels[1].startswith("Depthwise") == (layer.groups == 4)


@pytest.mark.parametrize(
    ("inputs", "body", "weights", "expected"),
    [
        ("float[2,5] x", "y = Gemm<transB=1>(x, w)", {"w": (7, 5)}, 2 * 5 * 7),
        ("float[5,2] x", "y = Gemm<transA=1>(x, w)", {"w": (5, 7)}, 2 * 5 * 7),
        ("float[2,9,5] x", "y = MatMul(x, w)", {"w": (5, 7)}, 2 * 9 * 5 * 7),
        ("float[2,5,9] x", "y = MatMul(w, x)", {"w": (7, 5)}, 2 * 9 * 5 * 7),
        ("float[5] x", "y = MatMul(x, x)", {}, 5),
        ("float[2,3,9,4] x", "k = Transpose<perm=[0,1,3,2]>(x) y = MatMul(x, k)", {}, 2 * 3 * 9 * 9 * 4),
        ("float[2,3,9,4] x", 'y = Einsum<equation="...qd,...kd->...qk">(x, x)', {}, 2 * 3 * 9 * 9 * 4),
        ("float[2,5] x", 'y = Einsum<equation="ij,jk">(x, w)', {"w": (5, 7)}, 2 * 5 * 7),
        ("float[2,5] x", 'y = Einsum<equation="ij->ji">(x)', {}, 0),
        ("float[2,3,9,4] x", "y = Attention(x, x, x)", {"opset": 23}, 2 * (2 * 3 * 9 * 9 * 4)),
        ("float[9,2,5] x", "y = LSTM<hidden_size=3>(x, w, r)", {"w": (1, 12, 5), "r": (1, 12, 3)}, 18 * 96),
        ("uint8[2,5] x", "y = MatMulInteger(x, w)", {"w": np.ones((5, 7), np.uint8)}, 70),
        (
            "uint8[2,5] x",
            "y = QLinearMatMul(x,s,z,w,s,z,s,z)",
            {"w": np.ones((5, 7), np.uint8), **SCALES},
            70,
        ),
        ("uint8[1,2,5] x", "y = ConvInteger(x, w)", {"w": np.ones((4, 2, 3), np.uint8)}, 72),
        (
            "uint8[1,2,5] x",
            "y = QLinearConv(x,s,z,w,s,z,s,z)",
            {"w": np.ones((4, 2, 3), np.uint8), **SCALES},
            72,
        ),
        ("float[1,2,6,6] x", "y = MaxPool<kernel_shape=[2,2]>(x)", {}, 0),
    ],
)
def test_macs(path, inputs, body, weights, expected):
    assert macs(read(save(path, inputs, body, **weights))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "giga_macs"), [("resnet50", 4.089), ("vgg19", 19.632), ("densenet121", 2.834)]
)
def test_real_networks_have_the_macs_that_torchvision_lists(name, giga_macs):
    assert macs(read(LIGHT / f"light_{name}.onnx")) / 1e9 == pytest.approx(giga_macs, abs=1e-3)


def test_a_node_is_encoded_as_nnmeter_encodes_it(path):
    graph = read(save(path, "float[1,4,8,6] x", "y = Conv<strides=[2,3]>(x, w)", w=(5, 4, 3, 1)))
    fields = ((8, 6, 4), (3, 1), (2, 3), (3, 2, 5), 1)
    expected = operators.encode(operators.Operators(*(np.array([value]) for value in fields)))
    assert graph.features[1, : len(operators.FEATURES)].tolist() == expected[0].tolist()


def test_pools_have_their_windows(path):
    body = "p = MaxPool<kernel_shape=[3,2], strides=[2,2]>(x) y = GlobalAveragePool(p)"
    graph = read(save(path, "float[1,2,9,6] x", body))
    found = [[numbers(graph, node)[f"kernel_{side}"] for side in ("height", "width")] for node in (1, 2)]
    assert found == [[3, 2], [4, 3]]


def test_weights_are_no_nodes_and_their_values_and_storage_do_not_matter(tmp_path):
    plain = read(convolution(tmp_path / "plain.onnx"))
    assert (plain.labels, plain.edges.tolist()) == (("Input", "Conv", "Relu"), [[0, 1], [1, 2]])
    model = onnx.load(convolution(tmp_path / "other.onnx", fill=np.nan))
    onnx.save(model, tmp_path / "apart.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "w.bin").unlink()
    body = "w = DequantizeLinear(q, s, z) c = Conv(x, w) y = Relu(c)"
    save(tmp_path / "made.onnx", "float[1,3,8,8] x", body, q=np.ones((4, 3, 3, 3), np.uint8), **SCALES)
    save(tmp_path / "unsorted.onnx", "float[1,3,8,8] x", "y = Relu(c) c = Conv(x, w)", w=(4, 3, 3, 3))
    for name in ("other", "apart", "made", "unsorted"):
        assert read(tmp_path / f"{name}.onnx").features.tolist() == plain.features.tolist()


def test_arithmetic_on_shapes_is_worked_out_and_is_no_node(path):
    body = """
        batch = Shape<end=1>(x) channels = Shape<start=1, end=2>(x) two = Constant<value_ints=[2]>()
        half = Div(channels, two) rest = Constant<value_ints=[-1]>()
        shape = Concat<axis=0>(batch, half, rest) y = Reshape(x, shape)
    """
    graph = read(save(path, "float[N,6,5] x", body), "N=3")
    assert graph.labels == ("Input", "Reshape")
    assert [numbers(graph, 1)[key] for key in ("batch", "output_channels", "output_width")] == [3, 3, 10]


def function(name, body):
    return f'<domain: "own", opset_import: ["" : 17, "own" : 1]> {name} (a, k) => (b) {{ {body} }}'


def test_functions_are_inlined(path):
    functions = function("inner", "b = MatMul(a, k)") + function("outer", "c = own.inner(a, k) b = Relu(c)")
    graph = read(save(path, "float[1,5] x", "h = own.outer(x, w) y = own.outer(h, w)", functions, w=(5, 5)))
    assert (graph.labels, macs(graph)) == (("Input", *["MatMul", "Relu"] * 2), pytest.approx(50))


def test_functions_cannot_unfold_past_the_limit(path):
    doubling = (function(f"f{n}", f"c = own.f{n + 1}(a, k) b = own.f{n + 1}(c, k)") for n in range(40))
    save(path, "float[1] x", "y = own.f0(x, x)", "".join(doubling) + function("f40", "b = Relu(a)"))
    with pytest.raises(BadRow, match=f"the limit is {limits.ONNX_NODES:,}"):
        read(path)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            "c = Cast<to=9>(x) y = If(c) <then_branch = t () => (float[] a) { a = Relu(x) }, "
            "else_branch = e () => (float[] b) { b = Neg(x) }>",
            "control flow (If)",
        ),
        ("y = NonZero(x)", "NonZero node 'y' gives cannot be inferred"),
        ("y = own.FusedConv(x, w)", "own.FusedConv is not a standard one"),
        ("y = own.again(x, x)", "without end"),
        ("y = Invented(x)", "Invented node 'y'"),
        ("y = Conv(x, w)", "Conv node 'y'"),
        ("y = Conv(x)", "Conv node 'y'"),
        ("s = Constant<value_ints=[1, 7]>() y = Reshape(x, s)", "Reshape node 'y'"),
        ("y = Det(x)", "cannot be counted"),
        ("y = Add(x, lost)", "reads 'lost', which nothing makes"),
        ("a = Add(x, y) y = Relu(a)", "cycle"),
        ("y = Relu(w)", "none of its operations depends on an input"),
    ],
)
def test_what_would_be_misread_is_refused(path, body, cause):
    functions = function("again", "b = own.again(a, k)") if "again" in body else ""
    with pytest.raises(BadRow, match=re.escape(cause)):
        read(save(path, "float[1,3,8,8] x", body, functions, w=(4, 5, 3, 3)))


def test_a_dynamic_shape_is_given_or_refused_by_name(tmp_path):
    fixed = read(convolution(tmp_path / "fixed.onnx", batch=2)).features.tolist()
    named, unnamed = (convolution(tmp_path / f"{at}.onnx", batch=size) for at, size in enumerate(("n", "?")))
    for model, shape in ((named, "n=2"), (named, "x=2x3x8x8"), (unnamed, "x=2,3,8,8")):
        assert read(model, shape).features.tolist() == fixed
    for model, shapes, cause in (
        (named, (), "--shape n=N"),
        (unnamed, (), "--shape x=Nx3x8x8"),
        (named, ("x=2x3x9x9",), "does not fit"),
    ):
        with pytest.raises(BadRow, match=cause):
            read(model, *shapes)


@pytest.mark.parametrize("shapes", [["n"], ["n=0"], ["n=-1"], ["=1"], ["n=1x"], ["n=1", "n=2"]])
def test_a_bad_shape_is_refused(shapes):
    with pytest.raises(InputError, match="shape"):
        FileOptions(shapes=tuple(shapes))


@pytest.fixture
def table(tmp_path):
    for channels in (2, 3, 4):
        convolution(tmp_path / f"models/{channels}.onnx", channels)
    rows = [{"arch": "plain", "ONNX": f"models/{channels}.onnx", "ms": channels} for channels in (2, 3, 4)]
    return pd.DataFrame(rows)


def test_every_table_format_names_models_from_its_own_folder(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_excel(tmp_path / "t.xlsx", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_json(tmp_path / "t.json", orient="records")
    assert len({load(path).checksum() for path in tmp_path.glob("t.*")}) == 1
    info = describe_file(tmp_path / "t.csv", FileOptions())
    assert (info.family, info.columns) == (operators.FAMILY, ("arch", "ms"))


def test_another_model_changes_the_checksum_and_other_weights_do_not(table, tmp_path):
    table.to_csv(path := tmp_path / "t.csv", index=False)
    before = load(path).checksum()
    convolution(tmp_path / "models/2.onnx", 2, fill=5)
    assert load(path).checksum() == before
    convolution(tmp_path / "models/2.onnx", 9)
    assert load(path).checksum() != before


def test_bad_models_are_faulty_rows(table, tmp_path):
    write(tmp_path / "text.onnx", "version https://git-lfs.github.com/spec/v1")
    write(tmp_path / "empty.onnx", "")
    path = write(
        tmp_path / "t.csv", table.to_csv(index=False) + "a,text.onnx,1\na,lost.onnx,1\na,empty.onnx,1"
    )
    with pytest.raises(
        InputError, match=r"(?s)line 5: 'text.onnx'.*not an ONNX.*line 6.*no file.*line 7.*empty"
    ):
        load(path)
    assert len(load(path, skip_faulty=True)) == 3


def test_a_shape_that_no_model_needs_is_refused(table, tmp_path):
    with pytest.raises(InputError, match=r"would change nothing.*batch"):
        load(write(tmp_path / "t.csv", table.to_csv(index=False)), shapes=("batch=8",))


def test_a_cell_that_says_onnx_is_no_header(tmp_path):
    path = write(tmp_path / "t.csv", f"arch,runtime,y\n{arch(1)},onnx,1\n{arch(2)},torch,2")
    assert describe_file(path, FileOptions()).family == "nb201"
