"""Prints the tables of docs/explanation/findings.md: `python runs/study/tables.py`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

import gnnswap

STUDY = Path(__file__).parent
CONFIRM = STUDY.parent / "beat-pinat" / "confirm"
PINAT_PUBLISHED = {78: 0.549, 156: 0.631, 469: 0.706}  # Table 1 of its paper
NAMED = 4
SIGNS = {"better": " ▲", "worse": " ▼"}


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def tasks(compared: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each task's rows, under a short name."""
    for task, rows in compared.groupby("task", sort=False):
        plugin, dataset = rows.iloc[0][["plugin", "dataset"]]
        notes = {"edges=both": ", both", "epochs=3": ", shortened"}
        yield f"`{plugin}` `{dataset}`" + "".join(note for key, note in notes.items() if key in task), rows


def gap(row: pd.Series) -> str:
    return f"{row.difference:+.3f} ±{row.difference_high - row.difference:.3f}{SIGNS.get(row.verdict, '')}"


def declared(compared: pd.DataFrame) -> str:
    rows = []
    for name, task in tasks(compared):
        if len(pairs := task[task.role == "declared"]):
            rows.append([name, int(pairs.pairs.min()), *(gap(pair) for _, pair in pairs.iterrows())])
    return markdown(["Task", "Seeds", "gen - gat", "gen - gatv2", "gen - transformer"], rows)


def leaders(compared: pd.DataFrame) -> str:
    rows = []
    for name, task in tasks(compared):
        layers, context = task[task.role == "layer"], task[task.role == "context"].iloc[0]
        first, rivals = layers.iloc[0], layers.layer.iloc[1:][layers.tied.iloc[1:].astype(bool)]
        rivals = ", ".join(rivals) if 0 < len(rivals) <= NAMED else f"{len(rivals)} of {len(layers) - 1}"
        upstream = layers.set_index("layer").adjusted_mean["upstream"]
        scores = (f"{first.layer} {first.adjusted_mean:.3f}", rivals, f"{upstream:.3f}")
        rows.append([name, len(layers), *scores, f"{context.layer} {context.adjusted_mean:.3f}"])
    return markdown(["Task", "Layers", "Leads", "Others in the running", "upstream", "No GNN"], rows)


def costs(compared: pd.DataFrame) -> str:
    """Ratios within a task, as tasks differ a hundredfold."""
    layers = compared[compared.role == "layer"].set_index(["layer", "task"])
    layers = layers[["latency_ms_per_graph", "train_seconds", "layer_parameters", "peak_memory_mb"]]
    rows = []
    for layer, ratios in layers.div(layers.loc["gat"], level="task").dropna().groupby("layer"):
        latency = ratios.latency_ms_per_graph
        medians = [f"{ratio:.1f}" for ratio in ratios.median()]
        rows.append((latency.median(), [layer, f"{latency.min():.1f} to {latency.max():.1f}", *medians]))
    header = ["Layer", "Latency, range", "Latency", "Training time", "Layer parameters", "Peak memory"]
    return markdown(header, (row for _, row in sorted(rows) if row[0] not in ("upstream", "gat")))


def reverse_edges(results: pd.DataFrame) -> str:
    runs = results[results.plugin == "pyg"]
    tau = runs.pivot(index=["dataset", "layer", "seed"], columns="recipe.edges", values="kendall_tau")
    gains = (tau.both - tau.host).groupby(["dataset", "layer"]).mean().unstack()
    shown = ["gcn", "sage", "gin", "gat", "gatv2", "transformer", "gen"]
    rows = ([f"`{name}`", *map("{:+.3f}".format, row)] for name, row in gains[shown].dropna().iterrows())
    return markdown(["Data set", *shown], rows)


def against_pinat(results: pd.DataFrame) -> str:
    rows = []
    for (size, plugin), runs in results.groupby(["train_graphs", "plugin"]):
        compared = gnnswap.compare(runs).set_index("layer")
        layer = compared.loc[runs.layer.iloc[0]]
        score = f"{layer['mean']:.3f} ±{layer.high - layer['mean']:.3f}"
        context = f"{compared.loc['ridge', 'mean']:.3f}"
        cost = (f"{layer.train_seconds:.1f}", f"{layer.latency_ms_per_graph:.2f}")
        names = (f"`{plugin}` {layer.name}", layer.seeds)
        rows.append([size, PINAT_PUBLISHED[size], *names, score, context, *cost])
    header = ["Graphs", "Published", "Choice", "Fresh seeds", "Tau", "Ridge", "Training, s", "ms a graph"]
    return markdown(header, rows)


def tables() -> list[str]:
    compared, results = gnnswap.compare(STUDY), gnnswap.load_results(STUDY)
    return [
        declared(compared),
        leaders(compared),
        reverse_edges(results),
        costs(compared),
        against_pinat(gnnswap.load_results(CONFIRM)),
    ]


if __name__ == "__main__":
    print("\n\n".join(tables()))
