"""Putting the chosen layer into a script's layer, at that layer's first call.

Only then are its widths certain, whatever its constructor took. And by then the script has drawn, reset
and copied all that it wanted to with its own layer, so the rest of the model starts the same for every
layer.
"""

import dataclasses
import hashlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from gnnswap.errors import AuditError
from gnnswap.kinds.script.ledger import Ledger
from gnnswap.kinds.script.site import Original, Site, digest, put_in, swapped_in
from gnnswap.kinds.script.tripwire import Tripwire
from gnnswap.layers.edges import one_way
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.swap.arguments import ArgumentRoles, has_weights
from gnnswap.swap.audit import check_messages_by_roles
from gnnswap.swap.calls import Call, detached, node_rows
from gnnswap.swap.patch import Swap
from gnnswap.swap.probes import comes_from, mark_output, observe
from gnnswap.swap.reuse import has_batch_norm
from gnnswap.swap.seam import Seam
from gnnswap.swap.streams import current_state, undisturbed
from gnnswap.swap.swapped import Swapped

_WIDTH = r"\w*(dim|width|size|hid|emb|feat)\w*"


class Exchange:
    def __init__(self, target: str, layer: LayerChoice, seed: int, ledger: Ledger) -> None:
        self.pairing = ""
        """A hash of the random state and the graphs at the first call, before any layer affects them."""
        self.saw_edges = self.saw_one_way_edges = False
        self.devices: set[str] = set()
        """The types of device on which the layers have been called."""
        self.building = False
        """While set, a layer of the swapped class is part of the new layer, and not the script's."""
        self._target, self._layer, self._seed, self._ledger = target, layer, seed, ledger

    def call(self, module: nn.Module, site: Site, own_forward: Callable[..., Any], call: Call) -> Any:
        if site.roles is not None:
            self._prepare(module, site, site.roles, call)
            swapped = swapped_in(module)
            return self._run(swapped, site, call) if swapped else own_forward(*call.args, **call.kwargs)
        # The original runs once, so that its lazy weights and dropout draw from the script's stream as ever.
        before = Call(detached(call.args), detached(call.kwargs))
        if self._layer.is_upstream:
            output = own_forward(*call.args, **call.kwargs)
        else:
            with torch.no_grad():
                output = own_forward(*detached(call.args), **detached(call.kwargs))
        with undisturbed():
            with torch.inference_mode(False):
                roles = self._fit(module, site, own_forward, before, output)
            self._prepare(module, site, roles, before)
            return output if self._layer.is_upstream else self._run(swapped_in(module), site, call)

    def follow_reset(self, module: nn.Module, site: Site) -> bool:
        """Do to the new layer what the script has done to the original behind its back. Says if it did.

        If a reset were missed, the next fold would start from trained weights.
        """
        assert site.tripwire
        swapped, write = swapped_in(module), site.tripwire.written()
        if write == "other":
            raise AuditError(
                f"The script puts saved or averaged values into the layer built at {site.place}, "
                "through a list that it made before that layer's first call. No new layer can follow that. "
                "Turn off its weight averaging, or call the model once before listing its weights."
            )
        if write == "reset":
            with undisturbed():
                swapped.reset_parameters()
        elif write:
            swapped.load_state_dict(site.initial)
        if write:
            self.after_reset(module, site)
        return bool(write)

    def after_reset(self, module: nn.Module, site: Site) -> None:
        assert site.tripwire
        site.tripwire.written()
        site.has_degrees = False
        self._ledger.after_reset(self._ledger.entries[site.entry])

    def _run(self, swapped: Swapped, site: Site, call: Call) -> Any:
        """Call the new layer. Only two training calls are checked for recurrence, as that reveals it."""
        assert site.roles
        watched = site.training_calls < 2 and swapped.training and torch.is_grad_enabled()
        if watched and has_batch_norm(swapped) and comes_from(swapped, site.roles.graph(call).x):
            raise AuditError(
                f"The layer built at {site.place} is fed its own output, and {self._layer} has batch norm: "
                "one set of running statistics would serve every step, so the model that is scored would not "
                "be the one that was trained. Choose a layer without it, such as gen:norm=layer."
            )
        output = swapped(*call.args, **call.kwargs)
        if watched:
            site.training_calls += 1
            mark_output(swapped, node_rows(output))
        return output

    def _fit(self, module: nn.Module, site: Site, forward: Any, call: Call, output: Any) -> ArgumentRoles:
        original = Original(module, site)
        site.roles, site.slot = roles, slot = observe(original, forward, call, output, site.place)
        graph = roles.graph(call)
        self.devices.add(graph.x.device.type)
        if not self.pairing:
            python, numpy, generator, _ = current_state()
            streams = (
                python[1],
                numpy[1].tolist(),
                numpy[2],
                generator.tolist(),
                graph.edge_index.sum(1).tolist(),
            )
            self.pairing = hashlib.sha256(repr(streams).encode()).hexdigest()[:16]
        weights, layer = original.weights(), module
        if not self._layer.is_upstream:
            # The seed depends on the original's weights, so copies start alike unless the script reset them.
            site.stream, site.tripwire = digest(weights, site.number), Tripwire(weights)
            layer = self._build(original, site, slot, _model_for(weights, graph.x))
            site.originals = weights
            self._follow_freezing(layer, site)
            put_in(module, site, layer)
            if site.loaded_early:
                layer.load_state_dict(site.loaded_early)
            self._ledger.optimisers.enrol(layer, weights)
            self._note_first_call(site, roles, call)
        uses_edges = slot.edge_width > 0 and (self._layer.is_upstream or self._layer.info.uses_edge_features)
        site.entry = self._ledger.add(site.number, site.place, layer, weights, uses_edges, site.was_loaded)
        site.loaded_early = None
        return roles

    def _prepare(self, module: nn.Module, site: Site, roles: ArgumentRoles, call: Call) -> None:
        """Before each call: follow resets, count degrees, and audit the layer once it is given edges."""
        swapped, entry = swapped_in(module), self._ledger.entries[site.entry]
        self._ledger.look(entry, swapped or module)
        if (weight := next(module.parameters(), None)) is not None:  # a model can move after its first call
            self.devices.add(weight.device.type)
        if swapped:
            if len(self.devices) > 1:  # the layer's stream cannot cover a GPU that started after it was made
                self._ledger.note(
                    "The model ran on several devices, so its dropout may differ between layers."
                )
            self._follow_freezing(swapped, site)
            is_training = module.training and torch.is_grad_enabled()
            if entry.unshared and site.tripwire:
                self.follow_reset(module, site)
                if is_training:
                    site.tripwire.move()
            for name in sorted(roles.left_out(call)):
                self._ledger.note(f"{self._layer} is not given the argument {name} ({site.place}).")
            if self._layer.info.needs_degrees and is_training and not site.has_degrees:
                self._count_degrees(swapped, site, roles, call)
        if not site.audited:
            edge_index = roles.graph(call).edge_index
            if (edge_index[0] != edge_index[1]).any():
                site.audited = self.saw_edges = True
                self.saw_one_way_edges |= bool(one_way(edge_index).any())
                with undisturbed(), torch.inference_mode(False):
                    layer = swapped or Original(module, site)
                    check_messages_by_roles(site.place, layer, roles, call, self._swap(site, roles))

    def _follow_freezing(self, swapped: Swapped, site: Site) -> None:
        """A script can still freeze the original's weights through a list that it made before the swap."""
        if site.originals and (frozen := not any(w.requires_grad for w in site.originals)) != site.frozen:
            swapped.requires_grad_(not frozen)
            site.frozen = frozen

    def _count_degrees(self, swapped: Swapped, site: Site, roles: ArgumentRoles, call: Call) -> None:
        """Build the layer again around the same weights, which optimisers already hold."""
        assert site.slot
        graph = roles.graph(call)
        degrees = np.bincount(graph.edge_index[1].cpu().numpy(), minlength=len(graph.x))[graph.sources :]
        slot = dataclasses.replace(site.slot, degrees=tuple(np.bincount(degrees).tolist()))
        weights = dict(swapped.layer.named_parameters())
        with undisturbed():
            layer = self._build(
                swapped.placement.original, site, slot, next(iter(weights.values()), graph.x)
            ).layer
        site.initial = {f"layer.{name}": value.clone() for name, value in layer.state_dict().items()}
        for name, weight in layer.named_parameters():  # `assign` would copy this flag the other way
            weight.requires_grad_(weights[name].requires_grad)
        layer.load_state_dict(weights, strict=False, assign=True)
        swapped.layer, site.has_degrees = layer, True
        self._ledger.note(f"{self._layer} takes its degrees from the first training batch.")

    def _build(self, original: nn.Module, site: Site, slot: Slot, like: Tensor) -> Swapped:
        assert site.roles
        self.building = True
        try:
            with torch.autocast(like.device.type, enabled=False):
                layer = self._swap(site, site.roles).replacement(original, slot, site.stream)
        finally:
            self.building = False
        assert isinstance(layer, Swapped)
        return layer.to(like.device, like.dtype)

    def _swap(self, site: Site, roles: ArgumentRoles) -> Swap:
        slot = site.slot
        assert slot
        return Swap(Seam(self._target, lambda: slot, roles), self._layer, self._seed)

    def _note_first_call(self, site: Site, roles: ArgumentRoles, call: Call) -> None:
        def note(text: str) -> None:
            self._ledger.note(f"{self._layer} {text} ({site.place}).")

        assert site.slot
        widths = "|".join(map(str, (site.slot.in_width, site.slot.out_width, site.slot.edge_width)))
        if settings := [text for text in site.settings if not re.fullmatch(rf"{_WIDTH}=({widths})", text)]:
            note(f"is built without the original's {', '.join(settings)}")
        if roles.features and not self._layer.info.uses_edge_features:
            note(f"is not given the argument {roles.features}")
        elif roles.categories:
            note(f"takes the integers of {roles.features} as categories")
        elif roles.features and roles.named(call)[roles.features].dim() == 1:
            note(f"takes {roles.features} as an edge feature, and not as a weight")
        if roles.returns_edges:
            note(f"hands {roles.features} on unchanged, where the original updates it")
        if roles.two_way:
            note(f"is given the edges of {roles.edges} in both directions, as the original reads them")
        if has_weights(roles.named(call)[roles.edges]) and not roles.table:
            note(f"is given the edges of {roles.edges}, but not their weights")
        if roles.graph(call).sources:
            note("runs on a bipartite graph as on one graph of its sources and targets")
        if any(isinstance(value, Data) for value in (*call.args, *call.kwargs.values())):
            note("is given only the features and edges of a Data object, and changes only its x")


def _model_for(weights: list[nn.Parameter], x: Tensor) -> Tensor:
    """A tensor of the new layer's type. An original may keep coefficients in a wider type than its input."""
    is_usable = weights and (weights[0].dtype == x.dtype or torch.is_autocast_enabled(x.device.type))
    return weights[0] if is_usable else x
