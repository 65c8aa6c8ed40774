"""Rows with no label, faulty rows and repeated ids."""

import pytest

from gnnswap.errors import InputError
from support.graph_files import arch, chain, load, write


@pytest.mark.parametrize("gap", [None, "", "NA", " n/a", float("nan")])
def test_a_row_with_no_label_is_left_out_of_that_target_alone(tmp_path, gap):
    rows = [chain(1, y=1, z=1), chain(2, nodes=["b", "a"], y=gap, z=2), chain(3, y=3, z=3)]
    path = write(tmp_path / "g.jsonl", rows)
    dataset = load(path)
    assert (dataset.ids.tolist(), dataset.target("y").tolist()) == (["0", "2"], [1, 3])
    assert (dataset.vocabulary, dataset.notes) == (("a",), ("Left out 1 of 3 rows, with no label y.",))
    assert len(load(path, "z")) == 3


def test_a_target_with_no_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="no row has a value for y"):
        load(write(tmp_path / "g.jsonl", [chain(1, y=None), chain(2)]))


def test_faults_are_listed_together_or_skipped(tmp_path, caplog):
    rows = [f"{arch(1)},1,a", f"{arch(2)},>5,a", "|none~0|,3,a", f"{arch(4)},4,", f"{arch(5)},5,b", "x"]
    path = write(tmp_path / "g.csv", "\n".join(["arch,y,group", *rows]))
    every = r"line 3: the label.*\n.*line 4: the arch.*\n.*line 5: group.*\n.*line 7.*\n.*--skip-faulty"
    with pytest.raises(InputError, match=every):
        load(path)
    dataset = load(path, skip_faulty=True)
    assert (dataset.ids.tolist(), dataset.target("y").tolist()) == (["0", "4"], [1, 5])
    assert dataset.notes == ("Skipped 4 of 6 rows as faulty.",)
    assert "line 4: the arch" in caplog.text


def test_an_ambiguous_column_is_not_skipped(tmp_path):
    with pytest.raises(InputError, match="one unit"):
        load(write(tmp_path / "g.csv", f"arch,y\n{arch(1)},5 ms\n{arch(2)},2 s\n"), skip_faulty=True)


def test_repeated_ids_are_told_apart_and_group_only_on_request(tmp_path):
    path = write(
        tmp_path / "g.jsonl", [chain(n, y=n, ID=name) for n, name in enumerate(["a", "a", "a#2"], 1)]
    )
    assert load(path).ids.tolist() == ["a", "a#3", "a#2"]
    assert "group" not in load(path).columns
    assert load(path, group_column="ID").columns["group"].tolist() == ["a", "a", "a#2"]
