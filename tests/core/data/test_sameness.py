import numpy as np
import pytest

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.sameness import assign_blocks, identities
from gnnswap.data.sets import nb201
from gnnswap.data.user.reading import read_graphs


def cells(*rows):
    names = dict(zip("0s13p", nb201.OPERATIONS, strict=True))
    graphs = (nb201.cell(row, [names[code] for code in row]) for row in rows)
    return Dataset.from_graphs(graphs, vocabulary=nb201.VOCABULARY)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("13001p", "3100p1", True),  # two parallel branches, swapped
        ("000300", "s00030", True),  # a skip connection before the convolution
        ("000300", "1p0300", True),  # operations whose output is never used
        ("100030", "300010", False),  # the same operations in another order
        ("30s0ss", "3300ss", False),  # one convolution used twice, against two
    ],
)
def test_nb201_cells_are_judged_by_the_network_that_they_are(first, second, same):
    found = identities(cells(first, second), "nb201")
    assert (found[0] == found[1]) == same


def test_nb101_cells_are_pruned_first():
    conv, pool = "conv3x3-bn-relu", "maxpool3x3"
    graphs = [
        Graph("plain", [(0, 1), (1, 2)], ["input", conv, "output"]),
        Graph("dead end", [(0, 1), (0, 2), (2, 3)], ["input", pool, conv, "output"]),
        Graph("unreached", [(0, 1), (1, 3), (2, 3)], ["input", conv, pool, "output"]),
        Graph("other", [(0, 1), (0, 2), (1, 3), (2, 3)], ["input", pool, conv, "output"]),
    ]
    assert identities(Dataset.from_graphs(graphs), "").tolist() == [0, 0, 0, 1]


def test_a_molecule_is_the_same_however_it_is_spelt(tmp_path):
    pytest.importorskip("rdkit")
    spellings = ["CS(C)=O", "C[S+](C)[O-]", "Oc1ccccn1", "O=c1cccc[nH]1", "OCC", "[H]OC([H])([H])C", "COC"]
    (tmp_path / "m.csv").write_text("\n".join(["smiles", *spellings]))
    assert identities(read_graphs(tmp_path / "m.csv").graphs, "molecules").tolist() == [0, 0, 1, 1, 2, 2, 3]


def test_blocks_are_even_and_never_cut_a_group_or_a_duplicate():
    graphs = (Graph(str(row), [], features=[[row % 390]]) for row in range(400))
    dataset = Dataset.from_graphs(graphs, columns={"group": np.arange(400) // 2})
    blocks = assign_blocks(dataset, identities(dataset, ""))
    assert (blocks[::2] == blocks[1::2]).all() and (blocks[:10] == blocks[390:]).all()
    assert len(np.bincount(blocks)) == 20 and np.ptp(np.bincount(blocks)) <= 4
