"""Which column is the label, and what is said about the rest of a file."""

import pytest
import torch
from torch_geometric.data import Data

from gnnswap import load_dataset
from gnnswap.errors import InputError
from support.graph_files import arch, chain, write


def sheet(tmp_path, header, row):
    lines = [f"arch,{header}", *(f"{arch(k)},{row.format(k=k, v=k * 7 % 10)}" for k in range(1, 9))]
    return write(tmp_path / "m.csv", "\n".join(lines))


@pytest.mark.parametrize(
    "cell", ["{v}.5%", "{v}.5 %", "{v}.5 ms", "{v}.5µs", "${v}.5", '"{v},5 kcal/mol"', "{v}.5 °C"]
)
def test_a_label_with_a_unit_is_read_and_a_row_number_is_no_rival(tmp_path, cell):
    dataset = load_dataset(sheet(tmp_path, "Entry,Yield", "{k}," + cell))
    assert dataset.target("Yield").tolist() == [k * 7 % 10 + 0.5 for k in range(1, 9)]


@pytest.mark.parametrize("cell", ["{v}%", ">{v}", "{v} ± 1", "~{v}.5", "{v}-12", "{k}"])
def test_a_label_is_not_guessed_where_another_column_could_be_it(tmp_path, cell):
    with pytest.raises(InputError, match="--target: 'weight', 'result'"):
        load_dataset(sheet(tmp_path, "weight,result", "{v}," + cell))


def test_names_are_no_rivals_and_a_row_number_is_no_label(tmp_path):
    assert list(load_dataset(sheet(tmp_path, "name,bp", "{k}-butanol,{v}")).targets) == ["bp"]
    with pytest.raises(InputError, match="only numbers the rows"):
        load_dataset(sheet(tmp_path, "No.,grade", "{k},high"))


@pytest.mark.parametrize("odd", ["2 s", "2"])
def test_mixed_units_are_refused(tmp_path, odd):
    with pytest.raises(InputError, match=r"line 3: .* one unit"):
        load_dataset(write(tmp_path / "m.csv", f"arch,y\n{arch(1)},5 ms\n{arch(2)},{odd}\n"))


@pytest.mark.parametrize("sizes", [(4, 5, 6), (4, 4, 4)])
def test_labels_of_nodes_are_refused(tmp_path, sizes):
    def save(shape):
        items = [
            Data(torch.rand(n, 2), torch.zeros(2, 0).long(), y=torch.rand(shape(n)), idx=n) for n in sizes
        ]
        torch.save(items, tmp_path / "graphs.pt")
        return tmp_path / "graphs.pt"

    with pytest.raises(InputError, match="y has a value for each node"):
        load_dataset(save(lambda nodes: (nodes,)))
    assert len(load_dataset(save(lambda nodes: (1, 4)), "y3")) == 3


@pytest.mark.parametrize("text", ["NCCO compound7", "NCCO |$;;;$|", "NCCO|$;;;$| x", "NCCO\tethanolamine é"])
def test_a_name_or_an_extension_may_follow_a_smiles(tmp_path, text):
    pytest.importorskip("rdkit")
    dataset = load_dataset(write(tmp_path / "m.csv", f"smiles,y\nCC,1\n{text},2\n"))
    assert dataset[1].labels == ["N", "C", "C", "O"]


def test_unused_columns_and_conflicting_labels_are_named_in_the_run_and_its_report(cli, tmp_path):
    rows = [chain(n, y=heat + n / 100, heat=heat, solvent="water") for n in range(2, 22) for heat in (1, 5)]
    result = cli(
        "run",
        "--dataset",
        write(tmp_path / "m.jsonl", rows),
        "--layer",
        "gcn",
        "--epochs",
        1,
        "--out",
        tmp_path,
    )
    for text in (result.stderr, cli("report", tmp_path, "--format", "markdown").stdout):
        assert "not used: heat and solvent" in text
        assert "far-apart values of y in 20 cases" in text
