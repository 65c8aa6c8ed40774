"""Time and memory of a run on a generated file in the shape of all of NAS-Bench-101, against a quarter of it.

python benchmarks/nb101_scale.py [PLUGIN]
"""

import json
import sys
import tempfile
from pathlib import Path

from processes import measure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.nb101_files import random_cells, write_tfrecord

FULL = 423_624


def main(plugin: str = "pyg") -> None:
    costs = []
    for cells in (FULL // 4, FULL):
        with tempfile.TemporaryDirectory() as folder:
            write_tfrecord(Path(folder), random_cells(cells))
            options = f"--plugin {plugin} --dataset nb101 --layer upstream --epochs 2 --json".split()
            cost = measure(
                [sys.executable, "-m", "gnnswap", "run", *options, "--data", folder, "--out", folder]
            )
        scored = json.loads(cost.stdout)["split"]["test"]
        print(f"{cells:,} cells, {scored:,} scored: {cost.cpu_seconds:.0f} CPU s, peak {cost.peak_mb:.0f} MB")
        costs.append(cost)
    small, large = costs
    print(
        f"4x the cells: {large.cpu_seconds / small.cpu_seconds:.1f}x the time, "
        f"{large.peak_mb / small.peak_mb:.1f}x the memory"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
