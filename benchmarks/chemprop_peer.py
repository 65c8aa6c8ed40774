"""The molecule sets as files with fixed splits, and chemprop's default model on them.

chemprop is no dependency of gnnswap. Install it in an environment of its own, and give its path.
"""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from processes import measure

import gnnswap

SPLITS = {"freesolv": 5, "esol": 5, "lipophilicity": 3}
FIRST_SEED = 100
"""The defaults were developed on lower seeds."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Result:
    rmse: float
    wall_seconds: float
    cpu_seconds: float


def split_file(name: str, seed: int, folder: Path) -> Path:
    """A CSV with the columns smiles, y and split: 80% train, 10% val and 10% test, at random."""
    dataset = gnnswap.load_dataset(name)
    place = np.random.default_rng(seed).permutation(len(dataset)) / len(dataset)
    table = {
        "smiles": [text.strip() for text in dataset.columns["smiles"]],
        "y": next(iter(dataset.targets.values())),
        "split": np.select([place < 0.8, place < 0.9], ["train", "val"], "test"),
    }
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path := folder / f"{name}-{seed}.csv", index=False)
    return path


def chemprop(program: Path, file: Path) -> Result:
    """Its result is kept beside `file`, as it takes minutes and several benchmarks compare with it."""
    kept, out = file.with_suffix(".chemprop.json"), file.with_suffix(".chemprop")
    if not kept.exists():
        command = [program, "train", "--data-path", file, "--output-dir", out, "--smiles-columns", "smiles"]
        command += ["--target-columns", "y", "--splits-column", "split", "--pytorch-seed", "0"]
        cost = measure([*command, "--accelerator", "cpu"], env=os.environ | _ONE_THREAD)
        truth = pd.read_csv(file).query("split == 'test'")
        rmse = float(np.sqrt(np.mean((truth["y"] - chemprop_predictions(file)) ** 2)))
        kept.write_text(json.dumps(asdict(Result(rmse, cost.wall_seconds, cost.cpu_seconds))))
    return Result(**json.loads(kept.read_text()))


def chemprop_predictions(file: Path) -> pd.Series:
    """For the test rows of `file`, once `chemprop` has run on it."""
    predicted = pd.read_csv(file.with_suffix(".chemprop") / "model_0" / "test_predictions.csv")
    return predicted["y"].set_axis(pd.read_csv(file).query("split == 'test'").index)
