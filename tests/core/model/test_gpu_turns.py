"""Real processes and real locks, on the pretend GPU."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from gnnswap.errors import GnnswapError
from support.commands import wait_until
from support.graph_files import chain, write

PATIENT = 300


@pytest.fixture
def play(launcher, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return lambda *role: launcher.call("support.gpu_sharers:share", tmp_path, *role)


@pytest.fixture
def beside(play, tmp_path):
    @contextmanager
    def other_run(*role):
        with ThreadPoolExecutor() as pool:
            other = pool.submit(play, *role)
            try:
                wait_until(lambda: (tmp_path / "started").exists() or other.done(), "the other run")
                yield pool
            finally:
                (tmp_path / "stop").touch()
            other.result()

    return other_run


def test_runs_that_ask_at_once_each_have_the_gpu_alone_and_the_rest_goes_on(play, beside, tmp_path):
    with beside("work") as pool:
        names = ("first", "second")
        assert list(pool.map(lambda name: play("time_alone", PATIENT, names, name), names)) == [(True, 0)] * 2
        steps = (tmp_path / "steps").stat().st_size
        wait_until(lambda: (tmp_path / "steps").stat().st_size > steps, "the other run to go on")


def test_a_run_that_has_not_started_the_gpu_holds_up_no_one(play, beside):
    with beside("hold", False):
        assert play("time_alone", 0) == (True, 0)


def test_a_killed_run_holds_up_no_one(play):
    with pytest.raises(GnnswapError, match="killed"):
        play("be_killed")
    assert play("time_alone", 0) == (True, 0)


def test_beside_a_run_that_cannot_give_way_there_is_a_score_but_no_latency(play, beside, tmp_path):
    file = write(tmp_path / "graphs.jsonl", [chain(size, y=size) for size in range(2, 32)])
    with beside("hold"):
        measured = play("impatient_trial", file)
    assert measured.metrics["mae"] > 0
    assert measured.cost.latency_ms_per_graph is None
