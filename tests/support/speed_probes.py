"""One training step of a stored run's model, with and without its speed patches. Called in a worker."""

import dataclasses

import torch

from gnnswap.kinds.catalog import reopen
from gnnswap.model.training_data import training_data


def step_gaps(folder, settings, patch, graphs):
    """The largest differences in the outputs and in any gradient, each relative to its own size."""
    spec, predictor = reopen(folder, "cpu", settings)
    model, sample = predictor.model, training_data(spec, settings).dataset.subset(range(graphs))

    def step(patches):
        host = dataclasses.replace(
            predictor.host, run=dataclasses.replace(predictor.host.run, speed_patches=patches)
        )
        model.train().zero_grad()
        torch.manual_seed(0)
        with host.sped_up(model):
            outputs = host.forward(predictor.state, model, sample)
            outputs.square().sum().backward()
        return outputs.detach(), torch.cat([weight.grad.flatten() for weight in model.parameters()])

    return [
        float((a - b).abs().max() / a.abs().max()) for a, b in zip(step(set()), step({patch}), strict=True)
    ]
