"""Reading a trained model's final embeddings, with no help from its plugin."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch_geometric.data import Data

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.distilling.student import Lesson
from gnnswap.errors import InputError
from gnnswap.runs.predictor import Predictor


@torch.no_grad()
def lesson_of(teacher: Predictor, graphs: Dataset) -> Lesson:
    """The last module output with a row for each node or, where a host has none, for each graph."""
    name, by_node = _final_embedding(teacher, graphs)
    embeddings, predictions = [], []
    for rows in batches(graphs):
        outputs, seen = _watch(teacher, graphs.subset(rows), lambda module: module == name)
        predictions.append(outputs)
        embeddings.append(seen[name])
    return Lesson(_standardised(torch.cat(predictions)), _standardised(torch.cat(embeddings)), by_node)


def _final_embedding(teacher: Predictor, graphs: Dataset) -> tuple[str, bool]:
    """Two batch sizes are tried, so that no width or edge count is taken for a count of rows."""
    probes = [graphs.subset(range(count)) for count in {2, min(3, len(graphs))}]
    seen = [_watch(teacher, probe, lambda module: True)[1] for probe in probes]
    for by_node in (True, False):
        rows = [int(probe.node_ptr[-1]) if by_node else len(probe) for probe in probes]
        for name in reversed(seen[0]):
            if [len(outputs.get(name, ())) for outputs in seen] == rows:
                return name, by_node
    raise InputError("No module of this model gives an embedding for each node or each graph to distil.")


def _watch(
    teacher: Predictor, graphs: Dataset, wanted: Callable[[str], bool]
) -> tuple[Tensor, dict[str, Tensor]]:
    """The model's outputs, and the last matrix that each wanted module gave, in the order they came."""
    seen: dict[str, Tensor] = {}

    def keep(name: str, module: object, arguments: object, output: object) -> None:
        matrix = output.x if isinstance(output, Data) else output
        if (
            isinstance(matrix, Tensor)
            and matrix.is_floating_point()
            and matrix.dim() == 2
            and matrix.size(1) > 1
        ):
            seen.pop(name, None)
            seen[name] = matrix.clone()

    modules = [(name, module) for name, module in teacher.model.named_modules() if wanted(name)]
    hooks = [module.register_forward_hook(partial(keep, name)) for name, module in modules]
    try:
        return teacher.host.forward(teacher.state, teacher.model, graphs), seen
    finally:
        for hook in hooks:
            hook.remove()


def _standardised(values: Tensor) -> Tensor:
    """A dead channel would otherwise have its rounding noise blown up to the size of the others."""
    sd = values.std(0)
    return (values - values.mean(0)) / sd.clamp(min=1e-3 * float(sd.max()) or 1.0)
