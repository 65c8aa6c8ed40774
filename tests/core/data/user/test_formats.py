"""The same table in every format."""

import json

import networkx as nx
import pandas as pd
import pytest

from gnnswap.data.user.reading import read_graphs
from gnnswap.errors import InputError
from support.graph_files import chain, load, write

Chem = pytest.importorskip("rdkit.Chem")
TABLE = pd.DataFrame(
    {
        "smiles": ["OCC", "c1ccccc1N", "CC(=O)[O-]", "CCCl"],
        "id": ["caf\u00e9", "b", "c", "d"],
        "y": [0.1, -1234.5, 3, None],
    }
)


def to_sdf(path):
    with Chem.SDWriter(str(path)) as writer:
        for smiles, name, label in TABLE.itertuples(index=False):
            molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
            molecule.SetProp("_Name", name)
            if label == label:
                molecule.SetProp("Y", str(label))
            writer.write(molecule)


WRITERS = {
    **{f"m.csv.{suffix}": TABLE.to_csv for suffix in ("gz", "bz2", "xz", "zip")},
    "utf16.tsv": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16"),
    "windows.csv": lambda path: TABLE.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "mol.csv": TABLE.rename(columns={"smiles": "Mol"}).to_csv,
    "chembl.csv": TABLE.rename(columns={"smiles": "CANONICAL_SMILES"}).to_csv,
    "m.xlsx": lambda path: TABLE.to_excel(path, startrow=2),
    "m.parquet": TABLE.astype({"y": "float32"}).set_axis([7, 3, 9, 4]).to_parquet,
    "m.json": lambda path: TABLE.to_json(path, orient="records", indent=2),
    "m.smi": lambda path: TABLE.to_csv(path, sep=" ", index=False, na_rep="NA"),
    "m.sdf": to_sdf,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_as_its_csv_does(tmp_path, name):
    TABLE.to_csv(tmp_path / "plain.csv", index=False)
    WRITERS[name](tmp_path / name)
    assert load(tmp_path / name).checksum() == load(tmp_path / "plain.csv").checksum()


def test_an_option_names_the_molecule_column_and_smiles_outranks_mol(tmp_path):
    path = write(tmp_path / "m.csv", "mol\nsmiles,Product,mol,y\nC,CC,CCCCC,1\nO,CCC,CCCCC,2\n")
    assert load(path).node_counts.tolist() == [1, 1]
    assert load(path, molecule_column="product").node_counts.tolist() == [2, 3]
    with pytest.raises(InputError, match="named 'other'"):
        load(path, molecule_column="other")


def test_a_workbook_must_have_one_sheet_of_graphs(tmp_path):
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        for name, table in {"Notes": TABLE[["id"]], "A": TABLE, "B": TABLE}.items():
            table.to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="in the sheets 'A' and 'B'"):
        load(tmp_path / "m.xlsx")


def test_a_json_table_by_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match='orient="records"'):
        load(write(tmp_path / "m.json", TABLE.to_json()))


def test_a_smiles_list_has_ids_and_no_header(tmp_path):
    graphs = read_graphs(write(tmp_path / "m.smi", "# solvents\nCCO ethyl alcohol\nC\tCO\nO\n")).graphs
    assert (graphs.ids.tolist(), graphs.node_counts.tolist()) == (["ethyl alcohol", "CO", "2"], [3, 1, 1])


def test_a_damaged_sdf_record_costs_no_other(tmp_path):
    to_sdf(path := tmp_path / "m.sdf")
    write(path, path.read_bytes()[:150] + b"\n$$$$\n" + path.read_bytes())
    with pytest.raises(InputError, match="molecule 1: it is not a valid MOL block"):
        load(path)
    assert load(path, skip_faulty=True).target("y").tolist() == [0.1, -1234.5, 3]


def test_graphs_read_alike_from_lines_an_array_and_parquet(tmp_path):
    records = [chain(n, y=n / 4) for n in (1, 2, 3)]
    pd.DataFrame(records).to_parquet(tmp_path / "g.parquet")
    write(tmp_path / "g.json", json.dumps(records))
    write(tmp_path / "g.jsonl", records)
    assert len({load(path).checksum() for path in tmp_path.iterdir()}) == 1


def network(kind=nx.Graph, **changes):
    graph = kind(y=1.5)
    graph.add_nodes_from([((0, 1), {"op": "b", "size": [1, 2]}), ("x", {"op": "a", "size": [3, 4]})])
    graph.add_edge("x", (0, 1), weight=0.5)
    return {**nx.node_link_data(graph, edges="links"), **changes}


@pytest.mark.parametrize(("kind", "edges"), [(nx.Graph, [[0, 1], [1, 0]]), (nx.MultiDiGraph, [[1, 0]])])
def test_node_link_reads_as_json_lines_does(tmp_path, kind, edges):
    nodes = {"nodes": ["b", "a"], "node_features": [[1, 2], [3, 4]]}
    plain = write(
        tmp_path / "g.jsonl", [{**nodes, "edges": edges, "edge_features": [[0.5]] * len(edges), "y": 1.5}]
    )
    assert (
        load(write(tmp_path / "g.json", json.dumps(network(kind), indent=1))).checksum()
        == load(plain).checksum()
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"directed": None}, "whether its edges are directed"),
        ({"links": [{"source": "x", "target": 5}]}, "leads to 5"),
        ({"links": [], "nodes": [{"id": 1}, {"id": 1}]}, "the same id"),
        ({"links": [], "nodes": [{"id": 1, "op": "a", "colour": "red"}]}, "could each be the label"),
        ({"links": [], "nodes": [{"id": 1, "op": "a", "cost": [1, 2]}]}, r"\(op, cost\), but"),
    ],
)
def test_an_unclear_node_link_graph_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        load(write(tmp_path / "g.jsonl", [network(), network(**changes)]))
