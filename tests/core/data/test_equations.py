import numpy as np
import pytest

from gnnswap import Dataset, DatasetInfo, Graph, InputError, Target
from gnnswap.data.equations import MAX_DEPTH, MAX_LENGTH
from gnnswap.data.targets import DataFile
from gnnswap.plan.staging import load_dataset

LABELS = {
    "acc": np.array([0.7, 0.8, 0.9]),
    "FID-GT-1k": np.array([30.0, 20.0, 25.0]),
    "FID": np.array([1.0, 2.0, 3.0]),
    "avg_bits": np.array([3.0, 4.0, 3.5]),
    "2080ti_1": np.array([10.0, 100.0, 1000.0]),
    "log solubility": np.array([-2.0, -3.0, -1.0]),
}
FILE = DataFile("fid.csv")


def load(targets, settings):
    graphs = [Graph(name, [(0, 1)], ["a", "b"]) for name in "xyz"]
    return Dataset.from_graphs(graphs, {name: LABELS[name] for name in targets})


INFO = DatasetInfo(
    "toy",
    "",
    load,
    (
        Target("acc"),
        Target("FID", False),
        Target("FID-GT-1k", False, "proxy", (FILE,)),
        Target("avg_bits", False, "computed"),
        Target("2080ti_1", False),
        Target("log solubility"),
    ),
)


def values(text, settings):
    return load_dataset(INFO, (text,), settings).target(text)


@pytest.mark.parametrize(
    ("text", "expected", "higher_is_better"),
    [
        ("-1*FID-GT-1k - avg_bits*150", [-480, -620, -550], True),
        ("FID-GT-1k*-1", [-30, -20, -25], True),
        ("FID-GT-1k+FID", [31, 22, 28], False),
        ("np.log10(2080ti_1)", [1, 2, 3], False),
        ("100*acc / log10( 2080ti_1 )", [70, 40, 30], True),
        ("1 - acc", [0.3, 0.2, 0.1], False),
        ("acc*(avg_bits<=3.5)", [0.7, 0, 0.9], True),
        ("min:log solubility**2", [4, 9, 1], False),
        ("max:acc + FID/1e1", [0.8, 1, 1.2], True),
    ],
)
def test_value_and_direction(text, expected, higher_is_better, settings):
    assert values(text, settings) == pytest.approx(expected)
    assert INFO.target(text).higher_is_better is higher_is_better


def test_an_equation_has_the_weakest_labels_and_the_files_of_its_terms():
    assert INFO.target("acc - avg_bits").labels == "computed"
    target = INFO.target("acc - avg_bits - FID-GT-1k")
    assert (target.labels, target.files) == ("proxy", (FILE,))


def test_terms_are_loaded_but_not_kept(settings):
    assert list(load_dataset(INFO, ("acc - FID", "avg_bits"), settings).targets) == ["acc - FID", "avg_bits"]


def test_terms_that_pull_both_ways_need_a_prefix():
    with pytest.raises(InputError, match="'max:acc \\+ FID' or 'min:acc \\+ FID'"):
        INFO.target("acc + FID")


def test_a_direction_that_the_data_contradicts_is_refused(settings):
    assert INFO.target("log solubility**2").higher_is_better  # as it would be for positive labels
    with pytest.raises(InputError, match="do not settle"):
        values("log solubility**2", settings)


@pytest.mark.parametrize(
    "text", ["max:log(log solubility)", "max:acc/0", "max:acc*9**9**9", "max:acc*" + "9" * 400]
)
def test_an_undefined_value_names_its_graph(text, settings):
    with pytest.raises(InputError, match="graph x has no finite"):
        values(text, settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FID-GT-1", "Did you mean FID-GT-1k"),
        ("2*accuracy", "Unknown toy target 'accuracy'"),
        ("3.5", "Unknown toy target"),
        ("", "Unknown toy target"),
        ("print(acc)", "Unknown toy target 'print'"),
        ("acc.real", "Unknown toy target"),
        ("acc acc", "Cannot read"),
        ("acc(2)", "Cannot read"),
        ("(acc", "Cannot read"),
        ("acc // 2", "Cannot read"),
        ("0 < acc < 1", "Cannot read"),
        ("-" * MAX_DEPTH + "acc", f"more than {MAX_DEPTH}"),
        ("acc+" * MAX_LENGTH, f"may have {MAX_LENGTH} characters"),
    ],
)
def test_what_is_no_equation_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        INFO.target(text)
