import io

import pandas as pd
import pytest

from gnnswap.api import compare, load_results
from gnnswap.errors import InputError
from support.made_up_results import BASE, FAILED, runs, shifted, store


@pytest.fixture
def folder(tmp_path):
    return store(tmp_path, [*runs("upstream", BASE), *runs("gen", shifted(0.1)), *runs("pna", [FAILED])])


def test_a_row_for_each_run(folder):
    results = load_results(str(folder))
    assert results["status"].value_counts().to_dict() == {"ok": 10, "failed": 1}
    assert results.groupby("layer")["kendall_tau"].mean()["gen"] == pytest.approx(0.8)
    assert set(results["recipe.epochs"]) == {2}


def test_a_frame_and_its_folder_compare_alike_even_after_a_trip_through_csv(folder):
    saved = pd.read_csv(io.StringIO(load_results(folder).to_csv()))
    pd.testing.assert_frame_equal(compare(saved), compare(folder))
    assert compare(folder).set_index("layer").loc["gen", "verdict"] == "better"


def test_a_filtered_frame_compares_only_its_rows(folder):
    results = load_results(folder)
    table = compare(results[results["seed"].between(1, 2)], metric="mae", baseline="gen").set_index("layer")
    assert list(table.index) == ["gen", "upstream"]
    assert table.loc["upstream", ["pairs", "verdict"]].tolist() == [2, "no verdict"]
    assert table.loc["upstream", "difference"] == pytest.approx(0.1)


def test_a_frame_that_cannot_be_compared_says_why(folder):
    results = load_results(folder)
    with pytest.raises(InputError, match="no rows"):
        compare(results[results["seed"] > 99])
    with pytest.raises(InputError, match="`record` column"):
        compare(results[["layer", "kendall_tau"]])


def test_a_damaged_file_is_a_warning(folder):
    next(folder.glob("*/result.json")).write_text("{")
    with pytest.warns(UserWarning, match="result.json cannot be read"):
        assert len(load_results(folder)) == 10


def test_a_metric_cannot_overwrite_another_column(tmp_path):
    store(tmp_path, runs("gen", [0.5], metrics={"seed": 7.0}, higher_is_better={"seed": True}))
    assert load_results(tmp_path).loc[0, ["seed", "metrics.seed"]].tolist() == [0, 7.0]
