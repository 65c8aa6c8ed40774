"""Triangle counting: `akplus:base=gin` should have at most a fifth of `gin`'s error on the `counting` set."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import mean

import pyg_runs

from gnnswap import Settings
from gnnswap.data.sets import counting

SHARED = {"pooling": "sum", "loss": "labels", "batch_size": 32, "epochs": 20}
# The baseline is also run at the plugin's full size, so that it does not lose for lack of weights.
SMALL, FULL = {"layers": 2, "width": 32}, {"layers": 4, "width": 64, "epochs": 40}
RUNS = (("gin", SMALL), ("gin", FULL), ("akplus:base=gin", SMALL))
TARGET_RATIO = 0.2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0-2")
    arguments = ("--dataset", "counting", "--target", "triangles", "--seeds", parser.parse_args().seeds)
    # Published errors are in units of the labels' standard deviation.
    sd = counting.load(["triangles"], Settings.from_environment()).target("triangles").std()
    means = []
    with tempfile.TemporaryDirectory() as folder:
        for layer, size in RUNS:
            records = pyg_runs.run(Path(folder), [layer], {**SHARED, **size}, *arguments)
            errors = [record["metrics"]["mae"] / sd for record in records]
            means.append(mean(errors))
            print(
                f"{layer:<16} {size['layers']} x {size['width']}  MAE / sd {means[-1]:.4f}  "
                f"by seed: {', '.join(f'{error:.4f}' for error in errors)}",
                flush=True,
            )
    ratio = means[-1] / min(means[:-1])
    print(f"ratio to the better gin: {ratio:.3f} (target: at most {TARGET_RATIO})")
    return int(ratio > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
