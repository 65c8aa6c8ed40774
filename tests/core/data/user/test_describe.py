import pytest

from gnnswap.data.info import FileOptions
from gnnswap.data.user.describe import describe_file
from gnnswap.errors import InputError
from support.graph_files import arch, chain, load, write


def chains(tmp_path, lengths, **columns):
    records = [
        chain(length, y=row, **{name: cells[row] for name, cells in columns.items()})
        for row, length in enumerate(lengths)
    ]
    return write(tmp_path / "g.jsonl", records)


def test_a_file_is_described(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [chain(1, id=1, ms=None, name="x", y=1, lab=1), chain(2, id=2, ms=3, name="z", y=2, lab=2)]
    path = write(tmp_path / "nb201.jsonl", records).relative_to(tmp_path)
    info = describe_file(path, FileOptions(lower_is_better=True, group_column="LAB"))
    assert (info.name, info.family, info.path) == ("nb201.jsonl", "", str(tmp_path / path))
    assert [(t.name, t.higher_is_better, t.labels) for t in info.targets] == [
        ("y", False, "unstated"),
        ("ms", False, "unstated"),
    ]
    assert info.load(["y"], None).target("y").tolist() == [1, 2]


def test_duplicates_join_the_groups_that_hold_them(tmp_path):
    path = chains(tmp_path, [1, 2, 2, 3, 3, 4, 5, 6], lab=["p", "p", "q", "q", "r", "s", "S ", "t"])
    assert "".join(load(path, group_column="lab").columns["group"]) == "pppppsst"


def test_renumbered_nodes_are_a_duplicate(tmp_path):
    backwards = {"nodes": ["a"] * 3, "edges": [[2, 1], [1, 0]], "y": 3}
    dataset = load(write(tmp_path / "g.jsonl", [chain(3, y=1), chain(2, y=2), backwards]))
    assert dataset.columns["group"].tolist() == ["0", "1", "0"]


def test_columns_named_split_and_group_need_no_option(tmp_path):
    path = chains(tmp_path, [1, 2, 3, 4, 1], split=["Train", "training", " val", "TEST", "test"])
    assert load(path).columns["split"].tolist() == ["train", "train", "validation", "test", "test"]
    assert load(chains(tmp_path, [1, 2, 3], group=[1, 1.0, 2])).columns["group"].tolist() == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"split": ["train", "train", "test", "tset"]}, {}, "line 4: split is 'tset'"),
        ({"split": ["train", None, "test", "test"]}, {}, "line 2: split is missing"),
        ({"split": ["train", "train", "val", "val"]}, {}, "marks 0 graphs as test"),
        ({"group": ["a", "", "b", "b"]}, {}, "line 2: group is missing"),
        ({"group": ["a"] * 4}, {}, "none could be held out"),
        ({"split": ["train"] * 2 + ["test"] * 2, "group": list("abbc")}, {}, "line 3: .*line 2, of the same"),
        ({"part": ["train"] * 4}, {"split_column": "parts"}, "Unknown column 'parts'. Did you mean part"),
    ],
)
def test_a_faulty_split_or_group_is_refused(tmp_path, columns, options, cause):
    with pytest.raises(InputError, match=cause):
        load(chains(tmp_path, [1, 2, 3, 4], **columns), **options)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.doc", "x", "in no known format"),
        *((f"g.{suffix}", "x", "Cannot read") for suffix in ("xlsx", "parquet", "csv.gz", "csv.xz", "zip")),
        ("g.csv", "", "is empty"),
        ("g.jsonl", [chain(1), chain(2)], "line 1: the label is missing"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path / name, content))


def test_no_duplicate_of_a_training_graph_is_scored(tmp_path, train):
    path = write(tmp_path / "nb201.csv", "arch,acc\n" + "".join(f"{arch(n % 40)},{n}\n" for n in range(60)))
    (record,) = train(
        "--dataset", path, "--layer", "gcn", "--epochs", 1, "--lower-is-better", "--target", "ACC"
    )
    # The bundled set's preset would ask for 469 graphs.
    assert record["split"].items() >= {"train": 48, "validation": 0, "test": 12, "duplicate_share": 0}.items()
    assert (record["dataset"], record["data"]["labels"]) == ("nb201.csv", "unstated")
    assert record["data"]["higher_is_better"] is False


def test_a_target_is_not_guessed(tmp_path, cli):
    path = write(tmp_path / "g.jsonl", [chain(n, size=n, ms=2 * n) for n in range(1, 9)])
    result = cli("run", "--dataset", path, "--layer", "gcn", "--out", tmp_path, status=2)
    assert "--target: 'size', 'ms'" in result.stderr


@pytest.mark.checkout("flowerformer")
def test_a_cycle_for_a_dag_only_plugin_has_its_line(tmp_path, cli):
    ring = {"nodes": ["a", "a"], "edges": [[0, 1], [1, 0]], "y": 0}
    path = write(tmp_path / "g.jsonl", [chain(2, y=1), ring, *(chain(n, y=n) for n in range(3, 9))])
    result = cli(
        "run", "--plugin", "flowerformer", "--dataset", path, "--layer", "gcn", "--out", tmp_path, status=2
    )
    assert "g.jsonl, line 2 has a cycle" in result.stderr
