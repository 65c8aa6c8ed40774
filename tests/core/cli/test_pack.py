import csv
import gzip
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gnnswap
from gnnswap.results import packed as table
from gnnswap.results.packed import TABLE, read_table, write_table
from gnnswap.results.record import parse_record
from support.made_up_results import BASE, FAILED, record, runs, shifted, store, with_context

TINY = ("--train-size", 40, "--epochs", 1, "--set", "width=8", "--layer", "gcn")


@pytest.fixture
def folder(tmp_path):
    records = with_context([*runs("upstream", BASE), *runs("gen", shifted(0.05, 1))], ridge=shifted(-0.1, 2))
    store(tmp_path / "study", [*records, *runs("pna", [0.7, None, FAILED])])
    (tmp_path / "study/comparisons.json").write_text('[["gen", "pna"]]')
    return tmp_path / "study"


def drop_folders(folder):
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)


def rows_of(folder):
    with gzip.open(folder / TABLE, "rt", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_table_alone_gives_the_same_report_and_nothing_counts_twice(cli, folder):
    before = cli("report", folder, "--format", "json").stdout
    cli("pack", folder)
    assert cli("report", folder, "--format", "json").stdout == before
    drop_folders(folder)
    assert cli("report", folder, "--format", "json").stdout == before
    assert cli("report", folder / TABLE, "--format", "json").stdout == before
    assert gnnswap.load_results(folder)["path"].isna().tolist() == [True] * 13


def test_it_is_an_ordinary_table_with_no_path_of_the_users(cli, tmp_path):
    store(tmp_path, [record("=cmd()", 3, 0.5, files=["/home/me/mine.py"])])
    cli("pack", tmp_path)
    (row,) = rows_of(tmp_path)
    assert (row["plugin"], row["seed"], row["metrics.kendall_tau"]) == ("host", "3", "0.5")
    assert row["layer"] == '"=cmd()"'
    assert "/home" not in str(row)


def test_packing_again_adds_and_loses_nothing(cli, folder):
    cli("pack", folder)
    first = (folder / TABLE).read_bytes()
    drop_folders(folder)
    cli("pack", folder)
    assert (folder / TABLE).read_bytes() == first
    store(folder, [record("pna", 2, 0.25), record("pna", 0, FAILED), record("sage", 0, 0.5)])
    cli("pack", folder)
    scores = {(row["layer"], row["seed"]): row["metrics.kendall_tau"] for row in rows_of(folder)}
    assert len(rows_of(folder)) == 14
    assert (scores["pna", "2"], scores["pna", "0"], scores["sage", "0"]) == ("0.25", "0.7", "0.5")


def test_a_table_deeper_down_does_not_join_the_users_runs(cli, folder):
    cli("pack", folder)
    drop_folders(folder)
    store(folder.parent, runs("mine", BASE))
    assert set(gnnswap.load_results(folder.parent)["layer"]) == {"mine"}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda packed: packed[:-20], "cannot be read as a table"),
        (gzip.decompress, "cannot be read as a table"),
        (lambda p: gzip.compress(gzip.decompress(p).replace(b"\n2,", b"\n3,", 1)), "row 1 has format 3"),
        (lambda p: gzip.compress(gzip.decompress(p).replace(b",400.0,", b",lots,", 1)), "row 1 is damaged"),
    ],
)
def test_a_damaged_table_is_named_and_never_overwritten(cli, folder, damage, cause):
    cli("pack", folder)
    damaged = damage((folder / TABLE).read_bytes())
    (folder / TABLE).write_bytes(damaged)
    assert cause in cli("report", folder).stderr
    assert cause in cli("pack", folder, status=2).stderr
    assert (folder / TABLE).read_bytes() == damaged


def test_a_table_past_the_limit_is_neither_read_nor_written(cli, folder, monkeypatch):
    cli("pack", folder)
    monkeypatch.setattr(table, "MAX_BYTES", 1000)
    assert "unpacks to over" in cli("report", folder / TABLE, status=2).stderr
    (folder / TABLE).unlink()
    assert "several folders" in cli("pack", folder, status=2).stderr


def test_a_run_in_the_table_is_not_repeated(cli, train, tmp_path):
    (trained,) = train(*TINY, "--out", tmp_path)
    cli("pack", tmp_path)
    drop_folders(tmp_path)
    old, new = train(*TINY, "--seeds", "0-1", "--out", tmp_path)
    assert old == {**trained, "path": None}
    assert new["path"]
    assert "add --force" in cli("run", *TINY, "--out", tmp_path).stdout
    assert train(*TINY, "--force", "--out", tmp_path)[0]["path"] == trained["path"]


TEXT = st.text() | st.sampled_from(["1", "1e5", "null", "NaN", '"a"', " 1", "[1]", "a\r\nb", "\udcff", "-x"])
VALUE = TEXT | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.dictionaries(st.sampled_from(["a", "base.heads", "é, b"]), VALUE | st.lists(TEXT)), min_size=1
    )
)
def test_any_value_comes_back_with_its_type(tmp_path_factory, recipes):
    records = [record("gen", seed, 0.5, recipe=recipe) for seed, recipe in enumerate(recipes)]
    path, problems = tmp_path_factory.getbasetemp() / TABLE, []
    write_table([parse_record(made, "A result") for made in records], path)
    again = [made.document for made in read_table(path, problems).values()]
    assert json.dumps(again, sort_keys=True) == json.dumps(records, sort_keys=True)
    assert not problems


def test_fields_that_this_release_does_not_know_survive(cli, tmp_path):
    made = record("gen", 0, 0.5, later=[1], cost={"joules": 2}, provenance={"compiler": "x"})
    store(tmp_path, [made])
    cli("pack", tmp_path)
    assert len(gnnswap.load_results(tmp_path)) == 1
    drop_folders(tmp_path)
    assert json.loads(gnnswap.load_results(tmp_path)["record"][0]) == made
