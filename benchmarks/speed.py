"""gnnswap against the upstreams' own entry points on the same work, in turn, within one run.

python benchmarks/speed.py [ROW[:EPOCHS]...]

Run it on an idle machine. EPOCHS shortens a row, on both sides alike.
"""

import argparse
import json
import pickle
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from processes import Cost, measure

from gnnswap import Settings
from gnnswap.api import plan_runs
from gnnswap.execute.engine import Engine
from gnnswap.machine import cores
from gnnswap.options import parse_numbers, parse_pairs
from gnnswap.plan.request import Request

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Row:
    plugin: str
    dataset: str
    seeds: str
    epochs: int
    options: tuple[str, ...] = ()
    per_epoch: bool = False
    """Compare the time in the training loop only."""


ROWS = {
    "pinat-1": Row("pinat", "nb201", "0", 300),
    "pinat-10": Row("pinat", "nb201", "0-9", 300),
    "autobuild": Row("autobuild", "ofa-3000", "0-3", 200),
    "qua2sedimo": Row("qua2sedimo", "pixart-proxy", "0", 2, ("batch_size=128", "as_published=true"), True),
    "flowerformer": Row("flowerformer", "nb201", "0-3", 600),
}


def compare(name: str, row: Row, epochs: int, folder: Path) -> None:
    plugins = (row.plugin, str(HERE / "speed_data.py"))
    options = (*row.options, f"epochs={epochs}")
    request = Request(
        plugins, ("upstream",), (row.dataset,), parse_numbers(row.seeds), overrides=parse_pairs(options)
    )
    with Engine(Settings.from_environment(), "cpu") as engine:
        plan = plan_runs(engine, [request])
        theirs = []
        for spec in plan.specs:
            (folder / "spec").write_bytes(pickle.dumps(spec))
            theirs.append(measure([sys.executable, HERE / "speed_upstream.py", folder / "spec"]))
    flags = [f"--dataset={row.dataset}", "--layer=upstream", f"--seeds={row.seeds}"]
    ours = gnnswap(folder, *flags, *(f"--plugin={p}" for p in plugins), *(f"--set={o}" for o in options))
    if row.per_epoch:
        before, after = float(theirs[0].stdout.splitlines()[-1]) / epochs, training_seconds(ours) / epochs
    else:
        before, after = sum(cost.wall_seconds for cost in theirs), ours.wall_seconds
    peak = max(cost.peak_mb for cost in theirs)
    print(
        f"{name}, {epochs} epochs: {before:.1f} s against {after:.1f} s, {before / after:.2f}x faster; "
        f"{peak:.0f} MB against {ours.peak_mb:.0f} MB, {ours.peak_mb / peak:.2f}x the memory",
        flush=True,
    )


def overhead(folder: Path) -> None:
    cost = gnnswap(folder, "--plugin=pyg", "--layer=all", "--seeds=0-2")
    ideal = training_seconds(cost) / cores()
    wall = cost.wall_seconds
    print(f"pyg: {wall:.1f} s against {ideal:.1f} s of training a core, {wall / ideal:.2f}x", flush=True)


def gnnswap(folder: Path, *flags: str) -> Cost:
    return measure(
        [sys.executable, "-m", "gnnswap", "run", "--device=cpu", "--json", f"--out={folder}", *flags]
    )


def training_seconds(cost: Cost) -> float:
    return sum(json.loads(line)["cost"]["train_seconds"] for line in cost.stdout.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW[:EPOCHS]", default=[*ROWS, "pyg"])
    for text in parser.parse_args().rows:
        name, _, epochs = text.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            if name == "pyg":
                overhead(Path(folder))
            else:
                compare(name, ROWS[name], int(epochs or ROWS[name].epochs), Path(folder))


if __name__ == "__main__":
    main()
