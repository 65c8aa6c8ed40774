"""A plugin from what a run of `exec` observed."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from git import Git

from gnnswap.authoring.feeding import Source
from gnnswap.authoring.outline import outline_file
from gnnswap.authoring.pinning import pin
from gnnswap.errors import InputError
from gnnswap.plugins.info import Upstream
from gnnswap.plugins.sources import import_root
from gnnswap.results.observed import OBSERVED, Observed, Value, read_observed
from gnnswap.results.record import read_record
from gnnswap.results.store import run_folders
from gnnswap.settings import Settings

_REGRESSION = ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss")


@dataclass(frozen=True)
class Draft:
    upstream: Upstream
    seam: str
    model: str | None
    """None for a plain stack of the layer."""
    todo: tuple[str, ...]
    values: dict[str, Any]
    """For the template."""


def draft_from_run(run: Path, commit: str | None, settings: Settings) -> Draft:
    folder = _one_run(run)
    observed, record = read_observed(folder), read_record(folder)
    if observed.model.kind != "built":
        raise InputError(f"The arguments that the run's {observed.model.plain} was built with were not seen.")
    upstream = pin(observed.directory, commit, (), settings)
    top, source = Path(upstream.url), Source(observed)
    files = {name: Path(file) for name, file in observed.files.items() if Path(file).is_relative_to(top)}
    _check_committed(upstream, files, source)
    roots = [import_root(file, name) for name, file in files.items()] + [*map(Path, observed.paths)]
    first, *others = dict.fromkeys([*(str(r.relative_to(top)) for r in roots if r.is_relative_to(top)), "."])
    scripts = {name: file for name, file in files.items() if outline_file(file, top).is_script}
    values = {
        "paths": others,
        "scripts": {name: source.keywords(observed.globals[name]) for name in scripts},
        "settings": _settings(observed, [name for name in files if name not in scripts], source),
        "model": source.value(observed.model, "The model"),
        "call": source.call(observed),
        **_output(observed, source),
        **_training(observed, source),
        "source": source,
        "seam": observed.layer,
        "uses_edges": bool(record.swap.edge_features),
    }
    model = str(observed.model.plain).replace(":", ".")
    return Draft(
        dataclasses.replace(upstream, import_root=first), observed.layer, model, tuple(source.todo), values
    )


def _one_run(run: Path) -> Path:
    """A run's folder, or the only script in a folder of results."""
    folders = [folder for folder in run_folders(run, []) if (folder / OBSERVED).exists()]
    if len({repr(read_record(folder).recipe) for folder in folders}) > 1:
        raise InputError(f"{run} holds runs of several commands. Name one, such as {folders[0]}.")
    return min(folders, key=lambda folder: folder.parent.name != "upstream", default=run)


def _check_committed(upstream: Upstream, files: dict[str, Path], source: Source) -> None:
    git = Git(upstream.url)
    for file in files.values():
        if file.suffix != ".py":
            raise InputError(f"The model is defined in {file.name}. Move its classes to a Python file first.")
        if not git.ls_tree(upstream.commit, "--", file):
            raise InputError(
                f"{file} is not in commit {upstream.commit[:12]}. A plugin pins a commit, so commit it."
            )
        if git.diff("--name-only", upstream.commit, "--", file):
            source.todo[
                f"{file.name} has changes that are not in the pinned commit. Commit them, and pin that."
            ] = None


def _settings(observed: Observed, modules: list[str], source: Source) -> dict[str, str]:
    """The global settings objects that the model reads, each once, by a name that leads to it."""
    targets: dict[str, str] = {}
    for module in sorted(modules):
        for name, value in observed.globals[module].items():
            if value.kind == "namespace":
                targets.setdefault(source.value(value, name), f"{module}:{name}")
    return {target: text for text, target in targets.items()}


def _output(observed: Observed, source: Source) -> dict[str, Any]:
    shape = observed.output_shape
    of_nodes = bool(shape) and shape[0] == source.nodes != source.graphs
    width = shape[-1] if len(shape) > 1 else 1
    if of_nodes:
        source.todo["The model scores nodes. A graph's score is their mean."] = None
    if width > 1:
        source.todo[
            f"The model gives {width} outputs, which a linear map turns into one. Build it with one."
        ] = None
    return {"key": observed.output_key, "of_nodes": of_nodes, "width": width}


def _training(observed: Observed, source: Source) -> dict[str, Any]:
    if observed.loss not in _REGRESSION:
        source.todo[f"The script's loss is {observed.loss or 'its own'}. `fit` uses the squared error."] = (
            None
        )
    if observed.schedules:
        source.todo[f"The script also uses {', '.join(observed.schedules)}. Add that to `fit`."] = None
    source.todo["Set the default of `epochs`, which is not observed. The last epoch is scored."] = None
    numbers = {name: observed.options.get(name, Value("plain")).plain for name in ("lr", "weight_decay")}
    recipe = {name: float(value) for name, value in numbers.items() if isinstance(value, int | float)}
    options = {name: value for name, value in observed.options.items() if name not in recipe}
    return {
        "loss": observed.loss if observed.loss in _REGRESSION else "mse_loss",
        "optimiser": source.value(Value("name", observed.optimiser), "The optimiser"),
        "options": source.keywords(options),
        "recipe": recipe,
        "batch_size": max(2, source.graphs or 64),
    }
