"""`Run.epochs` as a plugin's own loop uses it, on a clock that the test moves."""

import errno
import os
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from gnnswap.errors import GnnswapError, InputError
from gnnswap.plugins import saves as module
from gnnswap.plugins.context import Run
from gnnswap.plugins.saves import Saves, take_notes
from gnnswap.swap.streams import Stream, seed_everything
from gnnswap.swap.swapped import Placement, Swapped


class Killed(BaseException):
    pass


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    fake = SimpleNamespace(perf_counter=lambda: clock.now, time_ns=module.time.time_ns)
    monkeypatch.setattr(module, "time", fake)
    return clock


@pytest.fixture
def fit(tmp_path, clock):
    """Each epoch takes 50 seconds. Gives the weights, the notes, the seconds and the epochs trained."""

    def run(stop=None, loops=1, folder="run", extra=None, width=3):
        saves, trained = Saves(tmp_path / folder, 120), []
        seed_everything(0)
        original = nn.Sequential(nn.LazyLinear(2), nn.Dropout())
        placement = Placement(original, lambda layer, x: layer._layer(x), Stream(0, 0), False, False)
        swapped = Swapped(nn.Sequential(nn.Linear(width, 3), nn.Dropout()), placement)
        model = nn.Sequential(nn.Linear(3, width), swapped, nn.LazyLinear(1))
        model[0].unused = nn.LazyLinear(1)
        generator, rng = torch.Generator().manual_seed(1), np.random.default_rng(2)

        def train():
            for loop in range(loops):
                optimiser = torch.optim.Adam(model.parameters(), np.float64(0.1))
                schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [5])
                kept = {"sum": np.zeros(1), "extra": extra}
                for epoch in saves.epochs(8, (model, optimiser, schedule, generator, rng, kept), "cpu"):
                    if (loop, epoch) == stop:
                        raise Killed
                    kept["sum"] += rng.random() + np.random.randn()
                    x = torch.rand(4, 3, generator=generator) + torch.rand(()) + kept["sum"].item()
                    model(x).square().mean().backward()
                    if epoch % 2 == 0:  # so a gradient is carried over the save after the third
                        optimiser.step()
                        optimiser.zero_grad()
                        schedule.step()
                    trained.append(epoch)
                    clock.now += 50

        notes, seconds = saves.timed(train)
        return model[2].weight.tolist(), notes, seconds, trained

    return run


def test_it_saves_by_the_clock_and_counts_each_epoch_once(fit, tmp_path):
    whole = fit(folder="whole")
    with pytest.raises(Killed):
        fit(stop=(0, 3))
    assert not (tmp_path / "run").exists()
    with pytest.raises(Killed):
        fit(stop=(0, 6))
    assert fit() == (whole[0], {"resumed_after_epochs": [3]}, 400, [4, 5, 6, 7, 8])
    assert take_notes(tmp_path / "run") == ["resuming after epoch 3 of 8"]
    assert take_notes(tmp_path / "run") == []


def test_saving_is_not_counted_as_training(fit, clock, monkeypatch):
    monkeypatch.setattr(module, "write_whole", lambda *_: setattr(clock, "now", clock.now + 7))
    assert (fit()[2], clock.now) == (400, 414)


def test_each_of_several_loops_resumes_from_its_own_save(fit):
    whole = fit(loops=2, folder="whole")
    with pytest.raises(Killed):
        fit(loops=2, stop=(1, 6))
    assert fit(loops=2) == (whole[0], {"resumed_after_epochs": [6, 4]}, 800, [7, 8, 5, 6, 7, 8])


def test_one_changed_bit_or_another_runs_state_is_not_used(fit, tmp_path):
    whole = fit()
    content = bytearray((tmp_path / "run/loop1.state").read_bytes())
    (tmp_path / "run").rename(tmp_path / "other")
    assert fit(folder="other") == whole
    assert "from another run or release" in take_notes(tmp_path / "other")[0]
    content[len(content) // 2] ^= 1
    (tmp_path / "run").mkdir()
    (tmp_path / "run/loop1.state").write_bytes(content)
    assert fit() == whole
    assert "is damaged" in take_notes(tmp_path / "run")[0]


def test_a_state_that_does_not_fit_is_never_half_used(fit):
    fit()
    with pytest.raises(GnnswapError, match="does not fit"):
        fit(width=4)


def test_a_full_disk_loses_neither_the_run_nor_its_last_save(fit, tmp_path, monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    whole = fit(folder="whole")
    with pytest.raises(Killed):
        fit(stop=(0, 5))
    monkeypatch.setattr(os, "fsync", full)
    assert fit()[0] == whole[0]
    assert "No space left" in capsys.readouterr().out
    assert [file.name for file in (tmp_path / "run").rglob("*") if file.is_file()] == ["loop1.state"]
    assert fit()[:2] == (whole[0], {"resumed_after_epochs": [3]})


def test_what_could_not_be_loaded_is_named_once_and_not_saved(fit, tmp_path):
    fit(extra=Fraction(1, 3))
    (note,) = take_notes(tmp_path / "run")
    assert "fractions.Fraction" in note and not module.has_state(tmp_path / "run")


@pytest.mark.parametrize(
    ("error", "kept"),
    [
        (MemoryError(), True),
        (OSError(), True),
        (RuntimeError("CUDA out of memory"), True),
        (KeyError(), False),
    ],
)
def test_only_a_failure_of_the_machine_keeps_the_state(tmp_path, error, kept):
    with pytest.raises(type(error)), Saves(tmp_path).dropped_on_failure():
        raise error
    assert tmp_path.exists() == kept


def test_misuse_is_refused_even_in_a_run_too_short_to_save():
    saves = Saves()
    with pytest.raises(InputError, match="cannot save a list"):
        next(saves.epochs(1, ([],), "cpu"))
    with pytest.raises(InputError, match="inside another"):
        [list(saves.epochs(1, (), "cpu")) for _ in saves.epochs(1, (), "cpu")]


def test_a_tracked_loader_counts_the_skipped_epochs(tmp_path):
    def shown():
        steps = []
        run = Run(
            *[None] * 8, "cpu", None, None, progress=lambda *step: steps.append(step), saves=Saves(tmp_path)
        )
        loader = run.track("ab", 3)
        for _ in run.epochs(3, {}, {}):
            list(loader)
        return steps

    assert shown() == [(done, 6) for done in range(1, 7)]
    assert shown() == [(5, 6), (6, 6)]
