"""Small seeded data sets for the FlowerFormer tests."""

import json
import random

from gnnswap import Dataset, Graph
from gnnswap.data.sets import nb301


def dags(count=60, labels=5, seed=0):
    """Connected DAGs with forks and edges that skip generations. Edges point to higher numbers."""
    rng = random.Random(seed)
    vocabulary = [f"op{code}" for code in range(labels)]
    graphs = []
    for position in range(count):
        nodes = rng.randint(4, 7)
        edges = sorted({(rng.randrange(node), node) for node in range(1, nodes) for _ in range(2)})
        graphs.append(Graph(str(position), edges, rng.choices(vocabulary, k=nodes)))
    y = [graph.labels.count("op0") + rng.randrange(64) / 64 for graph in graphs]
    return Dataset.from_graphs(graphs, {"y": y}, vocabulary=vocabulary)


def chains(count=20, nodes=6):
    rng = random.Random(0)
    edges = [(node, node + 1) for node in range(nodes - 1)]
    graphs = [Graph(str(position), edges, rng.choices("abc", k=nodes)) for position in range(count)]
    return Dataset.from_graphs(graphs, {"y": range(count)}, vocabulary="abc")


def genotypes(count=60):
    rng = random.Random(0)

    def cell():
        return [(state, rng.randrange(7)) for step in range(4) for state in rng.sample(range(step + 2), 2)]

    graphs = [nb301.genotype(str(position), str([cell(), cell()])) for position in range(count)]
    y = [graph.labels.count("normal/sep_conv_3x3") + rng.randrange(64) / 64 for graph in graphs]
    return Dataset.from_graphs(graphs, {"y": y}, vocabulary=nb301.VOCABULARY)


def write_jsonl(path, dataset):
    rows = (
        {"id": graph.id, "nodes": list(graph.labels), "edges": graph.edges.tolist(), "y": y}
        for graph, y in zip(dataset, dataset.target("y").tolist(), strict=True)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
