"""AutoBuild's insights. Those that read embedding norms are only as good as their hop's ranking."""

import dataclasses
import math
from typing import Any

from gnnswap import Dataset, Prepared, Run, State
from gnnswap.insights import HopCorrelation, Insights, Refusal
from gnnswap_autobuild.construction import construct
from gnnswap_autobuild.effects import effects
from gnnswap_autobuild.importances import fe_mlp_importances, shown_graph
from gnnswap_autobuild.norms import hop_correlations, predictions
from gnnswap_autobuild.spaces import SPACES
from gnnswap_autobuild.unit_scores import shapes

MIN_SPEARMAN = 0.3
_SAMPLE_GRAPHS = 2_000


def insights_of(run: Run, dataset: Dataset, data: Prepared, model: Any) -> Insights:
    correlations = hop_correlations(run, data.state, model, dataset.subset(data.split.test))
    hops = [HopCorrelation(hop, None if math.isnan(rho) else rho) for hop, rho in enumerate(correlations)]
    sample = dataset.subset(data.split.train[:_SAMPLE_GRAPHS])
    if not run.recipe["corr_lambda"]:
        reason = "With corr_lambda=0 nothing has taught the norms to follow the label."
        refused = [Refusal(part, reason) for part in ("nodes", "subgraphs", "design")]
        return Insights(hops=hops, features=effects(run, data.state, model, sample), refused=refused)
    weak = [hop for hop, rho in enumerate(correlations) if not rho >= MIN_SPEARMAN]
    built = _judged(
        run, data.state, model, sample, weak, construct(run, data, model, dataset.subset(data.split.train))
    )
    features = _features(run, data.state, model, sample, 0 in weak)
    notes = [*features.notes, *built.notes]
    if (last := len(hops) - 1) in weak:
        notes.append(f"{_too_weak([last])} The nodes' importances are read there, so distrust them.")
    return dataclasses.replace(
        built,
        hops=hops,
        graph=shown_graph(run, data.state, model, dataset, sample),
        features=features.features,
        higher_is_better=run.higher_is_better,
        refused=[*features.refused, *built.refused],
        notes=notes,
    )


def _judged(
    run: Run, state: State, model: Any, sample: Dataset, weak: list[int], built: Insights
) -> Insights:
    """`built`, with how good the model thinks its design. Nothing, if its scores rest on a weak hop."""
    if built.design is None:
        return built
    if used := sorted({shape.hop for shape in shapes(SPACES[run.family])}.intersection(weak)):
        reason = f"{_too_weak(used)} Stages are scored there, so their ranking would mean little."
        return Insights(
            refused=[Refusal("subgraphs", reason), Refusal("design", "It is built from subgraph scores.")]
        )
    lead = predictions(run, state, model, sample) - built.design.predicted
    share = (lead > 0 if run.higher_is_better else lead < 0).mean()
    note = f"The model rates {share:.0%} of {len(sample):,} training networks better than the design."
    return dataclasses.replace(built, notes=[note, *built.notes])


def _features(run: Run, state: State, model: Any, sample: Dataset, weak: bool) -> Insights:
    found, why = effects(run, state, model, sample), f"{_too_weak([0])} So no FE-MLP output is given."
    if not weak:
        outputs, left_out = fe_mlp_importances(run, state, model, sample)
        found += outputs
        why = f"The FE-MLP outputs of {', '.join(left_out)} do not follow the label." if left_out else ""
    if not found:
        return Insights(refused=[Refusal("features", why or "No feature varies.")])
    return Insights(features=found, notes=[why] if why else [])


def _too_weak(hops: list[int]) -> str:
    where = f"hop {hops[0]}" if len(hops) == 1 else f"hops {', '.join(map(str, hops))}"
    return f"At {where} the norms rank held-out graphs with a Spearman correlation under {MIN_SPEARMAN}."
