"""Finding plugins, and through them every layer and data set by name."""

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
from gnnswap.plugins.plugin import Plugin, hash_files
from gnnswap.plugins.sources import import_root, importable_from, loaded_local_modules, local_imports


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
        self.plugins = [*map(_load_installed, points), *self.files.values()]
        self.hosts = tuple(plugin for plugin in self.plugins if plugin.is_host)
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
            *(layer for plugin in self.plugins for layer in plugin.registered(register_layers, LayerInfo)),
        )
        _refuse_repeats("layer", [plain_name(layer.name) for layer in layers])
        return layers

    def layer(self, text: str) -> LayerChoice:
        return choose_layer(text, self.layers)

    @cached_property
    def datasets(self) -> tuple[DatasetInfo, ...]:
        from gnnswap.data.catalog import BUNDLED  # needs numpy, which `list layers` can do without

        added = [
            info for plugin in self.plugins for info in plugin.registered(register_datasets, DatasetInfo)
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
        return tuple(plugin.source_hash or "" for plugin in self._providers(layer))

    @cached_property
    def modules(self) -> dict[str, str]:
        """The local modules that the one-file plugins import, each with the folder that it is found in."""
        files = [file for plugin in self.files.values() for file in plugin.imported]
        names = loaded_local_modules()
        return {str(file): str(import_root(file, names.get(file))) for file in files}

    def check_sources(self, plugin: Plugin | None, layer: LayerChoice, hashes: Sequence[str | None]) -> None:
        """Refuse to go on if the code of the host or the layer is not that which `hashes` were taken from."""
        users = [*([plugin] if plugin else []), *self._providers(layer)]
        if len(users) != len(hashes) or any(
            known not in (each.source_hash, each.own_hash) for each, known in zip(users, hashes, strict=True)
        ):
            raise InputError(
                "The source of the plugin or the layer, or of a module that it imports, has changed since "
                "this run was planned. Restore it, or train again."
            )

    def _providers(self, layer: LayerChoice) -> list[Plugin]:
        used = {plain_name(str(name)) for name in (layer.info.name, *layer.options.values())}
        return [
            plugin
            for plugin in self.plugins
            if plugin.source_hash
            and any(plain_name(info.name) in used for info in plugin.registered(register_layers, LayerInfo))
        ]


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
        return Plugin(module, point.name)
    path = Path(module.__file__)
    sources = sorted(path.parent.rglob("*.py")) if module.__package__ else [path]
    return Plugin(module, point.name, sources, local_imports(sources, importable_from)[len(sources) :])


def _load_file(path: Path) -> Plugin:
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    sys.dont_write_bytecode = True  # cached bytecode would miss an edit made within the same second
    before = loaded_local_modules()
    spec = importlib.util.spec_from_file_location(f"gnnswap_file_{hash_files([path])[:12]}", path)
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
    # Import statements also show what a hook imports later. Loaded modules also show `import_module` calls.
    loaded = [file for file in loaded_local_modules() if file not in before and file != path]
    return Plugin(module, str(path), [path], local_imports([path, *loaded], importable_from)[1:])
