"""Every command and its Python form, on a small and a large input, beside a baseline in the same run.

    python benchmarks/commands.py [--chemprop PROGRAM MODEL] [WORD ...]

WORDs choose the rows whose names contain one of them. MODEL is any default model of `chemprop train`. All the
rows take about 25 minutes. The ratio is of CPU times, summed over all of a command's processes.
"""

import argparse
import io
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from command_inputs import write_dags, write_smiles
from processes import Cost, measure
from report_scale import PARSE_ONLY, write_results

from gnnswap import Settings

HERE = Path(__file__).resolve().parent
RELEASE = "1994bb2"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Row:
    """Its commands are words for `python`, or start with `gnnswap`. Each side has an empty folder."""

    name: str
    command: str
    python: str = ""
    """The same work as an expression."""
    against: str = RELEASE
    baseline: str = ""
    """By default, the same command at that release."""
    before: str = ""
    """What each side runs first, untimed."""
    times: int = 1
    """How often the baseline would have to be run."""
    training_only: bool = False


def study(**keys: object) -> str:
    return f"gnnswap.run_study({keys!r})"


def upstream_rows() -> Iterator[Row]:
    pinat = "gnnswap run --plugin pinat"
    yield Row("run: PINAT, `transformer`", f"{pinat} --layer transformer")
    for layer in ("gen", "gcn"):
        yield Row(f"run: PINAT, `{layer}`, 100 epochs", f"{pinat} --layer {layer} --epochs 100")
    yield Row(
        "run: PINAT, those three at two seeds, 30 epochs",
        f"{pinat} --layer transformer --layer gen --layer gcn --seeds 0-1 --epochs 30",
    )
    yield Row("run: AutoBuild, `gen`, 100 epochs", "gnnswap run --plugin autobuild --layer gen --epochs 100")
    yield Row(
        "run: FlowerFormer, `gen`, `nb201`, 50 epochs",
        "gnnswap run --plugin flowerformer --dataset nb201 --layer gen --epochs 50",
    )


def run_rows(inputs: Path) -> Iterator[Row]:
    for name, epochs in (("nb201", 50), ("nnmeter", 20)):
        yield Row(
            f"run: `pyg`, `gen`, `{name}`, {epochs} epochs, training only",
            f"gnnswap run --dataset {name} --layer gen --epochs {epochs} --json",
            study(datasets=name, layers="gen", epochs=epochs),
            "a plain PyG loop",
            f"{HERE}/plain_loop.py {name} gen {epochs}",
            training_only=True,
        )
    wide = write_dags(inputs / "wide.jsonl", 2000, 20, 5000)
    yield Row(
        "run: 2,000 graphs, 5,000 node labels, 2 epochs",
        f"gnnswap run --dataset {wide} --layer gcn --epochs 2",
    )
    done = "gnnswap run --dataset nb201 --layer upstream --layer gen --epochs 1"
    again = study(datasets="nb201", layers=["upstream", "gen"], epochs=1)
    yield Row("run: repeated, `nb201`", done, again, before=done)
    yield Row("run: `--dry-run`, AutoBuild", "gnnswap run --plugin autobuild --layer all --dry-run")


def file_rows(file: Path, size: str, epochs: int, layers: list[str]) -> Iterator[Row]:
    run = f"gnnswap run --dataset {file} --epochs {epochs}"
    named = " ".join(f"--layer {layer}" for layer in layers)
    yield Row(
        f"--tune 8: {size}",
        f"{run} --layer gen --tune 8",
        study(datasets=str(file), layers="gen", epochs=epochs, tune=8),
        "8 full runs",
        f"{run} --layer gen --seeds 0-7",
    )
    yield Row(
        f"select: {size}",
        f"gnnswap select --dataset {file} --epochs {epochs} {named} --budget none",
        f"gnnswap.select({str(file)!r}, layers={layers!r}, epochs={epochs}, budget=None)",
        "15 times a run of each layer",
        f"{run} {named} --layer upstream",
        times=15,
    )
    teacher = f"gnnswap run --dataset {file} --layer gen --epochs 1"
    yield Row(f"distill: {size}", "gnnswap distill {run} --set epochs=20", before=teacher)
    yield Row(f"explain: AutoBuild, {size}", "gnnswap explain {run}", before=f"{teacher} --plugin autobuild")


def predict_rows(inputs: Path, program: Path, model: Path) -> Iterator[Row]:
    for count in (1000, 100_000):
        file = write_smiles(inputs / f"{count}.csv", count)
        yield Row(
            f"predict: {count:,} SMILES",
            f"gnnswap predict {{run}} {file}",
            f"gnnswap.load_predictor('{{run}}').predict({str(file)!r})",
            "`chemprop predict`",
            f"{program} predict --test-path {file} --model-paths {model} --accelerator cpu -o out.csv",
            before="gnnswap run --dataset lipophilicity --layer upstream --epochs 1 --train-size 500",
        )


def other_rows(inputs: Path) -> Iterator[Row]:
    for epochs in (2, 100):
        script = f"{HERE}/plain_script.py {epochs}"
        command = f"gnnswap exec --layer upstream -- {script}"
        yield Row(f"exec: `upstream`, {epochs} epochs", command, "", "the plain script", script)
    for count in (120, 10_000):
        write_results(folder := inputs / f"results{count}", count)
        yield Row(
            f"report: {count:,} runs",
            f"gnnswap report {folder}",
            f"gnnswap.compare({str(folder)!r})",
            "only parsing their JSON",
            f"-c {shlex.quote(PARSE_ONLY)} {folder}",
        )


def timed(command: str, before: str, source: Path | None = None) -> Cost:
    """`source` holds another release of gnnswap. `{run}` stands for the result folder that `before` makes."""
    environment = os.environ | ONE_THREAD | {"CUDA_VISIBLE_DEVICES": ""}
    settings = Settings.from_environment()  # its paths are absolute
    environment |= {"GNNSWAP_VENDOR": str(settings.vendor), "GNNSWAP_DATA": str(settings.data or "")}
    if source:
        environment["PYTHONPATH"] = f"{source}/core{os.pathsep}{source}/plugins"
    with tempfile.TemporaryDirectory() as folder:
        for text in filter(None, (before, command)):
            run = next(Path(folder).glob("runs/*/*/*/seed*"), "")
            words = shlex.split(text.replace("{run}", str(run)))
            if words[0] == "gnnswap":
                words.insert(0, "-m")
            start = [] if Path(words[0]).name == "chemprop" else [sys.executable]
            cost = measure([*start, *words], env=environment, cwd=folder)
    return cost


def compare(row: Row, release: Path) -> str:
    ours = timed(row.command, row.before)
    theirs = timed(row.baseline, "") if row.baseline else timed(row.command, row.before, release)
    python = row.python and timed(f"-c {shlex.quote('import gnnswap; ' + row.python)}", row.before)
    mine, other = ours.cpu_seconds, row.times * theirs.cpu_seconds
    if row.training_only:
        mine, other = json.loads(ours.stdout)["cost"]["train_seconds"], float(theirs.stdout.split()[-1])
    walls = f"{row.times * theirs.wall_seconds / ours.wall_seconds:.2f}"
    cells = (
        *(row.name, row.against, f"{mine:.1f}", f"{other:.1f}", f"{other / mine:.2f}"),
        "" if row.training_only else walls,
        f"{python.cpu_seconds / ours.cpu_seconds:.2f}" if python else "",
        f"{ours.peak_mb:,.0f} / {theirs.peak_mb:,.0f}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD", default=[""])
    parser.add_argument("--chemprop", nargs=2, type=Path, metavar=("PROGRAM", "MODEL"))
    parser.add_argument("--repository", type=Path, default=HERE.parent, help=f"a clone that has {RELEASE}")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs, release = Path(scratch), Path(scratch, "release")
        archive = subprocess.check_output(
            ["git", "archive", RELEASE, "core", "plugins"], cwd=given.repository
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(release, filter="data")
        subprocess.run([sys.executable, "-m", "compileall", "-q", release], check=True)
        rows = [
            *upstream_rows(),
            *run_rows(inputs),
            *file_rows(write_dags(inputs / "small.jsonl", 200, 10, 8), "200 small graphs", 20, ["all"]),
            *file_rows(
                write_dags(inputs / "large.jsonl", 2000, 40, 8), "2,000 larger graphs", 9, ["gen", "sage"]
            ),
            *(predict_rows(inputs, *map(Path.absolute, given.chemprop)) if given.chemprop else ()),
            *other_rows(inputs),
        ]
        print("| Work | Baseline | CPU s | Its CPU s | Faster by | In wall time | From Python | Peak MB |")
        for row in rows:
            if any(word in row.name for word in given.words):
                print(compare(row, release), flush=True)


if __name__ == "__main__":
    main()
