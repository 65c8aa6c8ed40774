"""A run that is no graph regression, such as link prediction. Its plugin splits, trains and scores.

The core still seeds, swaps and audits. `Prepared.payload` is the batch that `predict` is audited on.
"""

import time
from pathlib import Path

import torch

from gnnswap.data.graphs import Dataset
from gnnswap.errors import GnnswapError
from gnnswap.metrics import finite_or_none
from gnnswap.runs.costs import peak_memory_mb
from gnnswap.runs.host import Host
from gnnswap.runs.record import make_record, write_record
from gnnswap.runs.spec import RunSpec
from gnnswap.swap import reuse
from gnnswap.swap.audit import audit
from gnnswap.swap.summary import describe_swap


def run_other_kind(spec: RunSpec, host: Host, dataset: Dataset, folder: Path) -> None:
    data = host.load_data(dataset)

    def forward(model: torch.nn.Module, rows: object = None) -> torch.Tensor:
        return host.predict(data.state, model, data.payload)

    model, slots = host.build(data.state, forward, forward)
    audited = audit(model, list(slots), host.swap, forward, graphs=1)
    arguments = {"run": host.run, "dataset": dataset, "data": data, "model": model}
    start = time.perf_counter()
    notes = host.plugin.call("fit", **arguments)
    seconds = time.perf_counter() - start
    scores = host.plugin.call("compute_metrics", **arguments, outputs=None)
    directions = host.plugin.info.higher_is_better
    if not scores or not scores.keys() <= directions.keys():
        raise GnnswapError(
            f"{spec.plugin} must compute metrics, and give each one's direction in higher_is_better."
        )
    record = make_record(
        spec,
        metrics={name: finite_or_none(value) for name, value in scores.items()},
        higher_is_better=dict(directions),
        swap=describe_swap(model, slots, host.swap, audited),
        cost={
            "train_seconds": seconds,
            "latency_ms_per_graph": None,
            "peak_memory_mb": peak_memory_mb(host.run.device),
        },
        split={part: len(getattr(data.split, part)) for part in ("train", "validation", "test")},
        training=notes or {},
        departures=[*data.departures, *reuse.departures(model)],
    )
    write_record(record, folder)
