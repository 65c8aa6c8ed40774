"""Sorting records into tasks, within which every layer, seed and fold counts once."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gnnswap.layers.choose import plain_name
from gnnswap.plan.tuning import Tuning, apart
from gnnswap.results.record import PRESENT, Record
from gnnswap.results.redacting import public_recipe, public_tuning, without_paths

STAND_IN_LABELS = {
    "surrogate": "The labels are a surrogate model's predictions, not measurements.",
    "proxy": "The labels are a proxy, not measurements of the quantity itself.",
    "estimated": "The labels are estimates, not direct measurements.",
}
Setting = Mapping[str, Any]
"""All that must be equal for two runs to be pooled. Recipe options are `recipe.<name>`.

A tuned task also has `tuning`, which is its method, and `tuning.<name>`.
"""

_POOLED = ("layer_sources", "versions", "device", "threads")
"""The provenance that may differ within a task."""
_TITLE = ("plugin", "dataset", "target")
_TUNED = {"tune": "tuned", "select": "selected"}
_MOST_RANGES_NAMED = 2
_HASH = re.compile(r"\b([0-9a-f]{8})[0-9a-f]{8,}\b")


@dataclass(frozen=True)
class Task:
    name: str
    """Unique in its report. It mentions labels that are not measurements."""
    setting: Setting
    layers: Mapping[str, Sequence[Record]]
    environment: str
    """The commonest hardware and package versions. Costs are taken only from runs that had them."""
    repeats: int
    """Runs set aside because another has the same layer, seed and fold."""

    @property
    def records(self) -> list[Record]:
        return [record for records in self.layers.values() for record in records]

    @property
    def example(self) -> Record:
        """A run to read the data set's facts from; a finished one if there is any."""
        records = self.records
        return next((record for record in records if record.ok), records[0])

    @property
    def tuning(self) -> Tuning | None:
        """One run's, to read what they all share. `None` if the task is not tuned."""
        return self.example.tuning

    def find(self, typed: str) -> str | None:
        """The one layer that a user's spelling means."""
        if typed in self.layers:
            return typed
        matches = [
            name
            for name, records in self.layers.items()
            if _spelling(typed) in (_spelling(name), _spelling(records[0].layer))
        ]
        return matches[0] if len(matches) == 1 else None


def setting_key(setting: Setting, without: str | None = None) -> str:
    return json.dumps({**setting, without: None} if without else setting, sort_keys=True)


def untuned_key(setting: Setting) -> str:
    """Equal for tasks that differ only in their tuning."""
    return setting_key(without_paths({key: value for key, value in setting.items() if not _is_tuning(key)}))


def environment_of(record: Record) -> str:
    """The hardware, the threads and the package versions."""
    hardware = record.cost.hardware or f"an unrecorded {record.provenance.device}"
    threads = [f"{record.provenance.threads} threads"] if record.provenance.threads > 1 else []
    versions = sorted(record.provenance.versions.items())
    return ", ".join([hardware, *threads, *(f"{name} {version}" for name, version in versions)])


def group_tasks(records: Iterable[Record]) -> list[Task]:
    by_setting: dict[str, list[Record]] = defaultdict(list)
    codes: dict[str, set[str]] = defaultdict(set)
    for record in records:
        # A packed row hides part of its recipe, and must still join the runs in folders.
        by_setting[setting_key(_setting(record, public_recipe(record)))].append(record)
        codes[record.layer].add(_layer_code(record))
    by_title: dict[tuple[str, ...], list[tuple[Setting, list[Record]]]] = defaultdict(list)
    for setting, group in (part for whole in by_setting.values() for part in _by_inputs(whole)):
        by_title[tuple(setting[name] for name in _TITLE)].append((setting, group))

    tasks = []
    taken: Counter[str] = Counter()
    for title in sorted(by_title):
        settings = [setting for setting, _ in by_title[title]]
        varying = sorted(_varying(settings), key=_is_tuning)
        releases = {(each.get("results_version"), repr(each.get("speed_patches"))) for each in settings}
        if len(releases) == len(dict(releases)):  # the version tells them apart, and is shorter
            varying = [key for key in varying if key != "speed_patches"]
        for setting, group in sorted(by_title[title], key=lambda pair: _order(pair[0], varying)):
            details = [_detail(setting, key) for key in varying if key in setting and not _is_tuning(key)]
            name = _name(setting, group[0].data.labels, [*details, *_tuning_details(setting, settings)])
            taken[name] += 1
            tasks.append(_task(name if taken[name] == 1 else f"{name} #{taken[name]}", setting, group, codes))
    return tasks


def _setting(record: Record, recipe: Mapping[str, Any]) -> Setting:
    """Provenance that this release does not know also sets tasks apart, so that it is never pooled."""
    return {
        **{name: value for name, value in record.document["provenance"].items() if name not in _POOLED},
        **{f"recipe.{name}": value for name, value in recipe.items() if name != "fold"},
        **{name: record.document[name] for name in ("kind", *_TITLE, "train_target")},
        **_tuned(record),
        "higher_is_better": record.data.higher_is_better,
        "train_higher_is_better": record.data.train_higher_is_better,
    }


def _tuned(record: Record) -> Setting:
    """What all the layers of a tuned task share. The ranges that a layer declares are its own."""
    if record.tuning is None:
        return {}
    public = public_tuning(record)
    ranges = apart(public["ranges"])[0] | public.get("given", {})
    return {
        "tuning": record.tuning.method,
        "tuning.candidates": record.tuning.count,
        "tuning.chosen_by": record.tuning.metric,
        **({"tuning.reading": _tag(public["reading"])} if record.tuning.reading else {}),
        **{f"tuning.search.{name}": text for name, text in ranges.items()},
    }


def _is_tuning(key: str) -> bool:
    return key.partition(".")[0] == "tuning"


def _layer_code(record: Record) -> str:
    """What tells apart two layers with the same name. A layer's `#tag` is a hash of this exact text."""
    return json.dumps(
        [without_paths(record.layer_options), record.provenance.layer_sources, None], sort_keys=True
    )


def _name(setting: Setting, labels: str, details: Sequence[str]) -> str:
    title = " / ".join(setting[name] for name in _TITLE if setting[name])
    return ", ".join([title, *details]) + (f" ({labels} labels)" if labels in STAND_IN_LABELS else "")


def _detail(setting: Setting, key: str) -> str:
    return f"{key.removeprefix('recipe.').removeprefix('tuning.')}={_shown(setting[key])}"


def _tuning_details(setting: Setting, namesakes: Sequence[Setting]) -> list[str]:
    """One word, and whatever sets the search apart from that of a task which is otherwise the same."""
    if not (method := setting.get("tuning")):
        return []
    rivals = [e for e in namesakes if e.get("tuning") == method and untuned_key(e) == untuned_key(setting)]
    varying = _varying(rivals)
    ranges = [key for key in varying if key.startswith("tuning.search.")]
    details = [_detail(setting, key) for key in varying if key in setting and key not in ranges]
    if len(ranges) > _MOST_RANGES_NAMED:
        details.append(f"search={_tag(json.dumps([setting.get(key) for key in ranges]))}")
    else:
        details += [_detail(setting, key) for key in ranges if key in setting]
    return [_TUNED[method], *details]


def _by_inputs(records: Sequence[Record]) -> Iterator[tuple[Setting, list[Record]]]:
    """No checksum covers the files that a script reads, so runs that read older versions are split off."""
    stamps = [
        {without_paths(path): stamp[::-1] for path, stamp in record.script.inputs.items()}
        for record in records
    ]
    latest = dict(sorted(item for each in stamps for item in each.items()))
    groups: dict[str, list[Record]] = defaultdict(list)
    for record, each in zip(records, stamps, strict=True):
        older = sorted(item for item in each.items() if item[1] != latest[item[0]])
        groups[_tag(json.dumps(older)) if older else ""].append(record)
    for tag, group in groups.items():
        setting = {**_setting(group[0], group[0].recipe), **({"older_inputs": tag} if tag else {})}
        worlds = _by_world(group)
        differing = sorted(key for key in _varying([world for world, _ in worlds]) if _conflicts(worlds, key))
        for world, members in worlds:
            yield setting | (_named_world(world, differing) if differing else {}), members


def _named_world(world: Mapping[str, str], differing: Sequence[str]) -> dict[str, str]:
    what = differing[0] if differing[0].startswith(("$", "metric ")) else "files"
    return {"saw": f"{what}:{_tag(json.dumps([world.get(key) for key in differing]))}"}


def _by_world(records: Sequence[Record]) -> list[tuple[dict[str, str], list[Record]]]:
    """Groups in which no two runs saw a variable, a folder or a path differently, or read a metric so."""
    worlds: list[tuple[dict[str, str], list[Record]]] = []
    for record in sorted(records, key=lambda record: not record.ok):
        notes = record.script
        seen = {f"${name}": tag for name, tag in notes.variables.items()} | without_paths(notes.found)
        seen |= {
            f"metric {name}": f"{record.higher_is_better.get(name)} {how}"
            for name, how in without_paths(notes.readings).items()
            if record.ok
        }
        seen |= dict.fromkeys(without_paths(notes.inputs), PRESENT)
        fitting = (each for each in worlds if all(each[0].get(key, tag) == tag for key, tag in seen.items()))
        if (world := next(fitting, None)) is None:
            worlds.append(world := ({}, []))
        world[0].update(seen)
        world[1].append(record)
    return worlds


def _conflicts(worlds: Sequence[tuple[dict[str, str], object]], key: str) -> bool:
    return len({world[key] for world, _ in worlds if key in world}) > 1


def _tag(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def _task(name: str, setting: Setting, records: Sequence[Record], codes: Mapping[str, set[str]]) -> Task:
    counts = Counter(environment_of(record) for record in records if record.ok)
    environment = max(sorted(counts), key=counts.__getitem__, default=environment_of(records[0]))

    def preference(record: Record) -> tuple[Any, ...]:
        """Never the score: keeping the better of two runs would flatter the layer."""
        failed, elsewhere = not record.ok, environment_of(record) != environment
        return record.seed, record.fold or "", failed, elsewhere, environment_of(record), str(record.path)

    layers: dict[str, dict[tuple[int, str | None], Record]] = defaultdict(dict)
    for record in sorted(records, key=preference):
        layer = record.layer
        if len(codes[layer]) > 1:
            layer += f"#{_tag(_layer_code(record))}"
        layers[layer].setdefault((record.seed, record.fold), record)
    kept = {layer: tuple(layers[layer].values()) for layer in sorted(layers)}
    return Task(name, setting, kept, environment, len(records) - sum(map(len, kept.values())))


def _varying(settings: Sequence[Setting]) -> list[str]:
    keys = dict.fromkeys(key for setting in settings for key in setting)
    return [key for key in keys if len({repr(setting.get(key)) for setting in settings}) > 1]


def _order(setting: Setting, keys: Sequence[str]) -> list[tuple[float, str]]:
    values = [setting.get(key) for key in keys]
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in values]


def _shown(value: Any) -> str:
    return _HASH.sub(r"\1", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _spelling(layer: str) -> tuple[str, frozenset[str]]:
    name, _, options = layer.partition(":")
    return plain_name(name), frozenset(options.lower().replace(" ", "").split(","))
