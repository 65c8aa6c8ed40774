"""A one-file plugin with made-up insights. `gin` ranks everything the other way round, and `mlp` fails."""

import gnnswap
import gnnswap_pyg
from gnnswap import insights


@gnnswap.hookimpl
def describe():
    return gnnswap.PluginInfo(
        name="teller", seam=gnnswap_pyg.describe().seam, options=gnnswap_pyg.describe().options
    )


@gnnswap.hookimpl
def load_data(run, dataset):
    return gnnswap_pyg.load_data(run, dataset)


@gnnswap.hookimpl
def build_predictor(run, state):
    return gnnswap_pyg.build_predictor(run, state)


@gnnswap.hookimpl
def explain(run, dataset, data):
    if run.layer.info.name == "mlp":
        raise gnnswap.GnnswapError("nothing to tell")
    scores = [3.0, 2.0, 1.0] if run.layer.info.name == "gin" else [1.0, 2.0, 3.0]
    names = ["=1+1", "$\\frac{", "plain"]
    nodes = [insights.NodeImportance(name, "op", score) for name, score in zip(names, scores, strict=True)]
    best = names[scores.index(1.0)]
    return insights.Insights(
        hops=[insights.HopCorrelation(0, None), insights.HopCorrelation(1, 0.5)],
        graph=insights.ShownGraph(str(dataset.ids[0]), nodes, [(0, 1), (1, 2)], "made up"),
        subgraphs=[insights.SubgraphScores("stage", names, scores)],
        higher_is_better=False,
        design=insights.Design({"stage": best, "head": "linear"}, {"best": best}, 1.5),
        refused=[insights.Refusal("features", "It has none.")],
        notes=[f"Held out: {' '.join(dataset.ids[data.split.test])}."],
    )
