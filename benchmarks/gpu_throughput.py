"""Runs per hour with the default number of runs at once, against `--jobs 1`.

    python benchmarks/gpu_throughput.py [--device cuda:0] [--seeds 8] [-- options of `gnnswap run`]

Name one GPU, or the default would also gain by using the others. The latencies should not differ between the
two rows, as each is measured alone.
"""

import argparse
import json
import statistics
import sys
import tempfile
from typing import Any

from processes import measure

LAYERS = ("upstream", "sage", "gen", "transformer")


def sweep(*arguments: str) -> tuple[float, list[dict[str, Any]]]:
    """The whole command's seconds, and its records."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gnnswap", "run", "--json", "--out", out, *arguments]
        cost = measure(command, memory=False)
    return cost.wall_seconds, [json.loads(line) for line in cost.stdout.splitlines()]


def latency(records: list[dict[str, Any]], layer: str) -> str:
    values = [record["cost"]["latency_ms_per_graph"] for record in records if record["layer"] == layer]
    known = [value for value in values if value is not None]
    return f"{statistics.median(known):.3g} ({len(known)} of {len(values)})" if known else "not measured"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--plugin", default="pyg")
    parser.add_argument("--layers", nargs="+", default=LAYERS)
    parser.add_argument("--seeds", type=int, default=8, help="runs of each layer")
    parser.add_argument("options", nargs="*", help="passed on to `gnnswap run`")
    given = parser.parse_args()
    common = ["--plugin", given.plugin, "--device", given.device, *given.options]
    runs = [
        *(word for layer in given.layers for word in ("--layer", layer)),
        "--seeds",
        f"0-{given.seeds - 1}",
    ]
    sweep(*common, "--layer", given.layers[0], "--epochs", "1")  # so that neither pays for a download
    results = {"--jobs 1": sweep(*common, *runs, "--jobs", "1"), "default": sweep(*common, *runs)}
    alone, first = results["--jobs 1"]
    layers = list(dict.fromkeys(record["layer"] for record in first))
    print(f"{len(first)} runs of {given.plugin} on {first[0]['cost']['hardware']}\n")
    print("| | runs per hour | ratio |", *(f"{layer}, ms per graph |" for layer in layers))
    print("|---" * (3 + len(layers)) + "|")
    for name, (seconds, records) in results.items():
        rate = f"| {name} | {3600 * len(records) / seconds:,.0f} | {alone / seconds:.2f}x |"
        print(rate, *(f"{latency(records, layer)} |" for layer in layers))


if __name__ == "__main__":
    main()
