"""GPUs are simulated here: what torch reports of them is replaced."""

import os
import tempfile
from collections import Counter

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


def test_the_free_memory_of_each_gpu_is_told(three_gpus_one_busy):
    assert machine.free_device_mb(None, 1000) == {"cuda:0": 8192, "cuda:2": 8192}
    assert machine.free_device_mb("cuda:1", 1000) == {"cuda:1": 0}


@pytest.fixture
def slots(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 12)

    def count(devices, jobs=None, threads=1, host_mb=60_000, share_gpus=True):
        return Counter(machine.device_slots(devices, jobs, threads, host_mb, 1000, share_gpus))

    return count


def test_jobs_follow_cores_and_memory(slots):
    cpu = {"cpu": 0}
    assert slots(cpu) == {"cpu": 12}
    assert slots(cpu, threads=4) == slots(cpu, host_mb=3000) == slots(cpu, jobs=3) == {"cpu": 3}
    assert slots(cpu, host_mb=0) == {"cpu": 1}


def test_a_gpu_takes_several_runs_within_cores_and_both_memories(slots):
    large, two = {"cuda:0": 80_000}, {"cuda:0": 80_000, "cuda:2": 80_000}
    assert slots(large) == {"cuda:0": 8}
    assert slots(two) == {"cuda:0": 6, "cuda:2": 6}
    assert slots(large, threads=4) == slots(large, host_mb=8000) == {"cuda:0": 3}
    assert slots(large | {"cuda:2": 4000}) == {"cuda:0": 8, "cuda:2": 2}  # four, but for their contexts
    assert slots({"cuda:1": -1}) == slots({"cuda:1": 80_000}, host_mb=0) == {"cuda:1": 1}
    assert slots(two, share_gpus=False) == {"cuda:0": 1, "cuda:2": 1}
    assert slots(two, jobs=3, share_gpus=False) == {"cuda:0": 2, "cuda:2": 1}
    assert slots(large, jobs=20) == {"cuda:0": 20}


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
