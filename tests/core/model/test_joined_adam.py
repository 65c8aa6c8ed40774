import copy
from contextlib import nullcontext

import pytest
import torch
from torch import nn

from gnnswap.model.joined_adam import joining


def trained(joined, kind, skipped=(), reloaded_at=None):
    """The last weights get no gradient in the `skipped` steps."""
    torch.manual_seed(0)
    model = nn.ParameterList(torch.randn(shape) for shape in [(1,), (7, 3), (33,), (5, 20)])
    optimiser, storages = kind(model.parameters(), 0.1, weight_decay=0.01), set()
    with joining(None, model) if joined else nullcontext():
        for step in range(8):
            if step == reloaded_at:
                optimiser.load_state_dict(copy.deepcopy(optimiser.state_dict()))
            optimiser.zero_grad()
            sum(weight.sin().sum() for weight in model[: -1 if step in skipped else None]).backward()
            optimiser.step()
            storages.add(len({weight.untyped_storage().data_ptr() for weight in model}))
    assert all(weight.untyped_storage().nbytes() == weight.nbytes for weight in model)
    assert (min(storages) < len(model)) == joined
    return torch.cat([weight.flatten() for weight in model])


@pytest.mark.parametrize("kind", [torch.optim.Adam, torch.optim.AdamW])
@pytest.mark.parametrize("events", [{}, {"skipped": (0, 1)}, {"skipped": (3, 5)}, {"reloaded_at": 4}])
def test_it_gives_the_bits_of_plain_adam(kind, events):
    assert torch.equal(trained(True, kind, **events), trained(False, kind, **events))
