"""The two places where a layer can go: inside the sweeps, or in place of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnnswap import Incompatible, Seam, Slot

if TYPE_CHECKING:
    from torch import Tensor

    from gnnswap import LayerChoice, Recipe


def choose_seam(recipe: Recipe, layer: LayerChoice) -> Seam:
    two_cells = recipe["cells"] == 2
    whole = recipe["seam"] == "layer" or (recipe["seam"] == "auto" and layer.info.multi_hop)
    if layer.info.multi_hop and not whole:
        raise Incompatible(
            f"a step of FlowerFormer's sweep holds one hop, and layer {layer} needs several. "
            "Use seam=auto or seam=layer."
        )
    if recipe["edges"] == "both" and (layer.is_upstream or not whole):
        raise Incompatible(
            f"edges=both means nothing for layer {layer} here: FlowerFormer's sweeps already run both ways. "
            "It applies where a layer other than upstream replaces them, with seam=layer."
        )
    if whole:
        module = "two_cell.flowerformer_2cell" if two_cells else "one_cell.flowerformer"
        return Seam(f"{module}.DAGLayer", _whole_slot, whole_layer)
    return Seam(f"{'two_cell' if two_cells else 'one_cell'}.async_mpnn.AttnConv", _step_slot, sweep_step)


def _step_slot(emb_dim: int, num_edge_attr: int, reverse_flow: bool, dag_cfg: Any) -> Slot:
    """No edge width, at either seam: the upstream gives every edge the same learnt vector."""
    return Slot(emb_dim, emb_dim)


def _whole_slot(in_dim: int, emb_dim: int, *settings: Any, dag_cfg: Any) -> Slot:
    return Slot(in_dim, emb_dim)


def sweep_step(layer: Any, h: Tensor, h_prev: Tensor, edge_index: Tensor, edge_attr: Tensor) -> Tensor:
    """The messages of one topological generation, from the graph of that step's edges alone.

    Senders bring what the sweep made of them (`h`). Receivers bring their input (`h_prev`), as their rows
    of `h` are still zero and would leave a root weight or a query untrained. Other nodes stay out, or they
    would enter a layer's batch statistics. The layer gets a copy, since the sweep later writes into `h`.
    """
    if layer.original.flow == "target_to_source":
        edge_index = edge_index.flip(0)
    nodes, edges = edge_index.unique(return_inverse=True)
    receives = nodes.new_zeros(len(nodes), 1).index_fill_(0, edges[1], 1).bool()
    x = h_prev.index_select(0, nodes).where(receives, h.index_select(0, nodes))
    return h.new_zeros(h.shape).index_copy_(0, nodes, layer(x, edges, None, None))


def whole_layer(layer: Any, *cells: Any) -> Any:
    """One synchronous pass over each cell. Two cells share the layer and exchange nothing."""
    for cell in cells:
        cell.x = layer(cell.x, cell.edge_index, None, cell.batch)
    return cells if len(cells) > 1 else cells[0]
