"""Scoring a trained graph regressor, and storing its model and predictions."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from gnnswap.compat.everything import acted_repairs
from gnnswap.data.graphs import Dataset
from gnnswap.data.splits import Split
from gnnswap.data.units import Calibration, Scaling
from gnnswap.metric_names import METRICS
from gnnswap.model import metrics
from gnnswap.model.baselines import baseline_scores
from gnnswap.model.breakdown import break_down
from gnnswap.model.costs import cost_of, describe_swap, latency_ms_per_graph
from gnnswap.model.metrics import Truth
from gnnswap.model.predictor import Encoding
from gnnswap.model.rounding import tie_within
from gnnswap.model.training import Trained
from gnnswap.output import to_csv_text
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import Staged, read_staged
from gnnswap.plugins import hookspecs
from gnnswap.results.record import PREDICTIONS, Blocks, Measured, SplitSummary
from gnnswap.swap import reuse

_CONSTANT = "it predicts one value for every scored graph, apart from rounding"
_LOG_SCALE = "The labels span many decades, so the model is trained on their logarithm."


def score_and_store(spec: RunSpec, trained: Trained, folder: Path) -> Measured:
    """Score the test graphs, and write the model and its predictions into `folder`."""
    # First, as the pages of a second mapping of the data set would count towards the peak again.
    cost = cost_of(trained.predictor.host.run.device, trained.seconds)
    predictor, split, staged = trained.predictor, trained.data.split, read_staged(spec.staged_data)
    host, model, dataset = predictor.host, predictor.model, staged.dataset
    scored, blocks = dataset.subset(split.test), staged.blocks[split.test]
    truth = Truth(scored.target(spec.target), scored.target(spec.train_target), spec.data.higher_is_better)
    predictions = predictor.to_labels(trained.outputs[split.test], scored)
    scores = truth.score(predictions)
    outputs = trained.outputs.copy()
    if not np.ptp(predictions):  # the upstream's own metrics must not rank the rounding either
        outputs[np.isfinite(outputs)] = tie_within(outputs[np.isfinite(outputs)], predictor.rounding)
    theirs = host.plugin.call(hookspecs.compute_metrics, host.run, dataset, trained.data, model, outputs)
    predictor.save(folder)
    # The last use of a GPU, so that no other run waits for the baselines.
    latency = latency_ms_per_graph(host, predictor.state, model, scored)
    context, context_shifts = baseline_scores(spec, dataset, split, truth, blocks)
    logged = isinstance(predictor.units, Scaling) and predictor.units.log
    _write_predictions(spec, scored, predictions, folder)
    return Measured(
        metrics=scores,
        higher_is_better=dict(METRICS),
        validation_metrics=(
            trained.validation_scores(dataset, split.validation) if len(split.validation) > 1 else None
        ),
        undefined_because=None if np.ptp(predictions) else _CONSTANT,
        upstream_metrics={name: metrics.finite_or_none(value) for name, value in (theirs or {}).items()},
        swap=describe_swap(model, predictor.slots, host.swap, trained.audited),
        cost=replace(cost, latency_ms_per_graph=latency),
        split=_describe_split(split, staged, scored, predictor.encoding),
        training={
            "calibrated": isinstance(predictor.units, Calibration),
            "log_labels": logged,
            **({"repairs": repairs} if (repairs := acted_repairs()) else {}),
            **trained.notes,
        },
        context=context,
        blocks=Blocks.of(
            staged.blocks,
            blocks,
            truth.shifts(predictions, scores, blocks),
            context_shifts,
        ),
        breakdown=break_down(staged, split.test, truth, predictions),
        departures=(
            *trained.data.departures,
            *reuse.departures(model),
            *([_LOG_SCALE] if logged and host.plugin.info.upstream else []),
        ),
    )


def _describe_split(split: Split, staged: Staged, scored: Dataset, encoding: Encoding) -> SplitSummary:
    columns = staged.dataset.columns
    untrained = np.isin(scored.codes, [scored.vocabulary.index(label) for label in encoding.untrained])
    return SplitSummary(
        train=len(split.train),
        validation=len(split.validation),
        test=len(split.test),
        duplicate_share=float(np.isin(staged.same[split.test], staged.same[split.train]).mean()),
        unseen_share=float(np.logical_or.reduceat(untrained, scored.node_ptr[:-1]).mean()),
        kind="column" if "split" in columns else "groups" if "group" in columns else "random",
        test_set=hashlib.sha256(np.sort(split.test).tobytes()).hexdigest()[:12],
    )


def _write_predictions(spec: RunSpec, scored: Dataset, predictions: np.ndarray, folder: Path) -> None:
    columns = {"id": scored.ids, "target": scored.target(spec.target), "prediction": predictions}
    if spec.train_target != spec.target:
        columns["train_target"] = scored.target(spec.train_target)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    (folder / PREDICTIONS).write_bytes(to_csv_text([columns, *rows], "\r\n").encode())
