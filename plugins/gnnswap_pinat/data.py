"""The split, and graphs as PINAT's own data set classes serve them."""

import contextlib
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from torch.utils.data import default_collate

from gnnswap import Dataset, Prepared, Run, Scaling, Split, train_count
from gnnswap_pinat import nb101, nb201
from gnnswap_pinat.patches import keep_failed_labels
from gnnswap_pinat.script import load_script
from gnnswap_pinat.speed import WIRINGS_ONCE

_BENCHES = {"nb101": nb101, "nb201": nb201}
_BENCHMARKS = ("nb101", "nb101-sample", "nb201")
_NB101_DEPARTURES = (
    "The seed draws the training sample; as published, every seed has the same one.",
    "Labels under 20% are trained on as they are; as published, they become 90.8%.",
)


def prepare(run: Run, dataset: Dataset) -> Prepared:
    load_script(run).set_seed(run.seed)
    count = train_count(run.recipe["train_size"], len(dataset))
    departs = run.family == "nb101" and not run.recipe["as_published"]
    if run.family == "nb101" and not departs:
        with _empty_directory():
            sample = nb101.published_sample(dataset, count)
    else:
        sample = np.array(random.sample(range(len(dataset)), count))
    split = run.settle(Split(sample, np.setdiff1d(np.arange(len(dataset)), sample)), dataset)
    graphs = dataset.subset(split.train)
    labels = graphs.target(run.train_target)
    training = _serve(run, graphs, labels)
    # The classes standardise with constants that suit only their own targets, in percent. Any other
    # label is first moved onto that scale, so that it reaches the loss standardised too.
    scaling = theirs = Scaling(100 * training.val_mean, 100 * training.val_std)
    if run.dataset not in _BENCHMARKS or run.train_target not in _BENCHES[run.family].OWN_TARGETS:
        scaling = run.scaling(labels)
        training = _serve(run, graphs, theirs.to_labels(scaling.standardise(labels)))
    if departs:
        keep_failed_labels(training)
    return Prepared(split, scaling, payload=training, departures=_NB101_DEPARTURES if departs else ())


def collate(run: Run, graphs: Dataset) -> dict[str, Any]:
    by_wiring = run.family == "nb201" and run.uses(WIRINGS_ONCE)
    batch = nb201.encode_by_wiring(graphs, partial(_encode, run)) if by_wiring else _encode(run, graphs)
    # The model squeezes this one's first dimension, which would break a batch of one graph.
    batch["operations"] = batch["operations"].unsqueeze(0)
    return load_script(run).to_cuda(batch, run.device)


def _encode(run: Run, graphs: Dataset) -> dict[str, Any]:
    served = _serve(run, graphs, np.full(len(graphs), 50.0))
    return default_collate([served[index] for index in range(len(graphs))])


def _serve(run: Run, graphs: Dataset, labels: np.ndarray) -> Any:
    with _empty_directory():
        return _BENCHES[run.family].serve(graphs, labels, run.train_target)


@contextlib.contextmanager
def _empty_directory() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield
