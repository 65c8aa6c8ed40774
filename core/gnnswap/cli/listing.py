"""`gnnswap list`"""

import importlib.util
import json
from collections.abc import Sequence
from typing import Any

import click

from gnnswap.cli import parameters
from gnnswap.data.files import how_to_get, locate
from gnnswap.data.info import DatasetInfo
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.settings import Settings
from gnnswap.terminal import print_table

Entry = dict[str, Any]
_CAPABILITIES = {
    "uses_edge_features": "edge features",
    "symmetrises": "symmetrises",
    "attention": "attention",
    "multi_hop": "multi-hop",
}


@click.command("list")
@click.argument(
    "what", type=click.Choice(["plugins", "layers", "datasets", "options", "patches"], case_sensitive=False)
)
@parameters.plugins_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list, with more detail.")
@parameters.with_settings
def listing(what: str, plugins: tuple[str, ...], as_json: bool, settings: Settings) -> None:
    """Show the names that `run` takes. --plugin adds a file's names, or narrows plugins and options."""
    registry = Registry(name for name in plugins if is_file(name))
    hosts = registry.select(plugins) or registry.hosts
    if what == "plugins":
        rows, columns = _plugins(hosts), ["name", "summary", "default_dataset", "takes", "upstream"]
    elif what == "layers":
        rows, columns = _layers(registry), ["name", "summary", "options", "capabilities"]
    elif what == "patches":
        rows = [
            {
                "plugin": host.info.name,
                "name": patch.name,
                "only_with_fast": patch.fast,
                "summary": patch.summary,
            }
            for host in hosts
            for patch in host.info.speed_patches
        ]
        columns = ["plugin", "name", "only_with_fast", "summary"]
    elif what == "options":
        rows, columns = _options(hosts), ["plugin", "name", "default", "choices", "search", "help"]
    else:
        rows = [_dataset(info, settings) for info in registry.datasets]
        columns = ["name", "graphs", "labels", "summary", "source", "status"]
    if as_json:
        click.echo(json.dumps(rows, indent=1))
        return
    print_table(
        [name.replace("_", " ") for name in columns], [[_cell(row[name]) for name in columns] for row in rows]
    )
    for row in rows:
        if row.get("remedy"):
            click.echo(f"\n{row['name']}: {row['remedy']}")


def _plugins(hosts: Sequence[Plugin]) -> list[Entry]:
    return [
        {
            "name": info.name,
            "summary": info.summary,
            "default_dataset": info.default_dataset,
            "takes": list(info.families) or ["any DAGs" if info.dags_only else "any graphs"],
            "upstream": info.upstream and info.upstream.url,
            "commit": info.upstream and info.upstream.commit,
        }
        for info in (host.info for host in hosts)
    ]


def _layers(registry: Registry) -> list[Entry]:
    return [
        {
            "name": layer.name,
            "summary": layer.summary,
            "options": {option.name: option.default for option in layer.options},
            "capabilities": [label for name, label in _CAPABILITIES.items() if getattr(layer, name)],
        }
        for layer in registry.layers
    ]


def _options(hosts: Sequence[Plugin]) -> list[Entry]:
    rows = []
    for host in hosts:
        presets = host.info.presets
        preset = presets.get(host.info.default_dataset)
        for option in host.options:
            rows.append(
                {
                    "plugin": host.info.name,
                    "name": option.name,
                    "default": preset.recipe.get(option.name, option.default) if preset else option.default,
                    "choices": list(option.choices),
                    "search": option.search,
                    "help": option.help,
                    "by_dataset": {
                        name: p.recipe[option.name] for name, p in presets.items() if option.name in p.recipe
                    },
                }
            )
    return rows


def _dataset(info: DatasetInfo, settings: Settings) -> Entry:
    files = dict.fromkeys([*info.files, *(file for target in info.targets for file in target.files)])
    missing = [file for file in files if locate(file, settings) is None]
    by_hand = [how_to_get(file) for file in missing if not (file.url and file.sha256)]
    by_hand += [f"pip install {name}" for name in info.requires if importlib.util.find_spec(name) is None]
    download = f"`gnnswap fetch --dataset {info.name}`, or on first use"
    return {
        "name": info.name,
        "graphs": info.graphs,
        "labels": list(dict.fromkeys(target.labels for target in info.targets)),
        "summary": info.summary,
        "source": info.source,
        "targets": [
            {"name": target.name, "higher_is_better": target.higher_is_better, "labels": target.labels}
            for target in info.targets
        ],
        "status": "missing" if by_hand else f"downloads: {download}" if missing else "ready",
        "remedy": " ".join(by_hand),
    }


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_cell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
