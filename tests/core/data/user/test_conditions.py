import pytest

import gnnswap
from gnnswap.data.columns import Column
from gnnswap.data.info import FileOptions
from gnnswap.data.user.conditions import read_category
from gnnswap.data.user.describe import describe_file
from gnnswap.data.user.notes import file_notes
from gnnswap.errors import InputError
from gnnswap.plan.staging import Staged
from gnnswap.plan.study import study_requests
from support.graph_files import chain, load, write


def runs(tmp_path, heats=(280, 320, 360), lengths=(2, 3, 4), **more):
    records = [
        chain(length, node_features=[[7]] * length, heat=heat, gas="ab"[at % 2], y=at + length / 9, **more)
        for length in lengths
        for at, heat in enumerate(heats)
    ]
    return write(tmp_path / "runs.jsonl", records)


def test_numbers_and_categories_follow_each_nodes_own_features(tmp_path):
    dataset = load(runs(tmp_path), features=("Heat", "gas"))
    assert dataset.conditions == (Column("gas", ("a", "b")), Column("heat"))
    assert (dataset.condition_width, dataset[1].features.tolist()) == (3, [[7, 0, 1, 320]] * 2)
    assert dataset.subset([8, 1]).condition_matrix().tolist() == [[1, 0, 360], [0, 1, 320]]


def test_the_checksum_covers_the_values_and_the_names_of_categories(tmp_path):
    heats = [(1, 2), (1, 3), ("a", "b"), ("a", "c"), ("1 K", "2 K")]
    assert len({load(runs(tmp_path, each), features=("heat",)).checksum() for each in heats}) == len(heats)


@pytest.mark.parametrize(
    ("heats", "expected"),
    [
        (("1,5 K", "2 K"), Column("heat", unit="K")),
        (("3x3", "5x5"), Column("heat", ("3x3", "5x5"))),
        ((True, "FALSE"), Column("heat", ("false", "true"))),
        (("none", "Na", "CO", "Co", 3), Column("heat", ("3", "CO", "Co", "Na", "none"))),
    ],
)
def test_how_a_column_is_read(tmp_path, heats, expected):
    assert load(runs(tmp_path, heats), features=("heat",)).conditions == (expected,)


@pytest.mark.parametrize(
    ("heats", "cause"),
    [
        ((1, 2, "warm"), "not a finite number"),
        ((1, 2, 1e39), "not a finite number"),
        ((1, 2, None), "has no value"),
        (("a", "b", "N/A"), "has no value"),
    ],
)
def test_a_bad_cell_is_a_faulty_row(tmp_path, heats, cause):
    with pytest.raises(InputError, match=f"line 3: the feature heat .*{cause}"):
        load(runs(tmp_path, heats), features=("heat",))
    assert len(load(runs(tmp_path, heats), features=("heat",), skip_faulty=True)) == 6


@pytest.mark.parametrize(
    ("feature", "target", "cause"),
    [
        ("y", None, "y is the target"),
        ("heat", "y + heat", "heat is the target"),
        ("id", None, "holds the id"),
        ("het", None, "Did you mean heat"),
    ],
)
def test_what_cannot_be_a_feature(tmp_path, feature, target, cause):
    with pytest.raises(InputError, match=cause):
        gnnswap.load_dataset(runs(tmp_path, id="a"), target, features=[feature])


def test_a_feature_is_no_candidate_for_the_label(tmp_path):
    path = write(tmp_path / "g.jsonl", [chain(length, heat=1, ms=length) for length in (2, 3, 4)])
    assert list(gnnswap.load_dataset(path, features="heat").targets) == ["ms"]


def groups(path, family="", **options):
    staged = Staged.of(load(path, **options), family, join_twins=True)
    return staged.dataset.columns.get("group", staged.dataset.ids).tolist()


def test_a_graph_under_all_its_conditions_is_one_group(tmp_path):
    assert groups(runs(tmp_path), features=("heat",)) == list("000333666")


def test_unless_nothing_could_be_held_out(tmp_path):
    path = runs(tmp_path, (1, 2, 2, 3), lengths=(2,))
    assert groups(path, features=("heat",)) == list("0113")
    assert "known graphs under new conditions" in load(path, features=("heat",)).notes[-1]
    assert groups(runs(tmp_path), features=("gas",), group_column="gas") == list("aba" * 3)


def test_the_same_holds_for_the_spellings_of_a_molecule(tmp_path):
    pytest.importorskip("rdkit")
    rows = "smiles,heat,y\nOc1ccccn1,1,1\nO=c1cccc[nH]1,2,2\nOc1ccccn1,3,3\n"
    assert groups(write(tmp_path / "m.csv", rows), "molecules", features=("heat",)) == list("012")
    more = write(tmp_path / "m.csv", rows + "C,1,1\nCC,1,2")
    assert groups(more, "molecules", features=("heat",)) == list("00034")


def test_the_note_on_unused_columns_names_the_option_and_no_feature(tmp_path):
    info = describe_file(runs(tmp_path), FileOptions(features=("heat",)))
    assert list(file_notes(info, info.load(["y"], None))) == [
        "Beside the graph, the model sees heat (a number).",
        "These columns are not used: gas. To make one an input, add --feature COLUMN.",
    ]


def test_a_study_takes_features_and_shapes(tmp_path):
    (request,) = study_requests({"layers": "gen", "features": ["a"], "shapes": ["n=1"]}, "s", tmp_path)
    assert request.file_options == FileOptions(features=("a",), shapes=("n=1",))
    with pytest.raises(InputError, match="key shapes"):
        study_requests({"layers": "gen", "shapes": ["n"]}, "s", tmp_path)


def test_load_dataset_refuses_options_that_it_would_ignore(tmp_path):
    with pytest.raises(InputError, match="Did you mean features"):
        gnnswap.load_dataset(runs(tmp_path), feature="heat")
    with pytest.raises(InputError, match="a data file of your own"):
        gnnswap.load_dataset("nb201", skip_faulty=True)


def test_case_matters_in_symbols_and_smiles_but_not_in_words():
    cells = ("Water", "water", "DMSO", "dmso", "Co", "CO", "c1ccccc1", "C1CCCCC1")
    assert [read_category(cell, "solvent") for cell in cells] == [
        "water",
        "water",
        "dmso",
        "dmso",
        *cells[4:],
    ]
