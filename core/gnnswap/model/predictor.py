"""A trained model with all that it needs to score graphs, and model.pt, which stores one."""

import dataclasses
import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from gnnswap.data.columns import Column, as_trained, total_width
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import fingerprints
from gnnswap.data.units import Calibration, Scaling
from gnnswap.errors import InputError
from gnnswap.layers.info import Slot
from gnnswap.model.host import Host
from gnnswap.model.rounding import tie_copies, tie_within
from gnnswap.plugins.context import State
from gnnswap.results.record import FORMAT, MODEL
from gnnswap.swap.sizing import SizedSlot


@dataclass(frozen=True)
class Encoding:
    """What the nodes and edges of the training data looked like."""

    vocabulary: tuple[str, ...]
    feature_width: int
    edge_width: int
    untrained: tuple[str, ...] = ()
    """The node labels of the vocabulary that no training graph has."""
    node_columns: tuple[Column, ...] = ()
    """If there are none, the features were used as the file had them."""
    edge_columns: tuple[Column, ...] = ()
    conditions: tuple[Column, ...] = ()

    @property
    def file_widths(self) -> tuple[int, int]:
        """The node and edge features that a file must have: a category is one, and conditions are apart."""
        return (
            len(self.node_columns) or self.feature_width - total_width(self.conditions),
            len(self.edge_columns) or self.edge_width,
        )

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Encoding":
        kinds = ("node_columns", "edge_columns", "conditions")
        columns: dict[str, Any] = {
            kind: tuple(Column(**each) for each in stored.get(kind, ())) for kind in kinds
        }
        return cls(**stored | columns)

    @classmethod
    def of(cls, training: Dataset) -> "Encoding":
        counts = np.bincount(training.codes, minlength=len(training.vocabulary))
        untrained = tuple(
            label for label, count in zip(training.vocabulary, counts, strict=False) if not count
        )
        return cls(
            training.vocabulary,
            training.features.shape[1],
            training.edge_width,
            untrained,
            as_trained(training.node_columns, training.features),
            as_trained(training.edge_columns, training.edge_features),
            as_trained(training.conditions, training.condition_matrix()),
        )


@dataclass(frozen=True)
class Predictor:
    host: Host
    model: nn.Module
    state: State
    slots: dict[str, Slot]
    units: Scaling | Calibration
    encoding: Encoding
    rounding: float = 0.0
    """The size of the rounding error in the model's outputs."""

    def predict(self, graphs: Dataset) -> np.ndarray:
        """In label units."""
        return self.to_labels(self.host.outputs(self.state, self.model, graphs), graphs)

    def to_labels(self, outputs: np.ndarray, graphs: Dataset) -> np.ndarray:
        """Outputs that differ only by rounding become one prediction."""
        return self.copies_to_labels(outputs, fingerprints(graphs))

    def copies_to_labels(self, outputs: np.ndarray, copies: np.ndarray) -> np.ndarray:
        """`to_labels`, given the graphs' fingerprints."""
        return self.units.to_labels(tie_within(tie_copies(outputs, copies, self.rounding), self.rounding))

    def save(self, folder: Path) -> None:
        content = {
            "format": FORMAT,
            "weights": {name: weight.cpu() for name, weight in self.model.state_dict().items()},
            "state": self.state,
            "slots": {name: dataclasses.asdict(slot) for name, slot in self.slots.items()},
            "calibrated": isinstance(self.units, Calibration),
            "units": dataclasses.asdict(self.units),
            "encoding": dataclasses.asdict(self.encoding),
            "rounding": self.rounding,
        }
        buffer = io.BytesIO()  # torch's own file writer hides why a write failed
        torch.save(content, buffer)
        (folder / MODEL).write_bytes(buffer.getbuffer())

    @classmethod
    def load(cls, host: Host, folder: Path) -> "Predictor":
        try:
            content = torch.load(folder / MODEL, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(
                f"{folder / MODEL} cannot be read: {str(error).partition(chr(10))[0]}"
            ) from error
        slots: dict[str, Slot] = {name: SizedSlot(**slot) for name, slot in content["slots"].items()}
        model, _ = host.build_original(content["state"])
        host.swap.install(model, slots)
        model.load_state_dict(content["weights"])
        units = (Calibration if content["calibrated"] else Scaling)(**content["units"])
        model = model.to(host.run.device).eval()
        return cls(
            host,
            model,
            content["state"],
            slots,
            units,
            Encoding.from_stored(content["encoding"]),
            content.get("rounding", 0.0),
        )
