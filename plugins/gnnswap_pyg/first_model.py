"""The regressor of the plugin's results version 1. It only loads the models that were stored with it."""

from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.utils import scatter

from gnnswap import State
from gnnswap_pyg.model import Backbone


class FirstRegressor(nn.Module):
    def __init__(self, moments: State, width: int, layers: int, pooling: str) -> None:
        super().__init__()
        self.node_moments = nn.Buffer(moments["nodes"])
        self.edge_moments = nn.Buffer(moments["edges"])
        in_width, edge_width = self.node_moments.size(1), self.edge_moments.size(1)
        self.backbone = Backbone(in_width, width, layers, norm="batch_norm", jk="cat", edge_width=edge_width)
        self.pooling = pooling
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, graphs: Batch) -> Tensor:
        x = (graphs.x - self.node_moments[0]) / self.node_moments[1]
        edge_attr = graphs.edge_attr
        if edge_attr is not None:
            edge_attr = (edge_attr - self.edge_moments[0]) / self.edge_moments[1]
        nodes = self.backbone(x, graphs.edge_index, edge_attr=edge_attr)
        return self.head(scatter(nodes, graphs.batch, dim_size=len(graphs.ptr) - 1, reduce=self.pooling))
