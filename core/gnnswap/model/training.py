"""Building a graph regressor with its new layer, auditing it and training it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from gnnswap.model.default_fit import default_fit
from gnnswap.model.host import Host
from gnnswap.model.metrics import Truth
from gnnswap.model.predictor import Encoding, Predictor
from gnnswap.model.rounding import rounding_error, tie_within
from gnnswap.plugins import hookspecs
from gnnswap.plugins.context import Prepared
from gnnswap.results.record import Scores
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

    def validation_scores(self, dataset: Dataset, rows: np.ndarray) -> Scores:
        """Against the target that was trained on. Any other would give tuning a further label to use."""
        graphs, run = dataset.subset(rows), self.predictor.host.run
        labels, predictions = (
            graphs.target(run.train_target),
            self.predictor.to_labels(self.outputs[rows], graphs),
        )
        return Truth(labels, labels, run.higher_is_better).score(predictions)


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
    return model, slots, audit(model, slots, host.swap, forward, len(probes))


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

    def fit() -> Mapping[str, Any] | None:
        if host.plugin.has("fit"):
            return host.plugin.call(hookspecs.fit, host.run, dataset, data, model)
        return default_fit(host, dataset, data, model)

    with host.sped_up(model), host.run.saves.dropped_on_failure():
        notes, seconds = host.run.saves.timed(fit)
        outputs = np.full(len(dataset), np.nan)
        for rows in (data.split.train, data.split.validation, data.split.test):
            outputs[rows] = host.outputs(data.state, model, dataset.subset(rows))
            if not np.isfinite(outputs[rows]).all():
                raise GnnswapError(
                    "Training diverged: the model's outputs are not finite. Try a lower learning rate."
                )
    training = dataset.subset(data.split.train)
    rounding = rounding_error(host, data.state, model, training)
    units = data.scaling or Calibration.fit(tie_within(outputs[data.split.train], rounding), labels)
    predictor = Predictor(host, model, data.state, slots, units, Encoding.of(training), rounding)
    return Trained(predictor, data, outputs, audited, seconds, {**data.choices, **notes})
