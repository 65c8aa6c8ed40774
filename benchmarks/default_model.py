"""The default `pyg` host with `--layer gen` and no `--set`: against chemprop, and on nn-Meter's networks.

    python benchmarks/default_model.py molecules --chemprop PATH/TO/chemprop
    python benchmarks/default_model.py networks

Each command has one thread. Times are those of whole commands, with start-up, scoring and baselines.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from chemprop_peer import FIRST_SEED, SPLITS, chemprop, split_file
from processes import Cost, measure

NETWORKS = (("nnmeter", 520, 5), ("nnmeter", 5200, 5), ("nnmeter-by-family", 520, 13))
"""Each with its training graphs and its number of seeds."""


def run(*arguments: object) -> tuple[list[dict[str, Any]], Cost]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gnnswap", "run", "--layer", "gen", "--json", "--device", "cpu"]
        cost = measure([*command, "--out", out, *arguments])
    return [json.loads(line) for line in cost.stdout.splitlines()], cost


def molecules(program: Path, folder: Path) -> None:
    print("| Data | Splits | RMSE | chemprop | Splits won | Trees | Ridge | CPU time | chemprop | Ratio |")
    for name, splits in SPLITS.items():
        rows = []
        for seed in range(FIRST_SEED, FIRST_SEED + splits):
            peer = chemprop(program, file := split_file(name, seed, folder))
            (record,), cost = run("--dataset", file)
            rmse, baselines = (
                record["metrics"]["rmse"],
                [record["context"][each]["rmse"] for each in ("trees", "ridge")],
            )
            rows.append((rmse, peer.rmse, rmse < peer.rmse, *baselines, cost.cpu_seconds, peer.cpu_seconds))
        ours, theirs, won, trees, ridge, time, peers_time = map(fmean, zip(*rows, strict=True))
        print(
            f"| `{name}` | {splits} | {ours:.3f} | {theirs:.3f} | {won * splits:.0f} | {trees:.3f} "
            f"| {ridge:.3f} | {time:.0f} s | {peers_time:.0f} s | {time / peers_time:.2f} |",
            flush=True,
        )


def networks() -> None:
    print("| Data | Training graphs | Seeds | Within 10% | Worst seed | MAPE | Trees | Ridge | CPU time |")
    for name, size, seeds in NETWORKS:
        seed_range = f"{FIRST_SEED}-{FIRST_SEED + seeds - 1}"
        records, cost = run("--dataset", name, "--train-size", size, "--seeds", seed_range, "--jobs", 1)
        within = [record["metrics"]["within_10pct"] for record in records]
        trees, ridge = (
            fmean(r["context"][each]["within_10pct"] for r in records) for each in ("trees", "ridge")
        )
        mape = fmean(record["metrics"]["mape"] for record in records)
        print(
            f"| `{name}` | {size:,} | {seeds} | {fmean(within):.1%} | {min(within):.1%} | {mape:.1%} "
            f"| {trees:.1%} | {ridge:.1%} | {cost.cpu_seconds / seeds:.0f} s |",
            flush=True,
        )
        for record in records if name.endswith("family") else ():
            groups, metrics = record["breakdown"]["group"], record["metrics"]
            counts = dict(zip(groups["names"], map(int, groups["graphs"].split()), strict=True))
            print(
                f"| {max(counts, key=counts.get)} | {metrics['within_10pct']:.1%} | {metrics['mape']:.1%} |"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("molecules", "networks"))
    parser.add_argument("--chemprop", type=Path, default=Path("chemprop"))
    parser.add_argument("--folder", type=Path, default=Path("runs/benchmarks/molecules"))
    given = parser.parse_args()
    molecules(given.chemprop, given.folder) if given.what == "molecules" else networks()
