"""A plugin bound to one run, inside that run's process."""

import dataclasses
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.splits import check_split, with_split
from gnnswap.data.tensors import to_batch
from gnnswap.errors import GnnswapError, InputError
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.machine import claim_device
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins import hookspecs
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.context import Prepared, Run, State
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.registry import Registry
from gnnswap.pointers import resolve
from gnnswap.progress import progress_writer
from gnnswap.settings import Settings
from gnnswap.swap.patch import Swap
from gnnswap.swap.reuse import with_reuse
from gnnswap.swap.sizing import match_parameters
from gnnswap.swap.slots import marked_slots, observed_slots, patched
from gnnswap.swap.streams import seed_everything


@dataclass(frozen=True)
class Host:
    plugin: Plugin
    run: Run
    swap: Swap

    def load_data(self, dataset: Dataset) -> Prepared:
        if (seed := self.run.recipe.get("split_seed", -1)) >= 0:
            split = self._with(seed, split_seed=-1).load_data(dataset).split
            return self.following_column().load_data(with_split(dataset, split))
        seed_everything(self.run.seed)
        data = self.plugin.call(hookspecs.load_data, self.run, dataset)
        if not isinstance(data, Prepared):
            raise GnnswapError(f"{self.plugin.origin}: load_data must return a Prepared.")
        if self.plugin.info.kind == "regression":
            check_split(data.split, dataset)
        return data

    def following_column(self) -> "Host":
        """The host that trains on all the graphs that a split column marks for it."""
        return self._with(self.run.seed, split_seed=-1, train_size=1.0)

    def _with(self, seed: int, **recipe: Any) -> "Host":
        run = dataclasses.replace(self.run, seed=seed, recipe={**self.run.recipe, **recipe})
        return dataclasses.replace(self, run=run)

    def build_original(self, state: State) -> tuple[nn.Module, dict[str, Slot]]:
        """The model with its own layers, and the slots that they stand in."""
        with patched(self.swap.seam):
            model = self.plugin.call(hookspecs.build_predictor, self.run, state)
        if not isinstance(model, nn.Module):
            raise GnnswapError(f"{self.plugin.origin}: build_predictor must return a torch module.")
        return model.to(self.run.device), marked_slots(model)

    def build(
        self,
        state: State,
        one_pass: Callable[[nn.Module], object],
        run_training_graphs: Callable[[nn.Module], object],
    ) -> tuple[nn.Module, dict[str, Slot]]:
        """The untrained model with the run's layer in it, and its slots."""
        model, slots = self.build_original(state)
        if self.swap.seam.slot is None:
            slots = observed_slots(model, self.swap.seam, one_pass)
        if not self.run.layer.is_upstream:
            slots = with_reuse(model, slots, one_pass)
        if self.run.layer.info.needs_degrees:
            slots = self.swap.with_degrees(model, slots, run_training_graphs)
        if self.run.recipe["match_params"] and not self.run.layer.is_upstream:
            slots = match_parameters(model, slots, self.run.layer)
        self.swap.install(model, slots)
        return model.to(self.run.device), slots

    @contextmanager
    def sped_up(self, model: nn.Module) -> Iterator[None]:
        """Apply the run's speed patches inside the `with` block."""
        with ExitStack() as stack:
            for patch in self.plugin.info.speed_patches:
                if patch.apply and self.run.uses(patch):
                    stack.enter_context(resolve(patch.apply)(self.run, model))
            yield

    def unpatched(self) -> "Host":
        """The host without speed patches, for timing: a patch may help one layer more than another."""
        return dataclasses.replace(self, run=dataclasses.replace(self.run, speed_patches=frozenset()))

    def make_batch(self, state: State, graphs: Dataset) -> Any:
        if not self.plugin.has("make_batch"):
            return to_batch(graphs).to(self.run.device)
        unlabelled = dataclasses.replace(graphs, targets={})
        return self.plugin.call(hookspecs.make_batch, self.run, state, unlabelled)

    def predict(self, state: State, model: nn.Module, batch: Any) -> Tensor:
        if not self.plugin.has("predict"):
            return model(batch).reshape(-1)
        return self.plugin.call(hookspecs.predict, self.run, state, model, batch).reshape(-1)

    def forward(self, state: State, model: nn.Module, graphs: Dataset) -> Tensor:
        """The model's output for each graph, as one batch."""
        outputs = self.predict(state, model, self.make_batch(state, graphs))
        if len(outputs) != len(graphs):
            raise GnnswapError(
                f"The model gave {len(outputs)} outputs for {len(graphs)} graphs; it must give one each."
            )
        return outputs

    @torch.no_grad()
    def outputs(self, state: State, model: nn.Module, graphs: Dataset) -> np.ndarray:
        """The model's output for any number of graphs, in evaluation mode and in bounded memory."""
        model.eval()
        outputs = np.empty(len(graphs))
        for rows in batches(graphs):
            outputs[rows] = self.forward(state, model, graphs.subset(rows)).cpu().numpy()
        return outputs


def open_host(spec: RunSpec, device: str, settings: Settings) -> Host:
    """Set this process up for one run: its device, threads, working directory and copy of the upstream."""
    spec, device_type = spec.as_trained(), claim_device(device)
    torch.set_num_threads(int(spec.recipe["threads"]))
    registry = Registry(spec.files)
    plugin, layer = registry.host(spec.plugin), registry.layer(spec.layer)
    registry.check_sources(plugin, layer, [spec.provenance.plugin_source, *spec.provenance.layer_sources])
    if (plugin.info.upstream and plugin.info.upstream.commit) != spec.provenance.upstream_commit:
        raise InputError(f"This run is for another commit of its upstream than {spec.plugin} now pins.")
    layer = dataclasses.replace(layer, options={**layer.options, **spec.layer_options})
    scratch = Path(tempfile.mkdtemp())
    source = None
    if upstream := plugin.info.upstream:
        skip = shutil.ignore_patterns(".git")
        source = shutil.copytree(ensure_checkout(upstream, settings), scratch / "source", True, skip)
        sys.path.insert(0, str(source / upstream.import_root))
    (scratch / "work").mkdir()
    os.chdir(scratch / "work")
    run = make_run(spec, layer, device_type, source, settings)
    plugin.call(hookspecs.set_up, run)
    swap = Swap(plugin.info.seam_for(spec.recipe, layer), layer, spec.seed, spec.recipe["edges"] == "both")
    return Host(plugin, run, swap)


def make_run(spec: RunSpec, layer: LayerChoice, device: str, source: Path | None, settings: Settings) -> Run:
    return Run(
        dataset=spec.dataset,
        family=spec.data.family,
        target=spec.target,
        train_target=spec.train_target,
        higher_is_better=spec.data.train_higher_is_better,
        layer=layer,
        seed=spec.seed,
        recipe=spec.recipe,
        device=device,
        source=source,
        settings=settings,
        progress=progress_writer(),
        speed_patches=frozenset(spec.provenance.speed_patches or ()),
        rotates_groups=spec.provenance.results_version > 1,
    )
