"""What is refused before any run starts."""

import numpy as np
import psutil

from gnnswap import Dataset, Incompatible, InputError, Recipe
from gnnswap_flowerformer.recipe import HEADS
from gnnswap_flowerformer.splits import split_of_order
from gnnswap_flowerformer.structure import masks_and_closures, split_cells

_AUDITED_GRAPHS = 8  # the swap audit takes a step on up to this many, whatever the batch size


def check(dataset: Dataset, recipe: Recipe) -> None:
    if int(recipe["width"]) % HEADS:
        raise InputError(f"FlowerFormer has {HEADS} attention heads, so width must be a multiple of {HEADS}.")
    if recipe["cells"] == 2:
        split_cells(dataset)
    if "split" in dataset.columns:
        train, validation = (
            int((dataset.columns["split"] == part).sum()) for part in ("train", "validation")
        )
    else:
        split = split_of_order(np.arange(len(dataset)), recipe)
        train, validation = len(split.train), len(split.validation)
    check_validation(recipe, validation)
    _check_memory(dataset, recipe, min(train, max(int(recipe["batch_size"]), _AUDITED_GRAPHS)))


def check_validation(recipe: Recipe, graphs: int) -> None:
    if recipe["checkpoint"] == "best" and graphs < 2:
        raise Incompatible(
            f"checkpoint=best needs 2 or more validation graphs, and the split has {graphs}. "
            "Use checkpoint=last."
        )


def _check_memory(dataset: Dataset, recipe: Recipe, graphs: int) -> None:
    """Attention joins each node to its ancestors and descendants, so a deep graph costs its size squared."""
    by_size = np.argsort(dataset.node_counts)
    largest, median = (
        closure.shape[1]
        for _, closure in masks_and_closures(dataset.subset(by_size[[-1, len(dataset) // 2]]))
    )
    pairs = largest + (graphs - 1) * median
    # Each block keeps a query, key and value per pair for the backward pass. The rest fits a measured peak.
    needed = 4 * pairs * int(recipe["width"]) * (4 * int(recipe["layers"]) + 8)
    if needed > (memory := psutil.virtual_memory().total):
        raise Incompatible(
            f"a training step attends over {pairs:,} node pairs, which takes about {needed / 2**30:,.0f} GB; "
            f"this machine has {memory / 2**30:,.0f} GB. Lower batch_size, width or layers."
        )
