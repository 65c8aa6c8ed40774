"""The upstream's side of the references: its training script, and the checkpoint that it ships."""

import contextlib
import pickle
import random
import runpy
import sys
from typing import Any
from unittest import mock

import torch
from scipy.stats import spearmanr

from gnnswap import Dataset, Run, ofa_graph, read_pickle, to_batch
from gnnswap_autobuild.encoding import config_of, encode
from gnnswap_autobuild.spaces import DEPTHS, SPACES, UNITS

_FAMILY = "ofa-mbv3"
_CHECKPOINT = "l1_models/minMAE_ofa_mbv3_custom_acc_GraphConv_sum_directed_srcc1"
_RANDOM_NETWORKS = 600
_RESOLUTIONS = (192, 208, 224)


def train_predictor(run: Run, dataset: Dataset) -> dict[str, float]:
    """The script's test predictions. It is told the seed and the epochs, and keeps every other default."""
    assert run.source
    family, labels = SPACES[run.family].name, dataset.target(run.train_target).tolist()
    entries = [
        {"id": graph.id, "original config": config_of(graph), "acc": label}
        for graph, label in zip(dataset, labels, strict=True)
    ]
    (run.source / "cache").mkdir(exist_ok=True)
    (run.source / "cache" / f"{family}_custom_cache.pkl").write_bytes(pickle.dumps(entries))
    script = "train_predictor.py"
    flags = ["-families", family, "-seed", str(run.seed), "-epochs_predictor", str(run.recipe["epochs"])]
    with contextlib.chdir(run.source), mock.patch.object(sys, "argv", [script, *flags]):
        left = runpy.run_path(script, run_name="__main__")
    return {
        entry["id"]: output for (entry, _), output in zip(left["test_data"], left["test_preds"], strict=True)
    }


@torch.no_grad()
def checkpoint_spearman(run: Run, dataset: Dataset) -> float:
    outputs = shipped_predictor(run).forward_denorm(_batch(run, dataset))
    return float(spearmanr(outputs.cpu(), dataset.target("acc"))[0])


def batch_norm_distance(run: Run, dataset: Dataset) -> float:
    """The checkpoint was trained on uniform random networks, so such networks must give its stored means."""
    return distance_from_stored_means(run, random_networks(run.seed))


def random_networks(seed: int) -> Dataset:
    rng, blocks = random.Random(seed), SPACES[_FAMILY].blocks
    return Dataset.from_graphs(
        ofa_graph(
            str(index),
            rng.choice(_RESOLUTIONS),
            [rng.choices(blocks, k=rng.choice(DEPTHS)) for _ in range(UNITS)],
        )
        for index in range(_RANDOM_NETWORKS)
    )


@torch.no_grad()
def distance_from_stored_means(run: Run, graphs: Dataset) -> float:
    """For the worst BatchNorm, the mean over its channels, in stored standard deviations."""
    model, distances = shipped_predictor(run), []

    def compare(norm: Any, inputs: tuple[torch.Tensor]) -> None:
        gaps = (inputs[0].mean(0) - norm.running_mean).abs() / (norm.running_var + norm.eps).sqrt()
        distances.append(float(gaps.mean()))

    for norm in model.encoder.bns:
        norm.module.register_forward_pre_hook(compare)
    model(_batch(run, graphs))
    return max(distances)


def shipped_predictor(run: Run) -> Any:
    """Loaded strictly: the upstream's own loader passes over tensors that do not match.

    The shipped checkpoints are GraphConv at width 128 with sum pooling, not the training script's GATv2.
    """
    from ge_utils.model import make_predictor

    assert run.source
    model = make_predictor(**read_pickle(run.source / f"{_CHECKPOINT}_config.pkl"))
    model.load_state_dict(torch.load(run.source / f"{_CHECKPOINT}_predictor.pt", "cpu", weights_only=True))
    return model.eval()


def _batch(run: Run, graphs: Dataset) -> Any:
    return to_batch(encode({"family": _FAMILY}, graphs)).to(run.device)
