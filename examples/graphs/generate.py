"""Writes the two sample files beside it: random pipelines of tasks, with a computed latency.

`y` is the cost of the slowest path through a pipeline, so a model has to follow the edges to learn it.
"""

import json
import random
from pathlib import Path

COSTS = {"read": 1.0, "filter": 0.5, "map": 1.5, "sort": 4.0, "join": 6.5, "write": 2.0}


def pipeline(rng: random.Random, name: str) -> dict:
    nodes = ["read", *rng.choices(["filter", "map", "sort", "join"], k=rng.randint(3, 6)), "write"]
    last = len(nodes) - 1
    edges = [[rng.randrange(node), node] for node in range(1, last)]
    edges += [[node, last] for node in range(last) if all(source != node for source, _ in edges)]
    finish: list[float] = []
    for node, task in enumerate(nodes):
        start = max((finish[source] for source, target in edges if target == node), default=0)
        finish.append(start + COSTS[task])
    return {"id": name, "nodes": nodes, "edges": edges, "y": finish[last]}


def write(folder: Path) -> None:
    rng = random.Random(0)
    known = [pipeline(rng, f"p{number}") for number in range(150)]
    new = [pipeline(rng, f"new{number}") for number in range(5)]
    for graph in new:
        del graph["y"]
    for name, graphs in (("pipelines.jsonl", known), ("candidates.jsonl", new)):
        (folder / name).write_text("".join(json.dumps(graph) + "\n" for graph in graphs))


if __name__ == "__main__":
    write(Path(__file__).parent)
