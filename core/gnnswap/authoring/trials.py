"""The conformance suite's work that needs torch. Each public function is called in a process of its own."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from gnnswap.authoring.conformance import Trial
from gnnswap.errors import GnnswapError, InputError
from gnnswap.layers.info import Slot
from gnnswap.plugins.registry import Registry
from gnnswap.runs.host import open_host
from gnnswap.runs.planning import choose_layers
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.staging import read_staged
from gnnswap.runs.stored import reopen
from gnnswap.runs.training import build_swapped, store_result, train
from gnnswap.settings import Settings
from gnnswap.swap.patch import Swap
from gnnswap.swap.streams import seed_everything

_COMPARED_GRAPHS = 256


def audit_layers(spec: RunSpec, names: Sequence[str], settings: Settings) -> dict[str, GnnswapError | None]:
    """Each layer's fault, if any. A layer that the plugin itself refuses has an `InputError`."""
    registry = Registry(spec.files)
    layers = choose_layers(names or [layer.name for layer in registry.layers], registry)
    dataset, _ = read_staged(spec.staged_data)
    host = open_host(spec, "cpu", settings)
    data = host.load_data(dataset)
    faults: dict[str, GnnswapError | None] = {}
    for layer in layers:
        try:
            seam = host.plugin.info.seam_for(spec.recipe, layer)
        except InputError as refusal:
            faults[str(layer)] = refusal
            continue
        run, swap = (
            dataclasses.replace(host.run, layer=layer),
            dataclasses.replace(host.swap, seam=seam, layer=layer),
        )
        seed_everything(spec.seed)
        try:
            build_swapped(dataclasses.replace(host, run=run, swap=swap), dataset, data)
            faults[str(layer)] = None
        except Exception as error:
            kind = "" if isinstance(error, GnnswapError) else f"{type(error).__name__}: "
            faults[str(layer)] = GnnswapError(f"{kind}{error}")
    return faults


def run_trial(spec: RunSpec, settings: Settings, folder: Path | None) -> Trial:
    """An ordinary run, watched. It is stored in `folder`, if there is one."""
    dataset, fingerprints = read_staged(spec.staged_data)
    host, watch = open_host(spec, "cpu", settings), _Watch()
    trained = train(dataclasses.replace(host, swap=_WatchedSwap(**vars(host.swap), watch=watch)), dataset)
    if folder:
        store_result(spec, trained, dataset, fingerprints, folder)
    split = trained.data.split
    rows = split.test[:_COMPARED_GRAPHS]
    return Trial(
        split=_digest([split.train, split.validation, split.test]),
        weights=watch.weights,
        batches=tuple(watch.batches),
        rows=tuple(rows.tolist()),
        predictions=tuple(trained.predictor.units.to_labels(trained.outputs[rows]).tolist()),
    )


def predict_again(spec: RunSpec, folder: Path, rows: Sequence[int], settings: Settings) -> list[float]:
    dataset, _ = read_staged(spec.staged_data)
    unlabelled = dataclasses.replace(dataset.subset(rows), targets={})
    return reopen(folder, "cpu", settings)[1].predict(unlabelled).tolist()


class _Watch:
    """Sees the weights that training starts with, and what it feeds whichever part of the model it calls."""

    def __init__(self) -> None:
        self.weights: dict[str, str] = {}
        self.batches: list[str] = []
        self._depth = 0

    def attach(self, model: nn.Module, slots: Mapping[str, Slot]) -> None:
        inside = {id(part) for name in slots for part in model.get_submodule(name).modules()}
        outside = {name: part for name, part in model.named_modules() if id(part) not in inside}

        def entering(module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            self._depth += 1
            if self._depth == 1 and module.training and torch.is_grad_enabled():
                self.weights = self.weights or {
                    f"{name}.{key}".lstrip("."): _digest(weight.detach())
                    for name, part in outside.items()
                    for key, weight in part.named_parameters(recurse=False)
                    if not nn.parameter.is_lazy(weight)
                }
                self.batches.append(_digest([args, kwargs]))

        def leaving(*call: Any) -> None:
            self._depth -= 1

        for part in outside.values():
            part.register_forward_pre_hook(entering, with_kwargs=True)
            part.register_forward_hook(leaving, always_call=True)


@dataclass(frozen=True, kw_only=True)
class _WatchedSwap(Swap):
    watch: _Watch

    def install(self, model: nn.Module, slots: dict[str, Slot]) -> None:
        super().install(model, slots)
        self.watch.attach(model, slots)


def _digest(value: Any) -> str:
    return hashlib.sha256(b"|".join(_contents(value))).hexdigest()


def _contents(value: Any) -> Iterator[bytes]:
    """Of the arrays in `value` that are data, and not something that the model computed."""
    if isinstance(value, Tensor) and not value.requires_grad:
        yield value.to_dense().double().numpy().tobytes()
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, Data):
        yield from _contents(value.to_dict())
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _contents(item)
