"""One run from start to finish, inside its own process."""

import csv
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap import metrics
from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.errors import GnnswapError, InputError
from gnnswap.layers.edges import one_way
from gnnswap.layers.info import Slot
from gnnswap.plugins.context import Prepared
from gnnswap.runs.context_rows import context_scores
from gnnswap.runs.costs import latency_ms_per_graph, peak_memory_mb
from gnnswap.runs.default_fit import default_fit
from gnnswap.runs.devices import installed_versions
from gnnswap.runs.host import Host, open_host
from gnnswap.runs.other_kinds import run_other_kind
from gnnswap.runs.predictor import Encoding, Predictor
from gnnswap.runs.record import PREDICTIONS, make_record, write_record
from gnnswap.runs.spec import RESULTS_VERSION, RunSpec
from gnnswap.runs.staging import read_staged
from gnnswap.settings import Settings
from gnnswap.swap import reuse
from gnnswap.swap.audit import Audited, audit
from gnnswap.swap.summary import describe_swap
from gnnswap.text import spreadsheet_text
from gnnswap.units import Calibration

_PROBE_GRAPHS = 8


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    data: Prepared
    outputs: np.ndarray
    """The model's, for every graph of the split; NaN for the others."""
    audited: Audited
    seconds: float
    notes: Mapping[str, Any]


def train_and_store(spec: RunSpec, device: str, settings: Settings, folder: Path) -> None:
    planned = (spec.provenance["versions"], spec.provenance["results_version"])
    if planned != (installed_versions(), RESULTS_VERSION):
        raise GnnswapError(
            f"This run was planned for {planned[0]} and results version {planned[1]}, but its worker has "
            f"{installed_versions()} and {RESULTS_VERSION}. Give every worker the same environment."
        )
    dataset, fingerprints = read_staged(spec.staged_data)
    host = open_host(spec, device, settings)
    if spec.kind == "regression":
        store_result(spec, train(host, dataset), dataset, fingerprints, folder)
    else:
        run_other_kind(spec, host, dataset, folder)


def build_swapped(host: Host, dataset: Dataset, data: Prepared) -> tuple[nn.Module, dict[str, Slot], Audited]:
    """The untrained model with the run's layer in it, its slots, and what the audit saw."""
    training = dataset.subset(data.split.train)
    # Directed graphs show the audit most, and those with no edges least.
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
            notes = host.plugin.call("fit", run=host.run, dataset=dataset, data=data, model=model)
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


def store_result(
    spec: RunSpec, trained: Trained, dataset: Dataset, fingerprints: np.ndarray, folder: Path
) -> None:
    predictor, split = trained.predictor, trained.data.split
    host, model = predictor.host, predictor.model
    scored = dataset.subset(split.test)
    labels, predictions = scored.target(spec.target), predictor.units.to_labels(trained.outputs[split.test])
    theirs = host.plugin.call(
        "compute_metrics",
        run=host.run,
        dataset=dataset,
        data=trained.data,
        model=model,
        outputs=trained.outputs,
    )
    record = make_record(
        spec,
        metrics=metrics.score(labels, predictions, spec.data.higher_is_better),
        higher_is_better=metrics.HIGHER_IS_BETTER,
        upstream_metrics={name: metrics.finite_or_none(value) for name, value in (theirs or {}).items()},
        swap=describe_swap(model, predictor.slots, host.swap, trained.audited),
        cost={
            "train_seconds": trained.seconds,
            "latency_ms_per_graph": latency_ms_per_graph(host, predictor.state, model, scored),
            "peak_memory_mb": peak_memory_mb(host.run.device),
        },
        split={
            "train": len(split.train),
            "validation": len(split.validation),
            "test": len(split.test),
            "duplicate_share": float(np.isin(fingerprints[split.test], fingerprints[split.train]).mean()),
        },
        training={"calibrated": isinstance(predictor.units, Calibration), **trained.notes},
        context=context_scores(spec, dataset, split),
        departures=[*trained.data.departures, *reuse.departures(model)],
    )
    predictor.save(folder)
    with (folder / PREDICTIONS).open("w", encoding="utf-8", newline="") as stream:
        rows = zip(
            map(spreadsheet_text, scored.ids.tolist()), labels.tolist(), predictions.tolist(), strict=True
        )
        csv.writer(stream).writerows([("id", "target", "prediction"), *rows])
    write_record(record, folder)
