import pytest

from gnnswap.errors import InputError
from support.graph_files import chain, load, write


def test_size_tests_on_the_largest_and_keeps_ties_together(tmp_path):
    sizes = [9, 1, 2, 3, 8, 4, 5, 6, 7, 8]
    dataset = load(write(tmp_path / "g.jsonl", [chain(n, y=n) for n in sizes]), split_by="size")
    assert dataset.node_counts[dataset.columns["split"] == "test"].tolist() == [9, 8, 8]


def test_scaffolds_group_rings_by_their_core_and_chains_by_their_shape(tmp_path):
    pytest.importorskip("rdkit")
    families = [["Cc1ccccc1", "[Na+].[O-]c1ccccc1"], ["C1CCCCC1O"], ["CCCO", "CCCN"], ["CC(C)O"], ["C", "O"]]
    rows = [f"{text},{number}" for number, family in enumerate(families) for text in family]
    dataset = load(write(tmp_path / "m.csv", "\n".join(["smiles,y", *rows])), split_by="scaffold")
    groups = dataset.columns["group"]
    assert len(set(groups)) == len(set(zip(groups, dataset.target("y"), strict=True))) == len(families)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split_by": "scaffold"}, "is for molecules"),
        ({"split_by": "size"}, "larger than 2 others"),
        ({"split_by": "size", "group_column": "y"}, "decides the split"),
        ({"split_by": "sise"}, "Did you mean size"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path / "g.jsonl", [chain(2, y=n) for n in range(5)]), **options)
