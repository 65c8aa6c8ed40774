"""JacobiConv's image-filter experiment: learn five spectral filters on 50 images of 100 x 100 pixels.

Each image is one channel of the `jacobi` layer's filter, so the 50 fits are independent and run at once.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.io import loadmat
from torch import Tensor

import gnnswap
from gnnswap import DataFile, Settings, Slot
from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer

IMAGES = DataFile(
    "image-filter/2Dgrid.mat",
    "https://raw.githubusercontent.com/GraphPKU/JacobiConv/5e9e671fac63e680e0681fa9b4d8074960d2d65e"
    "/data/2Dgrid/raw/2Dgrid.mat",
    "0df971bd4392136887f4147112dc8aff13608bab545b66b07b1d35d41eeb566f",
)
SIDE, STEPS, PATIENCE, TOLERANCE = 100, 1000, 200, 0.1


@dataclass(frozen=True)
class Task:
    name: str
    response: Callable[[np.ndarray], np.ndarray]
    """Of the Laplacian's eigenvalues."""
    options: str
    weight_decay: float
    reference: float
    """From a separate float64 implementation with the textbook recurrence."""


# The options and weight decays are those of the authors' repository.
TASKS = (
    Task("low", lambda v: np.exp(-10 * v**2), "a=-0.75,b=0.75,gamma=1", 1e-4, 0.0003),
    Task("high", lambda v: 1 - np.exp(-10 * v**2), "a=-0.85,b=0.95,gamma=2", 1e-4, 0.0008),
    Task("band", lambda v: np.exp(-10 * (v - 1) ** 2), "a=-0.75,b=0.75,gamma=2", 1e-4, 0.0213),
    Task("rejection", lambda v: 1 - np.exp(-10 * (v - 1) ** 2), "a=-0.75,b=0.5,gamma=2", 1e-3, 0.0166),
    Task("comb", lambda v: np.abs(np.sin(np.pi * v)), "a=-0.75,b=0.75,gamma=2", 0, 0.2933),
)


def exact_targets(adjacency: sparse.csr_array, images: np.ndarray) -> list[np.ndarray]:
    """The grid's two mirror symmetries split its eigenproblem into four, each a quarter of the size."""
    norm = sparse.diags_array(adjacency.sum(axis=1) ** -0.5)
    laplacian = sparse.eye_array(SIDE**2) - norm @ adjacency @ norm
    half = np.eye(SIDE)[:, : SIDE // 2]
    folds = [sparse.csr_array(half + sign * half[::-1]) / 2**0.5 for sign in (1, -1)]
    targets = [np.zeros_like(images) for _ in TASKS]
    for fold in (sparse.kron(down, across, "csr") for down in folds for across in folds):
        values, vectors = np.linalg.eigh((fold.T @ laplacian @ fold).toarray())
        spectrum = vectors.T @ (fold.T @ images)
        for target, task in zip(targets, TASKS, strict=True):
            target += fold @ (vectors @ (task.response(values)[:, None] * spectrum))
    return targets


def fit(task: Task, x: Tensor, edge_index: Tensor, target: Tensor, mask: Tensor) -> float:
    """The mean over images of the best sum of squared errors, as the layer's own forward pass gives it."""
    choice = choose_layer(f"jacobi:start=ones,pcd=false,{task.options}", BUNDLED)
    layer = build_layer(choice, Slot(1, x.size(1))).double().get_submodule("filter")
    # The loss is quadratic in alpha, so the steps need only the inner products of the layer's terms.
    terms = (torch.stack(layer.terms(x, edge_index)) * layer.scales()[:, None, None])[:, mask]
    gram, overlap = torch.einsum("knc,lnc->klc", terms, terms), (terms * target[mask]).sum(dim=1)
    energy = target[mask].square().sum(dim=0)
    optimiser = torch.optim.Adam([layer.alpha], lr=0.05, weight_decay=task.weight_decay)
    best, best_alpha = torch.full_like(energy, torch.inf), layer.alpha.detach().clone()
    waited = torch.zeros_like(energy)
    for _ in range(STEPS):
        losses = (layer.alpha * ((gram * layer.alpha).sum(dim=1) - 2 * overlap)).sum(dim=0) + energy
        with torch.no_grad():
            better = (losses < best) & (waited <= PATIENCE)
            best[better], best_alpha[:, better] = losses[better], layer.alpha[:, better]
            waited = torch.where(better, 0, waited + 1)
        optimiser.zero_grad()
        losses.sum().backward()
        optimiser.step()
    with torch.no_grad():
        layer.alpha.copy_(best_alpha)
        return float((layer(x, edge_index) - target)[mask].square().sum(dim=0).mean())


def main() -> int:
    torch.set_num_threads(1)
    content = loadmat(gnnswap.obtain(IMAGES, Settings.from_environment()))
    adjacency, images = sparse.csr_array(content["A"]).astype(float), content["F"]
    edge_index = torch.tensor(np.array(adjacency.nonzero())).long()
    mask = torch.tensor(content["mask"][:, 0] > 0)
    print(f"{'filter':<10} {'loss':>9} {'reference':>9} {'ratio':>6}")
    misses = 0
    for task, target in zip(TASKS, exact_targets(adjacency, images), strict=True):
        loss = fit(task, torch.tensor(images), edge_index, torch.tensor(target), mask)
        print(f"{task.name:<10} {loss:9.6f} {task.reference:9.4f} {loss / task.reference:6.3f}")
        # The references are known to four decimals, which for `low` is one digit.
        misses += abs(round(loss, 4) / task.reference - 1) > TOLERANCE
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
