"""Writing a new plugin and its test."""

import dataclasses
import json
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2

from gnnswap.authoring.guessing import Guess, guess
from gnnswap.authoring.scanning import scan
from gnnswap.errors import InputError
from gnnswap.output import write_whole
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.info import Upstream
from gnnswap.plugins.registry import Registry
from gnnswap.settings import Settings


@dataclass(frozen=True)
class Written:
    plugin: Path
    test: Path
    guess: Guess


def write_plugin(
    upstream: Upstream, name: str | None, seam: str | None, folder: Path, settings: Settings
) -> Written:
    repository = upstream.name
    name = name or re.sub(r"[^a-z0-9]+", "_", repository.lower())
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"Give a --name of small letters, digits and underscores; {name!r} will not do.")
    if name in ("all", "exec", *(host.info.name for host in Registry().hosts)):
        raise InputError(f"The name {name} is taken. Choose another with --name.")
    paths = {"plugin": folder / f"{name}_plugin.py", "test_plugin": folder / f"test_{name}_plugin.py"}
    for path in paths.values():
        if path.exists():
            raise InputError(f"{path} exists already. Choose another --name or --out.")

    found = scan(ensure_checkout(upstream, settings))
    guessed = guess(found, seam)
    missing = [module for each in found.missing if each.package != "torch_scatter" for module in each.modules]
    values = {
        "name": name,
        "upstream": dataclasses.replace(upstream, import_root=guessed.candidate.module.import_root),
        "guess": guessed,
        "missing": missing,
        "needs_scatter": any(each.package == "torch_scatter" for each in found.missing),
    }
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["literal"] = lambda text: json.dumps(text, ensure_ascii=False)
    for template, path in paths.items():
        source = resources.files(__package__).joinpath(f"{template}.py.j2").read_text("utf-8")
        write_whole(path, environment.from_string(source).render(values))
    return Written(paths["plugin"], paths["test_plugin"], guessed)
