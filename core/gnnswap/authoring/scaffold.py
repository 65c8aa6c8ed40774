"""Writing a new plugin and its test."""

import dataclasses
import json
import re
from importlib import resources
from pathlib import Path

import jinja2

from gnnswap.authoring.feeding import wrapped
from gnnswap.authoring.from_run import Draft
from gnnswap.authoring.guessing import guess
from gnnswap.authoring.scanning import scan
from gnnswap.errors import InputError
from gnnswap.output import write_whole
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.info import Upstream
from gnnswap.plugins.registry import Registry
from gnnswap.settings import Settings
from gnnswap.text import one_line

_REPAIRED = ("torch_scatter", "torch_sparse", "torch_cluster", "wandb", "tensorboardX")


def draft_from_source(upstream: Upstream, seam: str | None, settings: Settings) -> Draft:
    found = scan(ensure_checkout(upstream, settings))
    guessed = guess(found, seam)
    missing = [module for each in found.missing if each.package not in _REPAIRED for module in each.modules]
    return Draft(
        dataclasses.replace(upstream, import_root=guessed.candidate.module.import_root),
        guessed.candidate.seam,
        None,
        ("Build the repository's model in `build_predictor`. --from-run writes that for you.",),
        {"guess": guessed, "missing": missing},
    )


def write_plugin(draft: Draft, name: str | None, folder: Path) -> tuple[Path, Path]:
    """The paths of the plugin and of its test."""
    name = name or re.sub(r"[^a-z0-9]+", "_", draft.upstream.name.lower())
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"Give a --name of small letters, digits and underscores; {name!r} will not do.")
    if name in ("all", "exec", *(host.info.name for host in Registry().hosts)):
        raise InputError(f"The name {name} is taken. Choose another with --name.")
    paths = folder / f"{name}_plugin.py", folder / f"test_{name}_plugin.py"
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists already. Choose another --name or --out.")
    values = {"name": name, "upstream": draft.upstream, "todo": draft.todo, **draft.values}
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["literal"] = lambda text: json.dumps(text, ensure_ascii=False)
    environment.filters |= {"one_line": one_line, "wrapped": wrapped}
    for template, path in zip(("from_run" if draft.model else "plugin", "test_plugin"), paths, strict=True):
        source = resources.files(__package__).joinpath(f"{template}.py.j2").read_text("utf-8")
        write_whole(path, environment.from_string(source).render(values))
    return paths
