"""Training a graph regressor, scoring it, and storing its model and predictions."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.units import Calibration
from gnnswap.errors import GnnswapError, InputError
from gnnswap.layers.edges import one_way
from gnnswap.layers.info import Slot
from gnnswap.model import metrics
from gnnswap.model.baselines import baseline_scores
from gnnswap.model.costs import describe_swap, latency_ms_per_graph, peak_memory_mb
from gnnswap.model.default_fit import default_fit
from gnnswap.model.host import Host
from gnnswap.model.predictor import Encoding, Predictor
from gnnswap.output import to_csv_text
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import read_staged
from gnnswap.plugins import hookspecs
from gnnswap.plugins.context import Prepared
from gnnswap.results.record import PREDICTIONS, Cost, Measured, SplitSummary
from gnnswap.swap import reuse
from gnnswap.swap.audit import Audited, audit

_PROBE_GRAPHS = 8


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    data: Prepared
    outputs: np.ndarray
    """The model's output for every graph of the split, and NaN for the other graphs."""
    audited: Audited
    seconds: float
    notes: Mapping[str, Any]


def build_swapped(host: Host, dataset: Dataset, data: Prepared) -> tuple[nn.Module, dict[str, Slot], Audited]:
    """The untrained model with the run's layer in it, its slots, and what the audit saw."""
    training = dataset.subset(data.split.train)
    # Probe with directed graphs first, as only they can reveal reversed messages. Edgeless ones go last.
    ordered = training.subset(np.lexsort((training.edge_counts == 0, ~_directed_graphs(training))))
    probes = ordered.subset(range(max(2, len(next(batches(ordered, _PROBE_GRAPHS))))))

    def forward(probe: nn.Module, rows: Sequence[int]) -> Tensor:
        return host.forward(data.state, probe, probes.subset(rows))

    model, slots = host.build(
        data.state,
        lambda probe: host.forward(data.state, probe, probes),
        lambda probe: host.outputs(data.state, probe, training),
    )
    return model, slots, audit(model, list(slots), host.swap, forward, len(probes))


def _directed_graphs(graphs: Dataset) -> np.ndarray:
    """A mask of the graphs in which some edge lacks its reverse."""
    owners = np.repeat(np.arange(len(graphs)), graphs.edge_counts)
    return np.bincount(owners, one_way(torch.from_numpy(graphs.edge_index())).numpy(), len(graphs)) > 0


def train(host: Host, dataset: Dataset) -> Trained:
    data = host.load_data(dataset)
    labels = dataset.target(host.run.train_target)[data.split.train]
    if not np.ptp(labels):
        raise InputError(
            f"Every training graph has the same {host.run.train_target}: there is nothing to learn."
        )
    model, slots, audited = build_swapped(host, dataset, data)
    with host.sped_up(model):
        start, notes = time.perf_counter(), None
        if host.plugin.has("fit"):
            notes = host.plugin.call(hookspecs.fit, host.run, dataset, data, model)
        else:
            default_fit(host, dataset, data, model)
        seconds = time.perf_counter() - start
        outputs = np.full(len(dataset), np.nan)
        for rows in (data.split.train, data.split.validation, data.split.test):
            outputs[rows] = host.outputs(data.state, model, dataset.subset(rows))
            if not np.isfinite(outputs[rows]).all():
                raise GnnswapError(
                    "Training diverged: the model's outputs are not finite. Try a lower learning rate."
                )
    units = data.scaling or Calibration.fit(outputs[data.split.train], labels)
    predictor = Predictor(host, model, data.state, slots, units, Encoding.of(dataset))
    return Trained(predictor, data, outputs, audited, seconds, notes or {})


def score_and_store(spec: RunSpec, trained: Trained, dataset: Dataset, folder: Path) -> Measured:
    """Score the test graphs, and write the model and its predictions into `folder`."""
    predictor, split = trained.predictor, trained.data.split
    host, model = predictor.host, predictor.model
    scored = dataset.subset(split.test)
    labels, predictions = scored.target(spec.target), predictor.units.to_labels(trained.outputs[split.test])
    theirs = host.plugin.call(
        hookspecs.compute_metrics, host.run, dataset, trained.data, model, trained.outputs
    )
    latency = latency_ms_per_graph(host, predictor.state, model, scored)
    prints = read_staged(spec.staged_data)[1]
    duplicate_share = float(np.isin(prints[split.test], prints[split.train]).mean())
    measured = Measured(
        metrics=metrics.score(labels, predictions, spec.data.higher_is_better),
        higher_is_better=metrics.HIGHER_IS_BETTER,
        upstream_metrics={name: metrics.finite_or_none(value) for name, value in (theirs or {}).items()},
        swap=describe_swap(model, predictor.slots, host.swap, trained.audited),
        cost=Cost(trained.seconds, latency, peak_memory_mb(host.run.device)),
        split=SplitSummary(len(split.train), len(split.validation), len(split.test), duplicate_share),
        training={"calibrated": isinstance(predictor.units, Calibration), **trained.notes},
        context=baseline_scores(spec, dataset, split),
        departures=(*trained.data.departures, *reuse.departures(model)),
    )
    predictor.save(folder)
    rows = zip(scored.ids.tolist(), labels.tolist(), predictions.tolist(), strict=True)
    (folder / PREDICTIONS).write_bytes(to_csv_text([("id", "target", "prediction"), *rows], "\r\n").encode())
    return measured
