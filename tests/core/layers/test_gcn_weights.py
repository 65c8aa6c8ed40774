import torch
from torch_geometric.nn import GCNConv

from gnnswap.layers.gcn_weights import remembering


def test_remembered_weights_follow_the_edges_and_the_settings():
    def outputs():
        torch.manual_seed(0)
        x, edges = torch.randn(5, 3), torch.tensor([[0, 1, 1], [1, 2, 3]])
        conv, loopless = GCNConv(3, 3), GCNConv(3, 3, add_self_loops=False)
        found = [conv(x, edges), conv(x, edges), conv(x[:4], edges), loopless(x, edges), conv(x, edges)]
        edges[1, 0] = 4
        return torch.cat([*found, conv(x, edges), conv(x, edges, torch.rand(3)), conv(x, edges.flip(0))])

    with remembering(None, None):
        remembered = outputs()
    assert torch.equal(remembered, outputs())
