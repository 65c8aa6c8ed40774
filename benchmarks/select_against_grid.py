"""`select` against the grid that it stands in for: 12 layers, 3 learning rates and 5 seeds.

    python benchmarks/select_against_grid.py [TASK ...]

The pick is trained at the grid's seeds, and so scored on the grid's splits. `select` has another split.
A grid takes up to an hour, so its scores and CPU time are kept in --folder. Delete them after a change.
"""

import argparse
import json
import shlex
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from processes import measure

TASKS = {
    "nb201": ("--dataset nb201", (1e-3, 3e-3, 1e-2)),
    "nbgraph": ("--dataset nbgraph", (1e-3, 3e-3, 1e-2)),
    "nb101-sample": ("--dataset nb101-sample", (1e-3, 3e-3, 1e-2)),
    "esol": ("--dataset esol", (1e-3, 3e-3, 1e-2)),
    "autobuild": ("--plugin autobuild --dataset nb201 --train-size 469", (1e-4, 1e-3, 1e-2)),
}
SEEDS = "100-104"


def gnnswap(words: str) -> tuple[list[dict], float]:
    """The JSON lines, and the CPU time. A failed run is among the lines."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gnnswap", *shlex.split(words), "--json", "--device", "cpu"]
        cost = measure([*command, "--out", out], allowed=(0, 1), memory=False)
    return [json.loads(line) for line in cost.stdout.splitlines()], cost.cpu_seconds


def tau(records: list[dict]) -> float:
    return fmean(record["metrics"].get("kendall_tau") or 0 for record in records)


def grid(name: str, folder: Path, jobs: int) -> dict:
    if not (kept := folder / f"{name}.json").exists():
        task, rates = TASKS[name]
        cells, seconds = defaultdict(list), 0.0
        for lr in rates:
            records, cpu = gnnswap(f"run {task} --layer all --seeds {SEEDS} --set lr={lr} --jobs {jobs}")
            seconds += cpu
            for record in records:
                cells[f"{record['layer']} at {lr:g}"].append(record)
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_text(
            json.dumps({"seconds": seconds, "taus": {cell: tau(each) for cell, each in cells.items()}})
        )
    return json.loads(kept.read_text())


def compare(name: str, found: dict, jobs: int) -> str:
    task = TASKS[name][0]
    (answer,), seconds = gnnswap(f"select {task} --budget none --jobs {jobs}")
    print(*answer["sentences"], answer["command"], sep="\n", file=sys.stderr)
    repeat = (
        answer["command"].removeprefix("gnnswap ").partition(" --seeds")[0].replace("--set split_seed=0", "")
    )
    picked = tau(gnnswap(f"{repeat} --seeds {SEEDS} --jobs {jobs}")[0])
    cell, best = max(found["taus"].items(), key=lambda item: item[1])
    return (
        f"| `{name}` | {cell} | {best:.3f} | {answer['layer']} | {picked:.3f} | {picked - best:+.3f} "
        f"| {found['seconds'] / 60:.0f} min | {seconds / found['seconds']:.2f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--folder", type=Path, default=Path("runs/benchmarks/grids"))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only-grids", action="store_true")
    given = parser.parse_args()
    print(
        "| Task | Best of the grid | Tau | Pick | Tau | Difference | The grid's CPU time | select's share |"
    )
    for name in given.tasks:
        found = grid(name, given.folder, given.jobs)
        print(name if given.only_grids else compare(name, found, given.jobs), flush=True)
