"""A trained model with all that it needs to score graphs, and model.pt, which stores one."""

import dataclasses
import io
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gnnswap.data.graphs import Dataset
from gnnswap.data.units import Calibration, Scaling
from gnnswap.errors import InputError
from gnnswap.layers.info import Slot
from gnnswap.model.host import Host
from gnnswap.plugins.context import State
from gnnswap.results.record import FORMAT, MODEL
from gnnswap.swap.sizing import SizedSlot


@dataclass(frozen=True)
class Encoding:
    """What the nodes and edges of the training data looked like."""

    vocabulary: tuple[str, ...]
    feature_width: int
    edge_width: int

    @classmethod
    def of(cls, dataset: Dataset) -> "Encoding":
        return cls(dataset.vocabulary, dataset.features.shape[1], dataset.edge_width)


@dataclass(frozen=True)
class Predictor:
    host: Host
    model: nn.Module
    state: State
    slots: dict[str, Slot]
    units: Scaling | Calibration
    encoding: Encoding

    def predict(self, graphs: Dataset) -> np.ndarray:
        """In label units."""
        return self.units.to_labels(self.host.outputs(self.state, self.model, graphs))

    def save(self, folder: Path) -> None:
        content = {
            "format": FORMAT,
            "weights": {name: weight.cpu() for name, weight in self.model.state_dict().items()},
            "state": self.state,
            "slots": {name: dataclasses.asdict(slot) for name, slot in self.slots.items()},
            "calibrated": isinstance(self.units, Calibration),
            "units": dataclasses.asdict(self.units),
            "encoding": dataclasses.asdict(self.encoding),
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
        return cls(host, model, content["state"], slots, units, Encoding(**content["encoding"]))
