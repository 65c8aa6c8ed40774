"""How good is the best predictor that `select` finds on NAS-Bench-201? Adds the missing rows to answers.csv.

    python runs/best-predictor/search.py [FOLDER]

Each search gets a file in which a random sample of the cells is marked for training, and all others for
testing. So it has no validation graphs, and no label beyond the sample's. As in PINAT's protocol, it trains
on validation accuracy and is scored on test accuracy. The searches were fixed before any was run.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gnnswap

ANSWERS = Path(__file__).with_name("answers.csv")
TARGET, TRAIN_TARGET = "cifar10_test", "cifar10_valid"
PYG = {"plugin": "pyg", "set": {"loss": "ranks"}}
# A run of FlowerFormer's own 600 epochs takes 5 to 15 minutes. So it gets fewer, and keeps its own layer.
FLOWERFORMER = {"plugin": "flowerformer", "layers": ["upstream"], "tune": 3}
SEARCHES = (
    *((graphs, sample, PYG) for graphs in (156, 469) for sample in range(3)),
    (156, 0, {**FLOWERFORMER, "epochs": 200}),
    (469, 0, {**FLOWERFORMER, "epochs": 100}),
)


def write_cells(graphs: int, sample: int, folder: Path) -> Path:
    sets = {name: gnnswap.load_dataset("nb201", name) for name in (TARGET, TRAIN_TARGET)}
    table = pd.DataFrame({name: each.target(name) for name, each in sets.items()})
    trained = np.random.default_rng(sample).permutation(len(table)) < graphs
    table = table.assign(arch=sets[TARGET].columns["arch"], split=np.where(trained, "train", "test"))
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(path := folder / f"nb201-{graphs}-{sample}.csv", index=False)
    return path


def search(graphs: int, sample: int, keys: dict, folder: Path) -> dict:
    out, file = folder / f"{keys['plugin']}-{graphs}-{sample}", write_cells(graphs, sample, folder)
    answer = gnnswap.select(
        file, target=TARGET, train_target=TRAIN_TARGET, budget=None, jobs=1, out=out, **keys
    )
    means = gnnswap.compare(out).drop_duplicates("layer").set_index("layer")["mean"]
    return {
        **{"plugin": keys["plugin"], "graphs": graphs, "sample": sample, "layer": answer.layer},
        **{"ensemble": answer.metrics["kendall_tau"], "one_model": means[answer.layer.partition(":")[0]]},
        **{"no_gnn": means.filter(["ridge", "trees"]).max(), "cpu_seconds": round(answer.cpu_seconds)},
        "recipe": " ".join(f"{key}={value}" for key, value in answer.recipe.items()),
    }


if __name__ == "__main__":
    for graphs, sample, keys in SEARCHES:
        rows = pd.read_csv(ANSWERS).to_dict("records") if ANSWERS.exists() else []
        if (keys["plugin"], graphs, sample) not in [(r["plugin"], r["graphs"], r["sample"]) for r in rows]:
            rows.append(search(graphs, sample, keys, Path(*sys.argv[1:2] or ["runs/searches"])))
            pd.DataFrame(rows).round(4).to_csv(ANSWERS, index=False)
