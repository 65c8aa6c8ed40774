import runpy
from pathlib import Path

import pytest

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.sets import nb201
from gnnswap.data.user.reading import read_graphs
from gnnswap.data.user.writing import write_jsonl
from gnnswap.errors import InputError
from support.graph_files import load

SAMPLES = Path(__file__).parents[4] / "examples/graphs"


@pytest.mark.parametrize("labels", [["a", "\u00e9"], []])
def test_a_data_set_reads_back_the_same(tmp_path, labels):
    graphs = [Graph(f"={n}", [(0, 1)] * n, labels, [[0.1], [n / 3]], [[1e-8, 2]] * n) for n in range(4)]
    columns = {"split": ["train", "test"] * 2, "group": list("abcd")}
    dataset = Dataset.from_graphs(graphs, {"FID-1k": [1 / 3, 2, 3, 4]}, columns)
    write_jsonl(dataset, tmp_path / "g.jsonl")
    assert load(tmp_path / "g.jsonl").checksum() == dataset.checksum()


def test_cells_keep_their_family(tmp_path):
    cells = [nb201.cell(name, [name] * 6) for name in nb201.OPERATIONS]
    write_jsonl(Dataset.from_graphs(cells), tmp_path / "g.jsonl")
    file = read_graphs(tmp_path / "g.jsonl")
    assert (file.family, file.graphs.vocabulary) == ("nb201", nb201.VOCABULARY)


def test_a_target_cannot_overwrite_the_graph(tmp_path):
    with pytest.raises(InputError, match="'edges'"):
        write_jsonl(Dataset.from_graphs([Graph("a", [], ["a"])], {"edges": [0]}), tmp_path / "g.jsonl")


def test_the_samples_are_what_their_script_writes(tmp_path):
    runpy.run_path(str(SAMPLES / "generate.py"))["write"](tmp_path)
    for name in ("pipelines.jsonl", "candidates.jsonl"):
        assert (tmp_path / name).read_text() == (SAMPLES / name).read_text()
