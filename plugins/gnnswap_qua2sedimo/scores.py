"""The upstream's scores of single layers and of modules, and the best setting that they give each layer."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnswap import Dataset
from gnnswap.insights import SubgraphScores
from gnnswap_qua2sedimo.modules import Module
from gnnswap_qua2sedimo.skeleton import Skeleton

_TIE = 1e-4


@dataclass(frozen=True, eq=False)
class Choices:
    """The settings that a data set has for one layer."""

    settings: tuple[str, ...]
    features: np.ndarray
    scores: np.ndarray
    """At hop 0, less their mean: the rank loss sees only the sum over layers, so an offset means nothing."""


@dataclass(frozen=True)
class Scale:
    """From a norm to a score: standardised on the training nodes, and weighted by its hop's test figure."""

    model: Any
    weights: tuple[float, ...]

    def __call__(self, norms: Tensor, hop: int) -> np.ndarray:
        return self.model.standardize_embedding(norms, hop).cpu().double().numpy() * self.weights[hop]


def layer_choices(dataset: Dataset, skeleton: Skeleton, model: Any, scale: Scale) -> dict[int, Choices]:
    """By weight node. The upstream reads these from a file that neither of its repositories writes."""
    choices = {}
    for node in skeleton.weights.tolist():
        rows = dataset.node_ptr[:-1] + node
        codes, first = np.unique(dataset.codes[rows], return_index=True)
        features = dataset.features[rows[first]]
        scores = scale(model.embed_layer(torch.tensor(features)).norm(1, dim=-1), 0)
        choices[node] = Choices(
            tuple(dataset.vocabulary[code] for code in codes), features, scores - scores.mean()
        )
    return choices


@dataclass(frozen=True, eq=False)
class Variants:
    """Every combination of settings for one module's layers."""

    module: Module
    choices: tuple[Choices, ...]

    def __len__(self) -> int:
        return math.prod(len(layer.settings) for layer in self.choices)

    def features(self) -> np.ndarray:
        return np.stack([layer.features[picks] for layer, picks in self._picks()], axis=1)

    def named(self, skeleton: Skeleton, scores: np.ndarray) -> SubgraphScores:
        paths = [skeleton.names[node].replace(".weight_quantizer", "") for node in self.module.layers]
        shared = paths[0].rpartition(".")[0]
        while not all(path.startswith(f"{shared}.") for path in paths):  # at worst, "model"
            shared = shared.rpartition(".")[0]
        parts = (
            [f"{path[len(shared) + 1 :]}={setting}" for setting in layer.settings]
            for path, layer in zip(paths, self.choices, strict=True)
        )
        return SubgraphScores(
            self.module.name, list(map(" ".join, itertools.product(*parts))), scores.tolist()
        )

    def best(self, scores: np.ndarray) -> tuple[int, dict[int, int]]:
        """The top variant, and its pick for each node. Layers that the sink never hears of go by hop 0."""
        own = sum(layer.scores[picks] for layer, picks in self._picks())
        top = int(np.where(scores >= scores.max() - _TIE * np.ptp(scores) - 1e-6, own, -np.inf).argmax())
        return top, {
            node: int(picks[top]) for node, (_, picks) in zip(self.module.layers, self._picks(), strict=True)
        }

    def _picks(self) -> list[tuple[Choices, np.ndarray]]:
        grid = np.indices([len(layer.settings) for layer in self.choices]).reshape(len(self.choices), -1)
        return list(zip(self.choices, grid, strict=True))
