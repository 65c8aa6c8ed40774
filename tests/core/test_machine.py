"""GPUs are simulated here: what torch reports of them is replaced."""

import os
import tempfile

import pytest
import torch

from gnnswap import machine
from gnnswap.errors import InputError


@pytest.fixture
def three_gpus_one_busy(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (0 if gpu == "cuda:1" else 8 << 30, 8 << 30))


def test_the_default_is_the_free_gpus(three_gpus_one_busy):
    assert machine.find_devices(None, 1000) == ("cuda:0", "cuda:2")
    assert machine.find_devices("cuda:1", 1000) == ("cuda:1",)
    assert machine.find_devices("cpu", 1000) == ("cpu",)
    with pytest.raises(InputError, match="no device cuda:3"):
        machine.find_devices("cuda:3", 1000)


def test_jobs_follow_cores_memory_and_gpus(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 8)
    assert len(machine.device_slots(("cpu",), None, 1, 60)) == 8
    assert len(machine.device_slots(("cpu",), None, 4, 60)) == 2
    assert len(machine.device_slots(("cpu",), None, 1, 3)) == 3
    assert len(machine.device_slots(("cpu",), None, 1, 0)) == 1
    assert machine.device_slots(("cuda:0", "cuda:2"), None, 1, 60) == ["cuda:0", "cuda:2"]
    assert machine.device_slots(("cuda:0", "cuda:2"), 3, 1, 60) == ["cuda:0", "cuda:2", "cuda:0"]


@pytest.mark.parametrize(("device", "visible"), [("cpu", ""), ("cuda:1", "7"), ("cuda", "5,7")])
def test_a_worker_sees_only_its_own_gpu(monkeypatch, device, visible):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    assert machine.claim_device(device) == device.partition(":")[0]
    assert os.environ["CUDA_VISIBLE_DEVICES"] == visible


def test_a_gpu_that_cannot_be_asked_is_passed_over(three_gpus_one_busy, monkeypatch):
    def ask(gpu):
        if gpu == "cuda:0":
            raise RuntimeError("CUDA error: out of memory")
        return 8 << 30, 8 << 30

    monkeypatch.setattr(torch.cuda, "mem_get_info", ask)
    assert machine.find_devices(None, 0) == ("cuda:1", "cuda:2")


def test_cluster_workers_spread_over_the_gpus(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gpus = ("cuda:0", "cuda:2")
    with machine.least_used(gpus) as first:
        with machine.least_used(gpus) as second, machine.least_used(gpus) as third:
            assert (first, second, third) == ("cuda:0", "cuda:2", "cuda:0")
        with machine.least_used(gpus) as again:
            assert again == "cuda:2"


@pytest.mark.parametrize(
    ("own", "root", "limit", "usage"),
    [
        ("0::", "", "memory.max", "anon"),
        ("3:cpu:/\n4:memory:", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_slurm_jobs_memory_limit_is_found(monkeypatch, tmp_path, own, root, limit, usage):
    (tmp_path / "own").write_text(f"{own}/slurm/job_7/step_0\n")
    (step := tmp_path / root / "slurm/job_7/step_0").mkdir(parents=True)
    (step / limit).write_text("max\n")
    (step.parent / limit).write_text(f"{100 << 20}\n")
    (step.parent / "memory.stat").write_text(f"file {50 << 20}\n{usage} {30 << 20}\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    assert machine.free_memory_mb() == 70
