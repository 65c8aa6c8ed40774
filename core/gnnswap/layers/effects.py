"""Finding the options of a layer that change nothing, by trying them."""

from dataclasses import replace

import torch
from torch import Tensor

from gnnswap.errors import InputError
from gnnswap.layers.build import build_layer
from gnnswap.layers.info import LayerChoice, Slot

_NODES, _WIDTH = 12, 24


def behaviour(choice: LayerChoice) -> Tensor:
    """The layer's outputs over two training steps on a small graph, with and without edge features."""
    outputs = []
    with torch.random.fork_rng([]):
        for edge_width in {0, 3 * choice.info.uses_edge_features}:
            torch.manual_seed(0)
            # The graph has loops, repeated edges, and nodes with no incoming edge.
            x, edge_index = torch.randn(_NODES, _WIDTH), torch.randint(_NODES - 2, (2, 30))
            edge_index[0, 0], edge_index[:, 1] = _NODES - 1, 0
            edge_attr = torch.rand(30, edge_width) if edge_width else None
            layer = build_layer(choice, Slot(_WIDTH, _WIDTH, edge_width, (2, 3, 4, 3)))
            optimiser = torch.optim.SGD(layer.parameters(), 0.05)
            for _ in range(2):
                outputs.append(layer(x, edge_index, edge_attr, None))
                (outputs[-1] - x).square().mean().backward()
                optimiser.step()
    return torch.cat(outputs).detach()


def refuse_idle_options(choice: LayerChoice) -> None:
    """An option that does nothing would give the same numbers under another name."""
    for option in choice.info.options:
        if option.name not in choice.info.required and choice.options[option.name] != option.default:
            without = replace(choice, options={**choice.options, option.name: option.default})
            try:
                idle = torch.equal(behaviour(choice), behaviour(without))
            except InputError:  # the layer cannot be built without it
                continue
            if idle:
                raise InputError(f"In {choice}, the option {option.name} has no effect. Leave it out.")
