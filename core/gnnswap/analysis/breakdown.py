"""A task's scores by graph size or by group. They are means over seeds, with no test."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import usable
from gnnswap.errors import InputError
from gnnswap.results.breakdown import By, Cell
from gnnswap.results.record import Record
from gnnswap.results.redacting import without_paths
from gnnswap.text import counted

Role = Literal["part", "pooled", "within", "all"]
_ROLES: tuple[Role, ...] = ("part", "pooled", "within", "all")
_NOTHING_TO_SHOW = {
    "size": "all its graphs have the same number of nodes.",
    "group": (
        "its data has no groups, other than sets of duplicates. "
        "A file gets them from --group-column or --split-by scaffold."
    ),
}


class Mean(NamedTuple):
    score: float
    seeds: int


@dataclass(frozen=True)
class Row:
    role: Role
    name: str
    graphs: float
    """The mean number that a run scored, over the runs behind the scores if there are any."""
    groups: float | None
    """The groups that are pooled, or the mean number that a mean within groups is over."""
    seeds: int
    """The seeds at which some layer has a score here."""
    means: Mapping[str, Mean]
    """By layer. One with no score here is absent."""


@dataclass(frozen=True)
class Breakdown:
    by: By
    layers: tuple[str, ...]
    """From best to worst on all the graphs."""
    rows: tuple[Row, ...]
    lacking: tuple[str, ...]
    """The layers of which some seeds are left out, as their runs stored no breakdown."""


class _Entry(NamedTuple):
    name: str
    layer: str
    record: Record
    cell: Cell


def break_down(found: Findings, by: By) -> Breakdown:
    """From the seeds that the task's own table counts. An `InputError` says why there is none."""
    metric = found.metric.name
    runs: dict[str, list[Record]] = {}
    lacking = []
    for layer, row in found.rows.items():
        scored = {draw.seed for draw in row.scores}
        # As in the task's table, a seed counts with all its folds or not at all.
        older = {r.seed for r in found.task.layers[layer] if r.seed in scored and r.breakdown is None}
        lacking += [layer] if older else []
        if records := [record for record in found.task.layers[layer] if record.seed in scored - older]:
            runs[layer] = records
    if not runs:
        raise InputError(_why_none(found, bool(lacking)))

    entries: dict[tuple[Role, int, str], list[_Entry]] = defaultdict(list)
    for layer, records in runs.items():
        for record in records:
            for role, place, name, cell in _cells(record, by, metric):
                # A packed row hides a name that looks like a path, and must still join the runs in folders.
                entries[role, place, without_paths(name)].append(_Entry(name, layer, record, cell))
    ordered = sorted(entries, key=lambda key: (_ROLES.index(key[0]), key[1]))
    rows = [_row(key[0], entries[key]) for key in ordered]
    return Breakdown(by, tuple(runs), tuple(r for r in rows if r.graphs or r.role == "within"), (*lacking,))


def _why_none(found: Findings, older: bool) -> str:
    if found.task.example.task_type != "regression":
        return "gnnswap does not see the graphs that these runs score."
    if older:
        return "its runs were stored before gnnswap measured one. To add it, repeat the command with --force."
    return "no run gave a score."


def _cells(record: Record, by: By, metric: str) -> Iterator[tuple[Role, int, str, Cell]]:
    if (parts := (record.breakdown or {}).get(by)) is None:
        raise InputError(_NOTHING_TO_SHOW[by])
    try:
        cells, within = parts.cells(metric), parts.within_groups(metric)
    except (KeyError, ValueError):
        raise InputError(f"the one stored in {record.path or record} is damaged.") from None
    yield from (("part", place, name, cells[place]) for place, name in enumerate(parts.names))
    if parts.pooled:
        name = counted(parts.pooled, "other group" if parts.names else "small group")
        yield "pooled", 0, f"{name}, pooled", cells[-1]._replace(groups=parts.pooled)
    if within:
        yield "within", 0, "mean within groups", within
    yield "all", 0, "all graphs", Cell(sum(cell.graphs for cell in cells), record.metrics[metric])


def _row(role: Role, entries: Sequence[_Entry]) -> Row:
    scored = [entry for entry in entries if usable(entry.cell.score) is not None]
    by_layer: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for entry in scored:
        by_layer[entry.layer][entry.record.seed].append(entry.cell.score or 0.0)
    behind = scored or [entry for entry in entries if entry.cell.graphs] or entries
    splits = {(entry.record.seed, entry.record.fold): entry.cell for entry in behind}.values()
    return Row(
        role=role,
        name=entries[0].name,
        graphs=fmean(cell.graphs for cell in splits),
        groups=None if entries[0].cell.groups is None else fmean(cell.groups or 0 for cell in splits),
        seeds=len({entry.record.seed for entry in scored}),
        means={
            layer: Mean(fmean(map(fmean, seeds.values())), len(seeds)) for layer, seeds in by_layer.items()
        },
    )
