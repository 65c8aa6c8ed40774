"""AutoBuild's insights. All of them read embedding norms, so each is only as good as its hop's ranking."""

import dataclasses
import math
from typing import Any

from gnnswap import Dataset, Prepared, Run
from gnnswap.insights import HopCorrelation, Insights, Refusal
from gnnswap_autobuild.construction import construct
from gnnswap_autobuild.importances import feature_importances, shown_graph
from gnnswap_autobuild.norms import hop_correlations
from gnnswap_autobuild.spaces import SPACES
from gnnswap_autobuild.unit_scores import shapes

MIN_SPEARMAN = 0.3
_SAMPLE_GRAPHS = 2_000


def insights_of(run: Run, dataset: Dataset, data: Prepared, model: Any) -> Insights:
    correlations = hop_correlations(run, data.state, model, dataset.subset(data.split.test))
    hops = [
        HopCorrelation(hop, None if math.isnan(value) else value) for hop, value in enumerate(correlations)
    ]
    if not run.recipe["corr_lambda"]:
        reason = "With corr_lambda=0 nothing has taught the norms to follow the label."
        parts = ("nodes", "features", "subgraphs", "design")
        return Insights(hops=hops, refused=[Refusal(part, reason) for part in parts])
    weak = [hop for hop, value in enumerate(correlations) if not value >= MIN_SPEARMAN]
    training, sample = dataset.subset(data.split.train), dataset.subset(data.split.train[:_SAMPLE_GRAPHS])
    built = construct(run, data, model, training)
    design, refused, notes = built.design, [*built.refused], [*built.notes]
    if 0 in weak:
        refused.append(Refusal("features", _too_weak([0])))
    if design and (used := sorted({shape.hop for shape in shapes(SPACES[run.family])}.intersection(weak))):
        design = None
        refused.append(Refusal("design", _too_weak(used)))
    if deeper := [hop for hop in weak if hop]:
        notes.append(
            f"{_too_weak(deeper)} What is read there describes the model and says little of the label."
        )
    return dataclasses.replace(
        built,
        hops=hops,
        graph=shown_graph(run, data.state, model, dataset, sample),
        features=() if 0 in weak else feature_importances(run, data.state, model, sample),
        higher_is_better=run.higher_is_better,
        design=design,
        refused=refused,
        notes=notes,
    )


def _too_weak(hops: list[int]) -> str:
    where = f"hop {hops[0]}" if len(hops) == 1 else f"hops {', '.join(map(str, hops))}"
    return f"At {where} the norms rank held-out graphs with a Spearman correlation under {MIN_SPEARMAN}."
