import pytest

RUNS_CODE = """
    import os
    class Call:
        def __reduce__(self):
            return os.mkdir, ("ran",)
"""
FORMATS = pytest.mark.parametrize("zipped", [True, False])


@FORMATS
def test_plain_data_loads(repaired, zipped):
    outcome = repaired(f"""
        import argparse, collections, io, scipy.sparse
        graph = pyg.data.Data(x=torch.ones(2, 1), name="a")
        saved = [
            graph, pyg.data.Batch.from_data_list([graph] * 2), np.arange(3), np.float32(2),
            scipy.sparse.eye(2).tocsr(), argparse.Namespace(a=1), collections.defaultdict(list, a=[1]),
        ]
        file = io.BytesIO()
        torch.save(saved, file, _use_new_zipfile_serialization={zipped})
        file.seek(0)
        graph, batch, array, number, matrix, *rest = torch.load(file, "cpu")
        assert (graph.x.tolist(), graph.name, batch.batch.tolist()) == ([[1], [1]], "a", [0, 0, 1, 1])
        assert (array.tolist(), number, matrix.sum(), rest) == ([0, 1, 2], 2, 2, saved[5:])
    """)
    assert outcome.acted == ["torch.load of plain data"]


@FORMATS
@pytest.mark.parametrize("saved", ["Call()", "pyg.data.Data(y=Call())", "np.array([Call()])"])
def test_a_file_that_would_run_code_is_refused(repaired, tmp_path, saved, zipped):
    repaired(
        RUNS_CODE,
        f"""
        torch.save({saved}, "file.pt", _use_new_zipfile_serialization={zipped})
        with raises(GnnswapError, match="mkdir.*--trust-pickles"):
            torch.load("file.pt")
        """,
    )
    assert not (tmp_path / "ran").exists()


def test_a_module_that_a_file_names_is_not_imported(repaired, tmp_path):
    (tmp_path / "own.py").write_text("from torch_geometric.data import Data\nclass Own(Data): pass")
    outcome = repaired("""
        import own, sys
        torch.save(own.Own(y=1), "file.pt")
        assert type(torch.load("file.pt")) is own.Own
        del sys.modules["own"]
        with raises(GnnswapError, match="own.Own"):
            torch.load("file.pt")
        assert "own" not in sys.modules
    """)
    assert outcome.acted == ["torch.load of plain data"]


def test_a_trusted_file_may_hold_anything(repaired, tmp_path):
    outcome = repaired(RUNS_CODE, "torch.save(Call(), 'file.pt'); torch.load('file.pt')", trusted=True)
    assert outcome.acted == ["torch.load of any object"]
    assert (tmp_path / "ran").exists()


def test_weights_need_no_repair_and_an_explicit_choice_holds(repaired):
    outcome = repaired(
        """
        import pickle
        torch.save({"a": torch.ones(1)}, "weights.pt")
        assert torch.load("weights.pt") == {"a": 1}
        torch.save(np.ones(1), "array.pt")
        with raises(pickle.UnpicklingError):
            torch.load("array.pt", weights_only=True)
        """,
        trusted=True,
    )
    assert outcome.acted == []
