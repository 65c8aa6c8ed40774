"""A layer with every kind of state that a resumed run could lose, which can also stop its own run.

`$STOP` is `kill`, `hang` or `diverge`. It happens after `$STOP_SAVES` saves in the folder `$STOP_IN`.
"""

import os
import random
import signal
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_geometric.nn import GraphConv

import gnnswap

SEEN = []


def stop_if_due():
    folder = Path(os.environ["STOP_IN"])
    saved = [hash(file.read_bytes()) for file in folder.glob(".work/**/*.state")]
    if saved not in SEEN:
        SEEN.append(saved)
    if len(SEEN) <= int(os.environ["STOP_SAVES"]):
        return
    if os.environ["STOP"] == "diverge":
        raise gnnswap.GnnswapError("Training diverged.")
    if os.environ["STOP"] == "hang":
        (folder / "hanging").write_text(str(os.getpid()))
        time.sleep(300)
    os.kill(os.getpid(), signal.SIGKILL)


class Restless(nn.Module):
    def __init__(self, slot):
        super().__init__()
        self.conv, self.norm = GraphConv(slot.in_width, slot.out_width), nn.BatchNorm1d(slot.out_width)
        self.drift = nn.Buffer(torch.zeros(()), persistent=False)
        self.calls, self.offset = 0, None

    def forward(self, x, edge_index, edge_attr, batch):
        x = self.conv(x, edge_index)
        if self.training:
            if os.environ.get("STOP"):
                stop_if_due()
            if self.offset is None:
                self.offset = torch.rand(())
            self.calls += 1
            self.drift += 0.001
            noise = torch.randn_like(x) + random.random() + np.random.randn() + self.offset
            x = x * (1 + self.drift + 0.1 * noise / self.calls**0.1)
        return self.norm(x) if len(x) > 1 else x


@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("restless", Restless)]
