"""From a trained predictor to ranked units, and to the network made of the best of them."""

from typing import Any

import numpy as np

from gnnswap import Dataset, Prepared, Run, ofa_graph
from gnnswap.insights import Design, Insights, Refusal, SubgraphScores
from gnnswap_autobuild.encoding import resolution_of
from gnnswap_autobuild.norms import predictions
from gnnswap_autobuild.spaces import SPACES, UNITS, Space
from gnnswap_autobuild.unit_scores import Shape, score_variants, shapes, window_gap

_EXACT = 1e-4  # single precision leaves gaps near 1e-6; a layer that sees beyond the unit leaves 1e-2 or more
_KEPT = 5  # the upstream's default size of a reduced search space, per unit


def construct(run: Run, data: Prepared, model: Any, training: Dataset) -> Insights:
    """The `subgraphs` and `design` parts, or the reason that there are none."""
    space = SPACES.get(run.family)
    if space is None:
        return _refused("AutoBuild enumerates subgraphs only for the stages of OFA networks.")
    if not run.layer.info.passes_messages:
        return _refused(
            f"{run.layer} passes no messages, so a stage would be scored by its last block alone."
        )
    if (needed := max(shape.hop for shape in shapes(space))) > run.recipe["num_layers"]:
        return _refused(f"The longest stage needs {needed} hops; train with num_layers={needed} or more.")
    # The upstream rescales by the labels of the training networks with a shape, or by N(0, 1) if none has it.
    seen = [shape for shape in shapes(space) if len(shape.occurrences(training)) > 1]
    if len({shape.unit for shape in seen}) < UNITS:
        return _refused("Too few training networks share a stage depth to put scores on the label's scale.")
    led = window_gap(run, data.state, model, training, seen, False) > _EXACT
    if led and (gap := window_gap(run, data.state, model, training, seen, True)) > _EXACT:
        return _refused(
            f"With this layer a stage's embedding depends on the blocks around it: inside real networks it "
            f"differs by up to {gap:,.2%} from the stage on its own, so a stage has no one score."
        )
    resolution = float(training.features[:, 2].max())
    units = [
        _score_unit(run, model, [shape for shape in seen if shape.unit == unit], resolution, led)
        for unit in range(UNITS)
    ]
    notes = [f"Stages are scored at resolution {resolution_of(resolution)}, in the label's units."]
    if led:
        notes.append("This layer depends on node degrees, so each stage was scored with a block before it.")
    if unseen := [
        f"stage {shape.unit + 1} at depth {shape.depth}" for shape in shapes(space) if shape not in seen
    ]:
        notes.append(f"Not scored, as fewer than two training networks have them: {', '.join(unseen)}.")
    design = _design(run, data, model, space, units, resolution_of(resolution))
    return Insights(subgraphs=units, design=design, notes=notes)


def _refused(reason: str) -> Insights:
    return Insights(
        refused=[Refusal("subgraphs", reason), Refusal("design", "It is built from subgraph scores.")]
    )


def _score_unit(run: Run, model: Any, of: list[Shape], resolution: float, led: bool) -> SubgraphScores:
    prefix = _prefix(of[0].space)
    variants = [" ".join(variant).replace(prefix, "") for shape in of for variant in shape.variants()]
    scores = np.concatenate([score_variants(run, model, shape, resolution, led) for shape in of])
    merged = of[0].places[-1][0] == UNITS
    return SubgraphScores(
        "stages 5 and 6" if merged else f"stage {of[0].unit + 1}", variants, scores.tolist()
    )


def _design(
    run: Run, data: Prepared, model: Any, space: Space, units: list[SubgraphScores], resolution: int
) -> Design:
    sign = -1 if run.higher_is_better else 1
    best = [
        [unit.variants[index] for index in np.argsort(sign * np.array(unit.scores), kind="stable")[:_KEPT]]
        for unit in units
    ]
    kept: list[list[Any]] = [
        [[_prefix(space) + block for block in variant.split()] for variant in variants] for variants in best
    ]
    stages = [variants[0] for variants in kept]
    if space.tail:
        kept[-1] = [[blocks[: -space.tail], blocks[-space.tail :]] for blocks in kept[-1]]
        stages[-1:] = kept[-1][0]
    network = Dataset.from_graphs([ofa_graph("design", resolution, stages)])
    return Design(
        {unit.place: variants[0] for unit, variants in zip(units, best, strict=True)},
        {"original config": [resolution, stages], "search space": kept},
        float(predictions(run, data.state, model, network)[0]),
    )


def _prefix(space: Space) -> str:
    return f"mbconv{space.version}_"
