"""Prints the tables of docs/explanation/findings.md: `python runs/study/tables.py`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

import gnnswap

STUDY = Path(__file__).parent
ANSWERS = STUDY.parent / "best-predictor" / "answers.csv"
LAYERS = ("upstream", "mlp", "gat", "transformer", "gen", "sage", "cheb")
LARGE = ("nnmeter", "hlsyn")
SIGNS = {"better": " ▲", "worse": " ▼"}


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def compare(results: pd.DataFrame) -> pd.DataFrame:
    """With the declared comparisons whose layers were run."""
    pairs = json.loads((STUDY / "comparisons.json").read_text())
    return gnnswap.compare(results, comparisons=[(a, b) for a, b in pairs if {a, b} <= {*results.layer}])


def tasks(compared: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each task's rows, under a short name."""
    for task, rows in compared.groupby("task", sort=False):
        yield f"`{rows.plugin.iloc[0]}` `{rows.dataset.iloc[0]}`{', tuned' * task.endswith('tuned')}", rows


def gap(row: pd.Series) -> str:
    return f"{row.difference:+.3f} ±{row.difference_high - row.difference:.3f}{SIGNS.get(row.verdict, '')}"


def scores(results: pd.DataFrame, shown: Sequence[str]) -> str:
    rows = []
    for name, task in tasks(compare(results)):
        cells = {
            row.layer: ("**{:.3f}**" if row.tied else "{:.3f}").format(row.mean) + SIGNS.get(row.verdict, "")
            for row in task[task.role == "layer"].itertuples()
        }
        no_gnn = f"{task[task.role == 'context']['mean'].max():.3f}"
        declared = (gap(pair) for _, pair in task[task.role == "declared"].iterrows())
        rows.append([name, *(cells.get(layer, "") for layer in shown), no_gnn, *declared])
    return markdown(["Task", *shown, "No GNN", "gen - gat", "gen - transformer"], rows)


def by_size(results: pd.DataFrame) -> str:
    rows = []
    for name, task in tasks(gnnswap.compare(results, by="size")):
        cells = []
        for part, means in task[task.role == "part"].groupby("part", sort=False):
            tau = means.set_index("layer")["mean"].filter(LAYERS)
            cells.append(f"{part}: {tau.idxmax()}, {tau.gen - tau.transformer:+.3f}")
        rows.append([name, *cells, *[""] * (5 - len(cells))])
    return markdown(["Task", "Smallest graphs", "", "", "", "Largest graphs"], rows)


def predictors(answers: pd.DataFrame) -> str:
    rows = []
    for (graphs, plugin), found in answers.groupby(["graphs", "plugin"]):
        each = ", ".join(map("{:.3f}".format, found.ensemble))
        means = (f"{found[column].mean():.3f}" for column in ("one_model", "no_gnn"))
        rows.append(
            [
                graphs,
                f"`{plugin}`",
                ", ".join(found.layer),
                each,
                *means,
                f"{found.cpu_seconds.mean() / 60:.1f}",
            ]
        )
    return markdown(["Graphs", "Host", "Layer", "Ensemble", "One model", "No GNN", "CPU minutes"], rows)


def leaders(compared: pd.DataFrame) -> str:
    rows = []
    for name, task in tasks(compared):
        layers, context = task[task.role == "layer"].set_index("layer"), task[task.role == "context"].iloc[0]
        leader, rivals = layers.index[0], f"{layers.tied.iloc[1:].sum()} of {len(layers) - 1}"
        tau = layers.adjusted_mean.map("{:.3f}".format)
        rows.append([name, f"{leader} {tau[leader]}", rivals, tau.upstream, f"{context.adjusted_mean:.3f}"])
    return markdown(["Task", "Best mean", "Others that could be best", "upstream", "No GNN"], rows)


def costs(compared: pd.DataFrame) -> str:
    """Ratios within a task, as tasks differ a hundredfold."""
    layers = compared[compared.role == "layer"].set_index(["layer", "task"])
    layers = layers[["latency_ms_per_graph", "train_seconds", "layer_parameters"]]
    ratios = layers.div(layers.loc["gat"], level="task").dropna().groupby("layer").median()
    ratios = ratios.drop(["upstream", "gat"]).sort_values("latency_ms_per_graph").map("{:.1f}".format)
    return markdown(["Layer", "Latency", "Training time", "Layer parameters"], ratios.itertuples())


def tables() -> list[str]:
    results = gnnswap.load_results(STUDY)
    # study.toml's seeds start at 20, and those of first-release.toml end at 9.
    first_release, large = results.seed < 20, results.dataset.isin(LARGE)
    return [
        scores(results[~first_release & ~large], LAYERS),
        scores(results[large], LAYERS[:5]),
        by_size(results[large]),
        predictors(pd.read_csv(ANSWERS)),
        *(table(compare(results[first_release])) for table in (leaders, costs)),
    ]


if __name__ == "__main__":
    print("\n\n".join(tables()))
