"""From requests to run specs. Bad input is refused here, before any training.

Call it in a worker: users' code and PyG class names need torch.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import FILE_OPTIONS_ONLY, DatasetInfo, FileOptions
from gnnswap.data.structure import cyclic_graphs, is_directed
from gnnswap.errors import Incompatible, InputError, unknown
from gnnswap.layers.catalog import ALL, PLAIN_LAYERS
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.metric_names import METRICS
from gnnswap.options import Option, Value, parse_numbers, resolve_options
from gnnswap.plan import staging
from gnnswap.plan.request import Machine, Plan, PlanContext, Request, Search
from gnnswap.plan.space import check_names, plan_tuning
from gnnswap.plan.spec import RESULTS_VERSIONS, DataFileUse, DataSummary, Kind, Provenance, RunSpec
from gnnswap.plan.staging import Staged
from gnnswap.plan.tuning import LAYER, Tuning, apart, layer_with
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.info import Preset, Recipe
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.plugins.speed import active_patches, switched_off

DEFAULT_PLUGIN = "pyg"
_MULTI_HOP_MEMORY = 3  # a subgraph layer holds a row for each node of each neighbourhood


@dataclass(frozen=True)
class _CheckedTask:
    """One plugin on one data set, with its names and options checked but nothing loaded."""

    request: Request
    plugin: Plugin
    dataset: DatasetInfo
    target: str
    train_target: str
    layers: tuple[LayerChoice, ...]
    recipes: tuple[Mapping[str, Value], ...]


@dataclass(frozen=True)
class _Loaded:
    dataset: Dataset
    summary: DataSummary
    checksum: str
    path: Path


def make_plan(context: PlanContext, requests: Sequence[Request]) -> Plan:
    """Names are checked first, because loading data and fetching checkouts are slow."""
    registry = Registry(name for request in requests for name in request.plugins if is_file(name))
    describe = functools.cache(registry.dataset)
    skipped: list[str] = []
    tasks: list[_CheckedTask] = []
    for request in requests:
        with _located_errors(request.origin):
            tasks += _tasks(request, registry, describe, skipped)
    comparisons = _comparisons(requests, tasks, registry)
    machine = context.machine(max((task.plugin.info.memory_mb for task in tasks), default=1))

    @functools.cache
    def staged(info: DatasetInfo, target: str, train_target: str) -> _Loaded:
        dataset = staging.load_dataset(info, (target, train_target), context.settings)
        # A bundled benchmark keeps its published split, twins and all.
        ready = Staged.of(dataset, info.family, join_twins=bool(info.path))
        summary = staging.summarise(info, dataset, target, train_target)
        return _Loaded(ready.dataset, summary, dataset.checksum(), ready.write(context.folder))

    specs: dict[str, RunSpec] = {}
    for task in tasks:
        if task.plugin.info.upstream:
            ensure_checkout(task.plugin.info.upstream, context.settings)
        with _located_errors(task.request.origin):
            data = staged(task.dataset, task.target, task.train_target)
            try:
                specs.update({spec.key: spec for spec in _specs(task, data, registry, machine)})
            except Incompatible as error:
                _refuse(task.request, task.plugin, task.dataset, str(error), skipped)
    if not specs:
        raise InputError("\n".join(["Nothing can run.", *skipped]))
    return Plan(tuple(specs.values()), tuple(dict.fromkeys(skipped)), comparisons)


def choose_layers(names: Sequence[str], registry: Registry) -> tuple[LayerChoice, ...]:
    """`--layer` values as layers that are known to build."""
    texts = [text for name in names for text in (ALL if name.lower() == "all" else [name])]
    layers = tuple({str(layer): layer for layer in map(registry.layer, texts)}.values())
    for layer in layers:
        if str(layer) not in PLAIN_LAYERS:
            from gnnswap.layers.build import build_layer

            build_layer(layer, Slot(16, 16))
        if layer.info.check:
            layer.info.check(layer)
    return layers


@contextmanager
def _located_errors(origin: str) -> Iterator[None]:
    """Say which part of a study file an error is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{origin}: {error}" if origin else str(error)) from error


def _comparisons(
    requests: Sequence[Request], tasks: Sequence[_CheckedTask], registry: Registry
) -> tuple[tuple[str, str], ...]:
    """The declared pairs, with each layer's standard spelling. All requests of a study share them."""
    running = dict.fromkeys(str(layer) for task in tasks for layer in task.layers)
    with _located_errors(f"{requests[0].origin.partition(', task')[0]}, key comparisons"):
        pairs = [(str(registry.layer(a)), str(registry.layer(b))) for a, b in requests[0].comparisons]
        for pair in pairs:
            if pair[0] == pair[1] or not set(pair) <= running.keys():
                raise InputError(f"{' against '.join(pair)} must name two layers that the study runs.")
    return tuple(dict.fromkeys(pairs))


def _tasks(
    request: Request, registry: Registry, describe: Callable[..., DatasetInfo], skipped: list[str]
) -> Iterator[_CheckedTask]:
    plugins = registry.select(request.plugins) or [registry.host(DEFAULT_PLUGIN)]
    layers = choose_layers(request.layers, registry)
    known = {option.name: None for plugin in plugins for option in plugin.options}
    for name in request.overrides:
        if name not in known:
            raise unknown("option", name, known)
    if request.search:
        _check_search(request.search, request.overrides, plugins, layers)
    patches = {patch.name: None for plugin in plugins for patch in plugin.info.speed_patches}
    for name in switched_off({"speed_off": "", **request.overrides}):
        if name not in ("all", *patches):
            raise unknown("speed patch", name, patches)
    fast = Option("fast", False).parse(request.overrides.get("fast", False))
    if fast and not any(p.fast for each in plugins for p in each.info.speed_patches):
        raise InputError(
            "--fast would change nothing: `gnnswap list patches` shows the plugins that it serves."
        )
    has_file = any(describe(name, request.file_options).path for name in request.datasets)
    if request.file_options != FileOptions() and not has_file:
        raise InputError(FILE_OPTIONS_ONLY)
    for plugin in plugins:
        for name in request.datasets or [plugin.info.default_dataset]:
            dataset = describe(name, request.file_options)
            try:
                yield _task(request, plugin, dataset, layers)
            except Incompatible as error:
                _refuse(request, plugin, dataset, str(error), skipped)


def _check_search(
    search: Search, overrides: Mapping[str, Value], plugins: Sequence[Plugin], layers: Sequence[LayerChoice]
) -> None:
    if search.metric not in METRICS:
        raise unknown("metric", search.metric, METRICS)
    check_names(search, (option for plugin in plugins for option in plugin.options), layers)
    if clash := sorted(search.ranges.keys() & overrides.keys()):
        raise InputError(f"{clash[0]} is both set and searched. Leave out one of the two.")


def _task(
    request: Request, plugin: Plugin, dataset: DatasetInfo, layers: tuple[LayerChoice, ...]
) -> _CheckedTask:
    info, names = plugin.info, [target.name for target in dataset.targets]
    if info.families and dataset.family not in info.families:
        raise Incompatible(f"it takes only {', '.join(info.families)} graphs.")
    takes_features = not info.families if info.takes_features is None else info.takes_features
    if dataset.features and not takes_features:
        raise Incompatible("it takes no further node features, so it would ignore --feature.")
    if info.kind != "regression" and (request.search or "split_seed" in request.overrides):
        raise Incompatible("it makes its own split, so it takes neither --tune nor split_seed.")
    preset = info.preset(dataset)
    target = dataset.target(request.target or preset.target or dataset.default_target()).name
    partner = info.train_target(target) if info.train_target else target
    train_target = dataset.target(request.train_target or (partner if partner in names else target)).name
    recipes = _recipes(plugin, preset, request.overrides)
    for recipe, layer in itertools.product(recipes, layers):
        info.seam_for(recipe, layer)
    return _CheckedTask(request, plugin, dataset, target, train_target, layers, recipes)


def _recipes(plugin: Plugin, preset: Preset, overrides: Mapping[str, Value]) -> tuple[dict[str, Value], ...]:
    """One recipe, or one for each fold of `fold=0-4`. A plugin ignores overrides of options it lacks."""
    names = {option.name for option in plugin.options}
    given = {**preset.recipe, **{name: value for name, value in overrides.items() if name in names}}
    folds = (
        [{"fold": fold} for fold in parse_numbers(str(given["fold"]), "folds")] if "fold" in given else [{}]
    )
    recipes = [resolve_options(plugin.options, {**given, **fold}, plugin.info.name) for fold in folds]
    # Left in, the unused option would part these runs from the stored ones that lack it.
    return tuple({k: v for k, v in recipe.items() if (k, v) != ("split_seed", -1)} for recipe in recipes)


def _tuning(
    task: _CheckedTask, dataset: Dataset, recipe: Recipe, layer: LayerChoice, registry: Registry
) -> Tuning | None:
    """Each candidate is checked as a recipe of its own would be."""
    if (search := task.request.search) is None:
        return None
    info, fixed = task.plugin.info, [*task.request.overrides, *([] if is_directed(dataset) else ["edges"])]
    tuning = plan_tuning(search, task.plugin.options, recipe, fixed, layer)
    for candidate in tuning.candidates:
        values, options = apart(candidate.values)
        changed = {name: value for name, value in options.items() if value != layer.options[name]}
        text = layer_with(str(layer), changed)
        if changed and (
            str(layer) not in PLAIN_LAYERS or any(LAYER + name in search.ranges for name in changed)
        ):
            choose_layers([text], registry)
        info.seam_for({**recipe, **values}, registry.layer(text) if changed else layer)
        if info.check:
            info.check(dataset, {**recipe, **values})
    return tuning


def _specs(task: _CheckedTask, data: _Loaded, registry: Registry, machine: Machine) -> list[RunSpec]:
    info, dataset, recipes = task.plugin.info, data.dataset, task.recipes
    if info.kind == "regression" and len(dataset) < 4:
        raise Incompatible(f"a regression needs at least 4 graphs, and it has {len(dataset)}.")
    if info.dags_only and len(cyclic := cyclic_graphs(dataset)):
        raise Incompatible(f"it takes only DAGs, and {dataset.where(cyclic[0])} has a cycle.")
    if "split" in dataset.columns and "train_size" not in task.request.overrides:
        recipes = tuple({**recipe, "train_size": 1.0} for recipe in recipes)
    for recipe in recipes:
        size = recipe["train_size"]
        if info.kind == "regression" and isinstance(size, int) and size > len(dataset) - 2:
            raise Incompatible(f"train_size={size} leaves too few of its {len(dataset):,} graphs to score.")
        if info.check:
            info.check(dataset, recipe)
    kind: Kind = "regression" if info.kind == "regression" else "custom"
    provenance = Provenance(
        results_version=RESULTS_VERSIONS[kind],
        versions=machine.versions,
        device=machine.device,
        threads=int(recipes[0]["threads"]),
        plugin_results_version=info.results_version,
        upstream_commit=info.upstream.commit if info.upstream else None,
        speed_patches=tuple(active_patches(info.speed_patches, recipes[0])),
        plugin_source=task.plugin.source_hash,
        data_checksum=data.checksum,
        layer_sources=(),
    )
    preset = info.preset(task.dataset)
    usual = resolve_options(task.plugin.options, {} if preset.shortened else preset.recipe, info.name)
    usual |= {"train_size": 1.0} if "split" in dataset.columns else {}
    sources = {str(layer): registry.layer_sources(layer) for layer in task.layers}
    tunings = {str(layer): _tuning(task, dataset, recipes[0], layer, registry) for layer in task.layers}
    return [
        RunSpec(
            plugin=info.name,
            dataset=task.dataset.name,
            target=task.target,
            train_target=task.train_target,
            layer=str(layer),
            layer_options=dict(layer.options),
            seed=seed,
            recipe=recipe,
            changed_from={
                name: value
                for name, value in usual.items()
                if name != "fold" and recipe.get(name, value) != value
            },
            modules=registry.modules,
            data=data.summary,
            provenance=replace(provenance, layer_sources=sources[str(layer)]),
            files=tuple(map(str, registry.files)),
            data_file=DataFileUse(path, task.request.file_options) if (path := task.dataset.path) else None,
            tuning=tunings[str(layer)],
            staged_data=data.path,
            kind=kind,
            task_type=info.kind,
            memory_mb=info.memory_mb * (_MULTI_HOP_MEMORY if layer.info.multi_hop else 1),
        )
        # Seeds go outermost, so that an interrupted sweep has whole pairs to compare.
        for seed, recipe, layer in itertools.product(task.request.seeds, recipes, task.layers)
    ]


def _refuse(request: Request, plugin: Plugin, dataset: DatasetInfo, reason: str, skipped: list[str]) -> None:
    message = f"{plugin.info.name} cannot run on {dataset.name}: {reason}"
    if "all" not in map(str.lower, request.plugins):
        raise Incompatible(message)
    skipped.append(message)
