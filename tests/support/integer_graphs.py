"""The file that `tests/stored/format-1-integers` was trained on. It must not change."""

import torch
from torch_geometric.data import Data


def write_integer_graphs(path):
    items = []
    for number in range(24):
        nodes = torch.arange(2 + number % 20)
        x = torch.stack([(nodes * number) % 5, nodes % 3], 1)
        edges = torch.stack([nodes[:-1], nodes[1:]])
        items.append(Data(x=x, edge_index=edges, edge_attr=x[1:] % 2, y=float(x.sum())))
    torch.save([*items, items[0]], path)
    return path
