"""Study files: a TOML table of what to run, whose `[[task]]` tables inherit its keys."""

import dataclasses
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gnnswap.data.info import FileOptions, parse_shapes
from gnnswap.errors import InputError, unknown
from gnnswap.options import TrainSize, Value, parse_numbers, parse_pairs
from gnnswap.plan.request import Request, Search

MAX_BYTES = 1 << 20

_NAMES = ("plugins", "datasets", "layers")
_TEXTS = ("target", "train_target", "split_column", "group_column", "split_by", "molecule_column")
_FILE_KEYS = tuple(field.name for field in dataclasses.fields(FileOptions))
_TASK_KEYS = (
    *_NAMES,
    *_TEXTS,
    "seeds",
    "train_sizes",
    "epochs",
    "match_params",
    "fast",
    "lower_is_better",
    "skip_faulty",
    "features",
    "shapes",
    "set",
    "tune",
    "search",
    "metric",
)


def read_study(path: Path) -> list[Request]:
    """Paths inside the file are taken from its own folder."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than a study file may be ({MAX_BYTES:,} bytes).")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as TOML in UTF-8: {error}") from error
    return study_requests(table, str(path), path.parent)


def study_requests(table: Mapping[str, Any], name: str, folder: Path) -> list[Request]:
    """One request for each task and training size."""
    shared = _checked(table, name, (*_TASK_KEYS, "comparisons", "task"))
    requests = []
    for number, task in enumerate(shared.get("task") or [{}], 1):
        origin = f"{name}, task {number}" if shared.get("task") else name
        own = _checked(task, origin, _TASK_KEYS)
        keys = {**shared, **own, "set": {**shared["set"], **own["set"]}}
        if not keys.get("layers"):
            raise InputError(f'{origin}: the key layers is missing. Write layers = ["upstream", "gen"].')
        request = Request(
            plugins=tuple(_located(plugin, folder) for plugin in keys.get("plugins", ())),
            layers=keys["layers"],
            datasets=tuple(_located(dataset, folder) for dataset in keys.get("datasets", ())),
            seeds=keys.get("seeds", (0,)),
            target=keys.get("target"),
            train_target=keys.get("train_target"),
            overrides=keys["set"],
            file_options=_file_options(keys),
            search=_search(keys, origin),
            comparisons=shared.get("comparisons", ()),
            origin=origin,
        )
        sizes = () if "train_size" in own["set"] else keys.get("train_sizes", ())
        sized = [
            dataclasses.replace(request, overrides={**keys["set"], "train_size": size}) for size in sizes
        ]
        requests += sized or [request]
    return requests


def _search(keys: Mapping[str, Any], origin: str) -> Search | None:
    """`tune = 0` switches off what a task would inherit."""
    if keys.get("tune") == 0:
        return None
    try:
        return Search.of(keys.get("tune"), keys.get("search", {}), keys.get("metric"))
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error


def checked_file_options(table: Mapping[str, Any], origin: str) -> FileOptions:
    """From a table that has only the keys about a file."""
    return _file_options(_checked(table, origin, _FILE_KEYS))


def _file_options(keys: Mapping[str, Any]) -> FileOptions:
    return FileOptions(**{key: keys[key] for key in _FILE_KEYS if key in keys})


def _checked(table: Mapping[str, Any], origin: str, allowed: tuple[str, ...]) -> dict[str, Any]:
    """Parse the values of `table`, and move the keys that are recipe options into `set`."""
    parsed: dict[str, Any] = {}
    for key, value in table.items():
        if key not in allowed:
            raise InputError(f"{origin}: {unknown('key', key, allowed)}")
        try:
            parsed[key] = _parse(key, value)
        except InputError as error:
            raise InputError(f"{origin}, key {key}: {error}") from error
    overrides = parsed.setdefault("set", {})
    for key, option in (
        ("epochs", "epochs"),
        ("match_params", "match_params"),
        ("fast", "fast"),
        ("train_sizes", "train_size"),
    ):
        if key in parsed and option in overrides:
            raise InputError(f"{origin}: {key} is given both as a key and under set.")
        if key in parsed and key == option:
            overrides[key] = parsed.pop(key)
    return parsed


def _parse(key: str, value: Any) -> Any:
    items: list[Any] = list(value) if isinstance(value, list | tuple | range) else [value]
    if key in _NAMES:
        _expect(bool(items) and all(isinstance(item, str) for item in items), "a list of names")
        return tuple(items)
    if key in ("features", "shapes"):
        example = '["temperature"]' if key == "features" else '["batch=1"]'
        _expect(all(isinstance(item, str) for item in items), f"a list such as {example}")
        if key == "shapes":
            parse_shapes(items)
        return tuple(items)
    if key == "seeds":
        return parse_numbers(",".join(map(str, items)))
    if key == "train_sizes":
        _expect(bool(items), "a list of counts or fractions")
        return tuple(map(TrainSize().parse, items))
    if key == "comparisons":
        pairs = all(isinstance(pair, list | tuple) and list(map(type, pair)) == [str, str] for pair in items)
        _expect(pairs, 'pairs of layers, such as [["gen", "gat"]]')
        return tuple(map(tuple, items))
    if key == "task":
        _expect(all(isinstance(item, Mapping) for item in items), "[[task]] tables")
        return items
    if key == "set":
        plain = isinstance(value, Mapping) and all(isinstance(item, Value) for item in value.values())
        _expect(plain, "a table of options, each with one value")
        return parse_pairs(f"{name}={item}" for name, item in value.items())
    if key == "search":
        _expect(isinstance(value, Mapping), 'a table such as { lr = "1e-4..1e-2", width = [32, 64] }')
        return parse_pairs(f"{name}={text}" for name, text in _ranges(value))
    kind = str if key in (*_TEXTS, "metric") else int if key in ("epochs", "tune") else bool
    _expect(type(value) is kind, {str: "text in quotes", int: "a whole number", bool: "true or false"}[kind])
    return value


def _ranges(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads the key `layer.heads` as a table in a table."""
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _ranges(value, f"{prefix}{name}.")
        else:
            yield prefix + name, ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"it takes {what}.")


def _located(name: str, folder: Path) -> str:
    return str(folder / Path(name).expanduser()) if Path(name).suffix else name
