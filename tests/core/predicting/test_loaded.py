"""`gnnswap.load_predictor`"""

import json
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Batch, Data

import gnnswap
from gnnswap.execute.resident import Resident
from support.graph_files import chain, write
from support.integer_graphs import write_integer_graphs
from support.predictions import PIPELINES, TINY, held_out, table

STORED = Path(__file__).parents[2] / "stored"
GRAPHS = [json.loads(line) for line in PIPELINES.read_text().splitlines()]
PROGRAM = """
import os, sys, gnnswap, psutil
predictor = gnnswap.load_predictor(sys.argv[1])
first = predictor.predict(sys.argv[2])
if not (child := os.fork()):
    os._exit(not predictor.predict(sys.argv[2]).equals(first))
assert not os.waitpid(child, 0)[1] and predictor.predict(sys.argv[2]).equals(first)
started = psutil.Process().children(recursive=True)
del predictor
assert started and not psutil.wait_procs(started, 60)[1] and "torch" not in sys.modules
"""

pytestmark = [pytest.mark.usefixtures("warm"), pytest.mark.filterwarnings("ignore:.*low and high are blank")]


@pytest.fixture(scope="module")
def predictor(warm, runs):
    with gnnswap.load_predictor(runs[0].path.parent) as loaded:
        yield loaded


def test_it_gives_what_the_command_prints(cli, runs, predictor):
    printed = table(cli("predict", runs[0].path.parent, PIPELINES))
    for graphs in (PIPELINES, str(PIPELINES), GRAPHS, iter(GRAPHS), pd.DataFrame(GRAPHS)):
        found = predictor.predict(graphs).set_index("id")
        assert list(found) == list(printed) and found.index.tolist() == printed.index.tolist()
        assert found.drop(columns="note").to_numpy() == pytest.approx(printed.drop(columns="note").to_numpy())
    assert (
        predictor.predict(GRAPHS, top=3)["id"].tolist() == printed["prediction"].nsmallest(3).index.tolist()
    )
    assert predictor.target == "y" and predictor.metrics["mae"] > 0 and "3 models" in str(predictor)


def test_smiles_are_taken_alone_in_a_list_or_in_a_frame():
    pytest.importorskip("rdkit")
    with pytest.warns(UserWarning, match="low and high are blank"):
        molecules = gnnswap.load_predictor(STORED / "format-1-molecules")
    texts = ["CCO", "C1C", None, float("nan"), "C[Pb]C", 5, "C/C=C/C"]
    found = molecules.predict(texts)
    assert (
        (found["note"] == "").tolist() == found["prediction"].notna().tolist() == [True, *[False] * 5, True]
    )
    assert molecules.predict("C/C=C/C")["prediction"].item() == pytest.approx(
        found["prediction"][6], rel=1e-5
    )
    assert "not a valid SMILES" in molecules.predict("C1C")["note"].item()
    assert molecules.predict([]).empty
    frame = pd.DataFrame({"drawn": texts}, index=list("abcdefg"))
    for again in (molecules.predict(frame, molecule_column="drawn"), molecules.predict(frame["drawn"])):
        assert again["prediction"].equals(found["prediction"].set_axis(frame.index))
    best = molecules.predict(frame["drawn"], best_first=True)
    assert frame["drawn"][best.index[:2]].tolist() == best["smiles"][:2].tolist()
    with pytest.raises(gnnswap.InputError, match="does not have a column named arch or smiles"):
        molecules.predict(frame)


def test_data_objects_are_taken_alone_in_a_list_or_as_a_batch(tmp_path):
    run = STORED / "format-1-integers"
    items = torch.load(write_integer_graphs(tmp_path / "g.pt"), weights_only=False)
    stored, integers = held_out(run)["prediction"], gnnswap.load_predictor(run)
    rows = stored.index.astype(int)
    for graphs in (items, Batch.from_data_list(items)):
        assert integers.predict(graphs)["prediction"][rows].tolist() == pytest.approx(
            stored.tolist(), rel=1e-4
        )
    assert integers.predict(items[rows[0]])["prediction"].item() == pytest.approx(stored.iloc[0], rel=1e-4)
    merged = Data(**Batch.from_data_list(items).to_dict())
    assert "batch of several graphs" in integers.predict(merged)["note"].item()


def test_a_frame_holds_the_features(train, tmp_path):
    graphs = [chain(2 + n % 7, heat=n, y=n + n % 7) for n in range(30)]
    (record,) = train(
        "--dataset", write(tmp_path / "g.jsonl", graphs), "--feature", "heat", "--layer", "gcn", *TINY
    )
    found = gnnswap.load_predictor(record["path"]).predict(pd.DataFrame([*graphs, chain(3)])).set_index("id")
    stored = held_out(record["path"])["prediction"]
    assert found["prediction"][stored.index].tolist() == pytest.approx(stored.tolist(), rel=1e-4)
    assert "heat has no value" in found["note"]["30"]


def test_the_models_are_loaded_once_and_outlast_bad_input(runs, tmp_path):
    with gnnswap.load_predictor(shutil.copytree(runs[0].path, tmp_path / "run")) as loaded:
        first = loaded.predict(GRAPHS)
        shutil.rmtree(tmp_path / "run")
        for wrong in (5, "missing.csv", [{"nodes": [[1.5]], "edges": []}]):
            with pytest.raises(gnnswap.InputError):
                loaded.predict(wrong)
        assert loaded.predict(GRAPHS).equals(first)


def test_an_interrupted_call_does_not_answer_the_next(runs, monkeypatch):
    loaded = gnnswap.load_predictor(runs[0].path)
    expected = loaded.predict(GRAPHS[1])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Resident, "_answer", lambda self: signal.default_int_handler(signal.SIGINT, None))
        loaded.predict(GRAPHS[0])
    assert loaded.predict(GRAPHS[1]).equals(expected)


def test_threads_and_copies_get_their_own_answers(predictor):
    expected = [predictor.predict(graph)["prediction"].item() for graph in GRAPHS[:12]]
    with ThreadPoolExecutor(4) as pool:
        assert [each["prediction"].item() for each in pool.map(predictor.predict, GRAPHS[:12])] == expected
    assert pickle.loads(pickle.dumps(predictor)).predict(GRAPHS[0])["prediction"].item() == expected[0]


@pytest.mark.checkout("autobuild")
@pytest.mark.checkout("flowerformer")
def test_two_plugins_work_side_by_side_and_leave_the_caller_alone():
    def state():
        streams = random.getstate(), pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()
        return Path.cwd(), dict(os.environ), list(sys.path), torch.get_num_threads(), streams

    before, folders = state(), [STORED / "format-1" / name for name in ("autobuild", "flowerformer")]
    for folder, loaded in zip(folders, list(map(gnnswap.load_predictor, folders)), strict=True):
        stored = held_out(folder)["prediction"]
        found = loaded.predict(GRAPHS).set_index("id")["prediction"][stored.index]
        assert found.tolist() == pytest.approx(stored.tolist(), rel=1e-4)
    assert state() == before


def test_a_program_may_fork_needs_no_torch_and_leaves_no_process(runs):
    command = [sys.executable, "-c", PROGRAM, runs[0].path, PIPELINES]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
