"""The short runs of `gnnswap plugin check`. Call each function in a worker."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.catalog import reopen
from gnnswap.plan.planner import choose_layers
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import read_staged
from gnnswap.plugins.registry import Registry
from gnnswap.results.record import make_record, write_record
from gnnswap.settings import Settings

_COMPARED_GRAPHS = 256


@dataclass(frozen=True)
class Trial:
    """What one short run was seen to do. The strings are hashes."""

    split: str
    weights: Mapping[str, str]
    """The weights outside the swapped layers, at the start of training."""
    batches: tuple[str, ...]
    rows: tuple[int, ...]
    predictions: tuple[float, ...]


def audit_layers(spec: RunSpec, names: Sequence[str], settings: Settings) -> dict[str, GnnswapError | None]:
    """Each layer's fault, if any. A layer that the plugin itself refuses has an `InputError`."""
    from gnnswap.model.host import open_host
    from gnnswap.model.training import build_swapped
    from gnnswap.swap.streams import seed_everything

    registry = Registry(spec.files)
    layers = choose_layers(names or [layer.name for layer in registry.layers], registry)
    dataset = read_staged(spec.staged_data).dataset
    host = open_host(spec, "cpu", settings)
    data = host.load_data(dataset)
    faults: dict[str, GnnswapError | None] = {}
    for layer in layers:
        try:
            seam = host.plugin.info.seam_for(spec.recipe, layer)
        except InputError as refusal:
            faults[str(layer)] = refusal
            continue
        run, swap = (
            dataclasses.replace(host.run, layer=layer),
            dataclasses.replace(host.swap, seam=seam, layer=layer),
        )
        seed_everything(spec.seed)
        try:
            build_swapped(dataclasses.replace(host, run=run, swap=swap), dataset, data)
            faults[str(layer)] = None
        except Exception as error:
            kind = "" if isinstance(error, GnnswapError) else f"{type(error).__name__}: "
            faults[str(layer)] = GnnswapError(f"{kind}{error}")
    return faults


def run_trial(spec: RunSpec, settings: Settings, folder: Path | None) -> Trial:
    """An ordinary run, watched. It is stored in `folder`, if there is one."""
    from gnnswap.checks.watching import Watch, WatchedSwap, fingerprint
    from gnnswap.model.host import open_host
    from gnnswap.model.scoring import score_and_store
    from gnnswap.model.training import train

    dataset = read_staged(spec.staged_data).dataset
    host, watch = open_host(spec, "cpu", settings), Watch()
    trained = train(dataclasses.replace(host, swap=WatchedSwap(**vars(host.swap), watch=watch)), dataset)
    if folder:
        write_record(make_record(spec, score_and_store(spec, trained, folder), folder), folder)
    split = trained.data.split
    rows = split.test[:_COMPARED_GRAPHS]
    return Trial(
        split=fingerprint([split.train, split.validation, split.test]),
        weights=watch.weights,
        batches=tuple(watch.batches),
        rows=tuple(rows.tolist()),
        predictions=tuple(trained.predictor.to_labels(trained.outputs[rows], dataset.subset(rows)).tolist()),
    )


def predict_again(spec: RunSpec, folder: Path, rows: Sequence[int], settings: Settings) -> list[float]:
    dataset = read_staged(spec.staged_data).dataset
    unlabelled = dataclasses.replace(dataset.subset(rows), targets={})
    return reopen(folder, "cpu", settings)[1].predict(unlabelled).tolist()
