"""Finding plugins, and through them every layer and data set by name."""

import hashlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path

from gnnswap.data.info import DatasetInfo, FileOptions
from gnnswap.errors import InputError, unknown
from gnnswap.layers import catalog as layer_catalog
from gnnswap.layers.choose import choose_layer, plain_name
from gnnswap.layers.info import LayerChoice, LayerInfo
from gnnswap.plugins.hookspecs import PROJECT, register_datasets, register_layers
from gnnswap.plugins.plugin import Plugin


def is_file(name: str) -> bool:
    """Whether a `--plugin` value names a file."""
    return name.lower().endswith(".py")


class Registry:
    """The installed plugins, and the one-file plugins that a command names."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = {
            path: _load_file(path) for path in dict.fromkeys(Path(file).resolve() for file in files)
        }
        points = sorted(metadata.entry_points(group=PROJECT), key=lambda point: point.name)
        self._plugins = [*map(_load_installed, points), *self.files.values()]
        self.hosts = tuple(plugin for plugin in self._plugins if plugin.is_host)
        _refuse_repeats("plugin", [plugin.info.name.lower() for plugin in self.hosts])

    def host(self, name: str) -> Plugin:
        for plugin in self.hosts:
            if plugin.info.name.lower() == name.lower():
                return plugin
        raise unknown("plugin", name, (plugin.info.name for plugin in self.hosts))

    def select(self, names: Sequence[str]) -> list[Plugin]:
        """The hosts that `--plugin` values name. `all` is every regression plugin."""
        chosen: list[Plugin] = []
        for name in names:
            if name.lower() == "all":
                chosen += [plugin for plugin in self.hosts if plugin.info.kind == "regression"]
            else:
                chosen.append(self.files[Path(name).resolve()] if is_file(name) else self.host(name))
        return [plugin for plugin in dict.fromkeys(chosen) if plugin.is_host]

    @cached_property
    def layers(self) -> tuple[LayerInfo, ...]:
        layers = (
            *layer_catalog.BUNDLED,
            *(layer for plugin in self._plugins for layer in plugin.registered(register_layers, LayerInfo)),
        )
        _refuse_repeats("layer", [plain_name(layer.name) for layer in layers])
        return layers

    def layer(self, text: str) -> LayerChoice:
        return choose_layer(text, self.layers)

    @cached_property
    def datasets(self) -> tuple[DatasetInfo, ...]:
        from gnnswap.data.catalog import BUNDLED  # needs numpy, which `list layers` can do without

        added = [
            info for plugin in self._plugins for info in plugin.registered(register_datasets, DatasetInfo)
        ]
        _refuse_repeats("data set", [info.name.lower() for info in (*BUNDLED, *added)])
        return (*BUNDLED, *added)

    def dataset(self, name: str, file_options: FileOptions | None = None) -> DatasetInfo:
        """A named data set, or a user's file."""
        for info in self.datasets:
            if info.name.lower() == name.lower():
                return info
        if Path(name).suffix or Path(name).is_file():
            from gnnswap.data.user.describe import describe_file

            return describe_file(Path(name), file_options or FileOptions())
        raise unknown("data set", name, (info.name for info in self.datasets))

    def layer_sources(self, layer: LayerChoice) -> tuple[str, ...]:
        """Hashes of the users' code behind a layer, and behind any layer that one of its options names."""
        used = {plain_name(str(name)) for name in (layer.info.name, *layer.options.values())}
        return tuple(
            plugin.source_hash
            for plugin in self._plugins
            if plugin.source_hash
            and any(plain_name(info.name) in used for info in plugin.registered(register_layers, LayerInfo))
        )


def _refuse_repeats(kind: str, names: Sequence[str]) -> None:
    for position, name in enumerate(names):
        if name in names[:position]:
            raise InputError(f"Two {kind}s are named {name!r}. Rename yours.")


def _load_installed(point: metadata.EntryPoint) -> Plugin:
    try:
        module = point.load()
    except Exception as error:
        raise InputError(f"The installed plugin {point.name} cannot be imported: {error!r}") from error
    if point.dist and point.dist.name == PROJECT:
        return Plugin(module, point.name, None)
    path = Path(module.__file__)
    sources = sorted(path.parent.rglob("*.py")) if module.__package__ else [path]
    return Plugin(module, point.name, _hash(sources))


def _load_file(path: Path) -> Plugin:
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    source_hash = _hash([path])
    spec = importlib.util.spec_from_file_location(f"gnnswap_file_{source_hash[:12]}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        # Not the loader: its bytecode cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else str(path)
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    return Plugin(module, str(path), source_hash)


def _hash(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()
