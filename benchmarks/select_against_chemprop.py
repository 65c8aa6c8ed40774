"""The ensemble of `select --metric rmse` against chemprop's default model, and its intervals' coverage.

    python benchmarks/select_against_chemprop.py --chemprop PATH/TO/chemprop [DATASET[:SPLITS] ...]

Both are scored on the test graphs that gnnswap does not refuse. `select` is given only half of them, on which
it calibrates its intervals, so the coverage is that of the other half.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from chemprop_peer import FIRST_SEED, SPLITS, chemprop, chemprop_predictions, split_file

import gnnswap


def one_split(file: Path, given: argparse.Namespace) -> pd.DataFrame:
    table = pd.read_csv(file)
    test = table.query("split == 'test'").sample(frac=1, random_state=0)
    unseen = test.index[::2]
    with tempfile.TemporaryDirectory() as folder:
        table.drop(unseen).to_csv(known := Path(folder, file.name), index=False)
        answer = gnnswap.select(
            known, metric="rmse", budget=given.budget, jobs=given.jobs, out=Path(folder, "out")
        )
        print(answer, file=sys.stderr)
        with gnnswap.load_predictor(answer.path) as predictor:
            scored = predictor.predict(test["smiles"])
    chemprop(given.chemprop, file)
    return scored.assign(y=test["y"], theirs=chemprop_predictions(file), unseen=test.index.isin(unseen))


def rmse(table: pd.DataFrame, column: str) -> float:
    return ((table[column] - table["y"])[table["prediction"].notna()] ** 2).mean() ** 0.5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(SPLITS))
    parser.add_argument("--chemprop", type=Path, default=Path("chemprop"))
    parser.add_argument("--folder", type=Path, default=Path("runs/benchmarks/molecules"))
    parser.add_argument("--budget", default="10m")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    print("| Data | Splits | RMSE | chemprop | Difference | Covered | Refused |")
    for name, _, count in (text.partition(":") for text in given.datasets):
        files = [split_file(name, FIRST_SEED + at, given.folder) for at in range(int(count or SPLITS[name]))]
        tables = [one_split(file, given) for file in files]
        ours, theirs = (np.mean([rmse(table, side) for table in tables]) for side in ("prediction", "theirs"))
        every = pd.concat(tables)
        unseen = every[every["unseen"]].dropna(subset="prediction")
        covered = unseen["y"].between(unseen["low"], unseen["high"]).mean()
        print(
            f"| `{name}` | {len(files)} | {ours:.3f} | {theirs:.3f} | {ours / theirs - 1:+.0%} "
            f"| {covered:.1%} of {len(unseen)} | {every['prediction'].isna().sum()} |",
            flush=True,
        )
