"""`gnnswap predict` on many SMILES: its CPU time against `chemprop predict`, and its memory at two lengths.

    python benchmarks/predict_speed.py --chemprop PROGRAM MODEL

The SMILES are random spellings of Lipophilicity's drug-like molecules. Neither program keeps a cache of
molecules, so repeats help neither. MODEL is any default model of `chemprop train`.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from processes import measure
from rdkit import Chem

import gnnswap

GNNSWAP = (sys.executable, "-m", "gnnswap")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
SEEDS = 5


def write_smiles(path: Path, count: int) -> Path:
    molecules = [Chem.MolFromSmiles(text) for text in gnnswap.load_dataset("lipophilicity").columns["smiles"]]
    spelt = (Chem.MolToRandomSmilesVect(molecules[n % len(molecules)], 1, n + 1)[0] for n in range(count))
    path.write_text("\n".join(["smiles", *spelt, ""]))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--smiles", type=int, default=100_000)
    parser.add_argument("--layer", default="upstream")
    parser.add_argument("--chemprop", nargs=2, type=Path, metavar=("PROGRAM", "MODEL"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, count = Path(scratch), options.smiles
        long, short = (write_smiles(folder / f"{n}.csv", n) for n in (count, count // 4))
        training = (
            "--dataset",
            "lipophilicity",
            "--layer",
            options.layer,
            "--epochs",
            1,
            "--train-size",
            500,
        )
        measure([*GNNSWAP, "run", *training, "--seeds", f"0-{SEEDS - 1}", "--jobs", 1, "--out", folder])
        runs = sorted(folder.glob("pyg/*/*/seed*"))
        commands = {
            ("gnnswap, one model", count // 4): [*GNNSWAP, "predict", runs[0], short],
            ("gnnswap, one model", count): [*GNNSWAP, "predict", runs[0], long],
            (f"gnnswap, {SEEDS} models", count): [*GNNSWAP, "predict", *runs, long],
        }
        if options.chemprop:
            program, model = options.chemprop
            for size, file in ((count // 4, short), (count, long)):
                inputs = ["--test-path", file, "--model-paths", model, "--accelerator", "cpu"]
                commands["chemprop, one model", size] = [
                    program,
                    "predict",
                    *inputs,
                    "-o",
                    folder / "out.csv",
                ]
        print("| Program | SMILES | CPU s | Wall s | Peak MB |\n|---|--:|--:|--:|--:|")
        for (name, size), command in commands.items():
            cost = measure(command, env=os.environ | ONE_THREAD, cwd=folder)
            figures = f"{cost.cpu_seconds:.1f} | {cost.wall_seconds:.1f} | {cost.peak_mb:,.0f}"
            print(f"| {name} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
