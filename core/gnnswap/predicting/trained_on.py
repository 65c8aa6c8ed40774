"""Which graphs of a named data set a model has seen the label of, inside a worker."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import fingerprints
from gnnswap.errors import InputError
from gnnswap.kinds.refit import refit_rows
from gnnswap.results.record import Record
from gnnswap.settings import Settings
from gnnswap.terminal import note

if TYPE_CHECKING:
    from gnnswap.model.host import Host


class TrainingGraphs:
    """For the models of one task. Their data is loaded when it is first asked for."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._dataset: Dataset | None = None
        self._seen: dict[str, tuple[np.ndarray, np.ndarray] | None] = {}

    def among(self, graphs: Dataset, dataset: str, run: Record, host: Host) -> np.ndarray | None:
        """A mask of `graphs`, which are encoded for the model. None if its training graphs are not known."""
        if run.key not in self._seen:
            try:
                seen = self._training_graphs(run, host)
                self._seen[run.key] = seen.ids, fingerprints(seen)
            except InputError as error:
                if None not in self._seen.values():
                    note(f"trained_on is left blank, as the training graphs cannot be found. {error}")
                self._seen[run.key] = None
        if (known := self._seen[run.key]) is None:
            return None
        if dataset == run.dataset or not len(graphs):
            return np.isin(graphs.ids, known[0])
        return np.isin(fingerprints(graphs), known[1])

    def _training_graphs(self, run: Record, host: Host) -> Dataset:
        """Validation graphs count, as their labels can choose the epoch."""
        from gnnswap.model.training_data import prepare_again, training_data

        assert run.path
        if run.kind == "student":
            raise InputError("A student does not store its teacher's split.")
        if self._dataset is None:
            self._dataset = training_data(run.spec, self._settings).dataset
        if run.kind == "refit":
            return self._dataset.subset(refit_rows(run.spec, len(self._dataset)))
        split = prepare_again(run.path, host, self._dataset).split
        return self._dataset.subset(np.concatenate([split.train, split.validation]))
