"""How often `predict`'s 90% intervals hold the labels of graphs that no model or calibration has seen.

    python benchmarks/interval_coverage.py [--dataset esol] [--draws 5]

Each draw sets a third of a bundled set aside, duplicates together, and trains on a file of the rest.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import gnnswap

MOST_GRAPHS = 3000


def gnnswap_command(*arguments: object) -> None:
    command = [sys.executable, "-m", "gnnswap", *map(str, arguments), "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)


def one_draw(options: argparse.Namespace, draw: int, folder: Path) -> list[dict[str, object]]:
    dataset, rng = gnnswap.load_dataset(options.dataset, options.target), np.random.default_rng(draw)
    dataset = dataset.subset(rng.permutation(len(dataset))[:MOST_GRAPHS])
    groups = np.unique(dataset.columns.get("group", dataset.ids), return_inverse=True)[1]
    aside = rng.permutation(groups.max() + 1)[groups] % 3 == 0
    labels = next(iter(dataset.targets.values()))
    bare = replace(dataset, targets={"y": labels}, columns={})
    gnnswap.write_jsonl(bare.subset(np.flatnonzero(~aside)), known := folder / "known.jsonl")
    gnnswap.write_jsonl(bare.subset(np.flatnonzero(aside)), new := folder / "new.jsonl")
    run = ("run", "--dataset", known, "--layer", "upstream", "--epochs", options.epochs, "--seeds", "0-4")
    gnnswap_command(*run, "--set", "split_seed=0", "--out", folder / "one")
    gnnswap_command(*run, "--out", folder / "own")
    one, own = (next(folder.glob(f"{name}/pyg/*/upstream")) for name in ("one", "own"))
    gnnswap_command("refit", one, "--out", folder / "refit")
    models = {
        "one run": min(one.iterdir()),
        "5 runs, one split": one,
        "5 runs, 5 splits": own,
        "refit of 5 runs": folder / "refit",
    }
    rows: list[dict[str, object]] = []
    for name, path in models.items():
        with gnnswap.load_predictor(path) as predictor:
            table = predictor.predict(new).assign(y=labels[aside]).dropna(subset="prediction")
        covered = table["y"].between(table["low"], table["high"]).mean()
        rows.append({"models": name, "covered": covered, "width": (table["high"] - table["low"]).median()})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dataset", default="esol")
    parser.add_argument("--target")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--epochs", type=int, default=50)
    options = parser.parse_args()
    rows = []
    for draw in range(options.draws):
        with tempfile.TemporaryDirectory() as scratch:
            rows += one_draw(options, draw, Path(scratch))
    summary = {"covered": ["mean", "min", "max"], "width": "mean"}
    print(pd.DataFrame(rows).groupby("models", sort=False).agg(summary).round(3).to_string())


if __name__ == "__main__":
    main()
