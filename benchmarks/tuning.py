"""What `--tune 8` gains and costs, and whether it or `select` can see a test label.

python benchmarks/tuning.py [gain] [rescue] [blind]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from chemprop_peer import FIRST_SEED, split_file
from select_against_grid import TASKS, gnnswap, tau


def gain() -> None:
    print("| Task | Untuned tau | Tuned tau | Trees | CPU time, in untuned runs |")
    for name in ("autobuild", "nb201"):
        command = f"run {TASKS[name][0]} --layer gen --seeds {FIRST_SEED}-{FIRST_SEED + 2}"
        (plain, before), (tuned, after) = gnnswap(command), gnnswap(f"{command} --tune 8")
        trees = np.mean([record["context"]["trees"]["kendall_tau"] for record in plain])
        print(
            f"| `{name}` | {tau(plain):.3f} | {tau(tuned):.3f} | {trees:.3f} | {after / before:.1f} |",
            flush=True,
        )


def rescue() -> None:
    """At FlowerFormer's own learning rate, `pna` diverges."""
    (record,), _ = gnnswap("run --plugin flowerformer --layer pna --tune 8")
    print("pna in FlowerFormer:", record["tuning"]["chosen"], record["error"] or f"tau {tau([record]):.3f}")


def blind() -> None:
    choices = []
    with tempfile.TemporaryDirectory() as folder:
        table = pd.read_csv(file := split_file("freesolv", FIRST_SEED, Path(folder)))
        for test_labels in (table["y"], 100 - table["y"] ** 2):
            table.assign(y=table["y"].where(table["split"] != "test", test_labels)).to_csv(file, index=False)
            task = f"--dataset {file} --layer gen --layer sage --epochs 9"
            runs, (answer,) = gnnswap(f"run {task} --tune 4")[0], gnnswap(f"select {task} --budget none")[0]
            choices.append(([run["tuning"]["candidates"] for run in runs], answer["layer"], answer["recipe"]))
    print("Other test labels change", "nothing." if choices[0] == choices[1] else "THE CHOICE.")
    if choices[0] != choices[1]:
        sys.exit(1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("gain", "rescue", "blind"):
        {"gain": gain, "rescue": rescue, "blind": blind}[part]()
