"""Sorting results into tasks, within which every layer, seed and fold counts once."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gnnswap.layers.choose import plain_name
from gnnswap.report.results import Result

STAND_IN_LABELS = {
    "surrogate": "The labels are a surrogate model's predictions, not measurements.",
    "proxy": "The labels are a proxy, not measurements of the quantity itself.",
    "estimated": "The labels are estimates, not direct measurements.",
}
_TITLE = ("plugin", "dataset", "target")
_HASH = re.compile(r"\b([0-9a-f]{8})[0-9a-f]{8,}\b")


@dataclass(frozen=True)
class Task:
    name: str
    """Unique in its report. It says so if the labels are not real ones."""
    setting: Mapping[str, Any]
    layers: Mapping[str, Sequence[Result]]
    environment: str
    """The commonest. Costs are taken from it alone."""
    repeats: int
    """Runs set aside because another has the same layer, seed and fold."""

    @property
    def results(self) -> list[Result]:
        return [result for results in self.layers.values() for result in results]

    @property
    def example(self) -> Result:
        """A run to read the data set's facts from; a finished one if there is any."""
        results = self.results
        return next((result for result in results if result.error is None), results[0])

    def find(self, typed: str) -> str | None:
        """The one layer that a user's spelling means."""
        if typed in self.layers:
            return typed
        matches = [
            name
            for name, results in self.layers.items()
            if _spelling(typed) in (_spelling(name), _spelling(results[0].layer))
        ]
        return matches[0] if len(matches) == 1 else None


def setting_key(setting: Mapping[str, Any], without: str | None = None) -> str:
    return json.dumps({**setting, without: None} if without else setting, sort_keys=True)


def group_tasks(results: Iterable[Result]) -> list[Task]:
    by_setting: dict[str, list[Result]] = defaultdict(list)
    codes: dict[str, set[str]] = defaultdict(set)
    for result in results:
        by_setting[setting_key(result.setting)].append(result)
        codes[result.layer].add(result.layer_code)
    by_title: dict[tuple[str, ...], list[list[Result]]] = defaultdict(list)
    for group in (part for whole in by_setting.values() for part in _by_inputs(whole)):
        by_title[tuple(group[0].setting[name] for name in _TITLE)].append(group)

    tasks = []
    taken: Counter[str] = Counter()
    for title in sorted(by_title):
        varying = _varying([group[0].setting for group in by_title[title]])
        for group in sorted(by_title[title], key=lambda group: _order(group[0].setting, varying)):
            name = task_name(group[0], varying)
            taken[name] += 1
            tasks.append(_task(name if taken[name] == 1 else f"{name} #{taken[name]}", group, codes))
    return tasks


def task_name(result: Result, details: Sequence[str] = ()) -> str:
    setting = result.setting
    parts = [" / ".join(setting[name] for name in _TITLE if setting[name])]
    parts += [f"{key.removeprefix('recipe.')}={_shown(setting[key])}" for key in details if key in setting]
    return ", ".join(parts) + (f" ({result.labels} labels)" if result.labels in STAND_IN_LABELS else "")


def _by_inputs(results: Sequence[Result]) -> list[list[Result]]:
    """A script's data and modules are in no checksum, so runs that read older ones are set apart here."""
    latest: dict[str, tuple[int, int]] = {}
    for result in results:
        for path, stamp in result.inputs.items():
            latest[path] = max(stamp, latest.get(path, stamp))
    groups: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        older = sorted(item for item in result.inputs.items() if item[1] != latest[item[0]])
        tag = _tag(json.dumps(older)) if older else ""
        groups[tag].append(
            replace(result, setting={**result.setting, "older_inputs": tag}) if tag else result
        )
    return list(groups.values())


def _tag(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def _task(name: str, results: Sequence[Result], codes: Mapping[str, set[str]]) -> Task:
    counts = Counter(result.environment for result in results if result.error is None)
    environment = max(sorted(counts), key=counts.__getitem__, default=results[0].environment)

    def preference(result: Result) -> tuple[Any, ...]:
        """Never the score: keeping the better of two runs would flatter the layer."""
        failed, elsewhere = result.error is not None, result.environment != environment
        return result.seed, result.fold or "", failed, elsewhere, result.environment, str(result.path)

    layers: dict[str, dict[tuple[int, str | None], Result]] = defaultdict(dict)
    for result in sorted(results, key=preference):
        layer = result.layer
        if len(codes[layer]) > 1:
            layer += f"#{_tag(result.layer_code)}"
        layers[layer].setdefault((result.seed, result.fold), result)
    kept = {layer: tuple(layers[layer].values()) for layer in sorted(layers)}
    return Task(name, results[0].setting, kept, environment, len(results) - sum(map(len, kept.values())))


def _varying(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for setting in settings for key in setting)
    return [key for key in keys if len({repr(setting.get(key)) for setting in settings}) > 1]


def _order(setting: Mapping[str, Any], keys: Sequence[str]) -> list[tuple[float, str]]:
    values = [setting.get(key) for key in keys]
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in values]


def _shown(value: Any) -> str:
    return _HASH.sub(r"\1", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _spelling(layer: str) -> tuple[str, frozenset[str]]:
    name, _, options = layer.partition(":")
    return plain_name(name), frozenset(options.lower().replace(" ", "").split(","))
