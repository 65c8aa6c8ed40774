"""result.json: the stored record of one run. It is validated once, by `parse_record`."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from gnnswap.data.files import sha256
from gnnswap.errors import InputError
from gnnswap.output import write_whole
from gnnswap.plan.spec import Amount, Count, Kind, RunIdentity, RunSpec
from gnnswap.results.breakdown import Parts

FORMAT = 2
"""Format 2 only adds fields, so a record of format 1 is read as one that lacks them."""
RESULT, PREDICTIONS, MODEL, LOG = "result.json", "predictions.csv", "model.pt", "log.txt"
LOGGED, FILES, FILES_ELSEWHERE = "logged.jsonl", "files", "files-elsewhere"
"""What a script sent to trackers, wrote under its working directory, and wrote outside it."""
PRESENT = "present"
"""In `ScriptNotes.found`: the one path that was looked for is there."""
SCRIPT_TASK = "exec"
STUDENT_VERSION = "student_results_version"
"""The layer option by which a stored record tells a student from the other runs of its teacher's task."""

ERRORS = ("mae", "mape", "rmse", "r2", "within_10pct")
"""The core's metrics that compare each prediction with its label, whichever way is better.

The others use only the order of the predictions.
"""
LATER_METRICS = ("within_10pct", "regret_at_10")
"""The core's metrics that older records lack."""

Scores = dict[str, float | None]
"""Values by metric. An undefined value is None."""
Shifts = dict[str, list[Annotated[float, Meta(ge=-1.7e308, le=1.7e308)]]]
"""By metric, how far it moves when each scored block of graphs is left out."""
_SECTIONS = (
    "metrics",
    "higher_is_better",
    "upstream_metrics",
    "swap",
    "cost",
    "split",
    "training",
    "context",
)


@dataclass(frozen=True, kw_only=True)
class SwapSummary:
    seam: str | None = None
    replaced: Count | None = None
    layer_parameters: Count | None = None
    original_parameters: Count | None = None
    params_matched: bool | None = None
    total_parameters: Count | None = None
    dead_parameters: Count | None = None
    edge_features: bool | None = None
    symmetrised: bool | None = None
    attention: bool | None = None


@dataclass(frozen=True)
class Cost:
    train_seconds: Amount | None = None
    latency_ms_per_graph: Amount | None = None
    peak_memory_mb: Amount | None = None
    hardware: str | None = None
    """The processor or GPU."""


@dataclass(frozen=True)
class SplitSummary:
    train: Count | None = None
    validation: Count | None = None
    test: Count | None = None
    duplicate_share: Amount | None = None
    unseen_share: Amount | None = None
    kind: Literal["random", "groups", "column"] | None = None
    test_set: str | None = None
    """A hash that is equal for runs that scored the same graphs."""


@dataclass(frozen=True)
class Blocks:
    """What the report needs to allow for the luck of which graphs are in the data."""

    scored: Annotated[tuple[Annotated[int, Meta(ge=0, lt=100)], ...], Meta(min_length=1)]
    """The blocks that hold a scored graph."""
    count: Annotated[int, Meta(ge=1, le=100)]
    """The number of blocks in the data set."""
    metrics: Shifts
    context: dict[str, Shifts]

    @classmethod
    def of(cls, everyones: Any, scored: Any, metrics: Shifts, context: dict[str, Shifts]) -> "Blocks":
        """From arrays with the block of each graph of the data set, and of each scored graph."""
        return cls(tuple(sorted(set(scored.tolist()))), int(everyones.max()) + 1, metrics, context)

    def __post_init__(self) -> None:
        lengths = {len(each) for shifts in (self.metrics, *self.context.values()) for each in shifts.values()}
        if lengths - {len(self.scored)} or max(self.scored) >= self.count:
            raise ValueError("each metric needs one shift for each scored block")


@dataclass(frozen=True)
class ScriptNotes:
    """The `training` section of a script's record."""

    seeds: dict[str, int] = field(default_factory=dict)
    """Each seed that the script set, and the seed that was used in its place."""
    pairing: str | None = None
    """A hash that is equal for runs that started from the same graphs and random state."""
    inputs: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The size and modification time of each file that the script read."""
    found: dict[str, str] = field(default_factory=dict)
    """For each path, folder or glob that the script looked for, as a pattern: a hash of what was there."""
    variables: dict[str, str] = field(default_factory=dict)
    """A hash of each environment variable that the script read."""
    repairs: tuple[str, ...] = ()
    crash: str | None = None
    """How the script failed, if that was after it had trained."""
    readings: dict[str, str] = field(default_factory=dict)
    """For each metric, the pattern or the label by which it was read."""
    found_swap: bool = False
    """The class was not named by the user."""
    device: str | None = None
    """Where the script's layers ran. `provenance.device` is what the script was offered."""


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a kind of run returns. docs/reference/results.md describes each section."""

    metrics: Scores = field(default_factory=dict)
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    validation_metrics: Scores | None = None
    """For a run with validation graphs: its scores there, against the target that it was trained on."""
    undefined_because: str | None = None
    upstream_metrics: Scores = field(default_factory=dict)
    swap: SwapSummary = SwapSummary()
    cost: Cost = Cost()
    split: SplitSummary = SplitSummary()
    training: dict[str, Any] = field(default_factory=dict)
    context: dict[str, Scores] = field(default_factory=dict)
    """The scores of the baselines with no GNN."""
    blocks: Blocks | None = None
    breakdown: dict[str, Parts] | None = None
    """By `size` if the graphs differ in it, and by `group` if they have any. None if it was not measured."""
    departures: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Record(Measured, RunIdentity):
    status: Literal["ok", "failed"]
    error: str | None
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the model and of the predictions, by file name."""
    script: ScriptNotes
    document: dict[str, Any]
    """The JSON as it was read, with any fields that this release does not know. It is what gets written."""
    path: Path | None = None
    """The result folder. It is None for a row of a packed table, and for a failure that was not stored."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def key(self) -> str:
        """The hash that ends the name of the run's folder. A packed row states it, if it hides part of it."""
        return str(self.document.get("key") or self._hash(self.document["provenance"]))

    @property
    def spec(self) -> RunSpec:
        return RunSpec(**_fields(self, RunIdentity))


def make_record(spec: RunSpec, outcome: Measured | str, folder: Path | None = None) -> Record:
    """The record of a run that wrote its files into `folder`, or that failed with the message `outcome`."""
    failed = isinstance(outcome, str)
    identity = _fields(spec, RunIdentity)
    identity["kind"] = identity.pop("task_type")
    sections = _fields(Measured() if failed else outcome, Measured)
    sections |= {name: {} for name in ("swap", "cost", "split") if sections[name] == getattr(Measured, name)}
    files = [folder / name for name in (MODEL, PREDICTIONS) if folder and (folder / name).exists()]
    sections["checksums"] = {file.name: sha256(file) for file in files}
    head = {"format": FORMAT, "status": "failed" if failed else "ok", "error": outcome if failed else None}
    document = json.loads(json.dumps(msgspec.to_builtins(head | identity | sections), allow_nan=False))
    return parse_record(document, f"The record of {spec}")


def parse_record(document: Any, origin: object, path: Path | None = None) -> Record:
    """Validate a record's JSON. An error names `origin` and the field at fault."""
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise InputError(f"{origin} is not a gnnswap result.")
    if document["format"] > FORMAT:
        raise InputError(
            f"{origin} has format {document['format']}, newer than this gnnswap's {FORMAT}. Upgrade it."
        )
    if missing := [name for name in ("kind", *_SECTIONS) if name not in document]:
        raise InputError(f"{origin} is damaged: it lacks {', '.join(missing)}.")
    derived = {
        "kind": _kind_of(document),
        "task_type": document["kind"],
        "script": document["training"] if document["kind"] == SCRIPT_TASK else {},
        "document": document,
        "path": path,
    }
    try:
        record = msgspec.convert(document | derived, Record)
    except ValueError as error:
        raise InputError(f"{origin} is damaged: {error}.") from None
    if undirected := record.metrics.keys() - record.higher_is_better.keys():
        raise InputError(f"{origin} is damaged: higher_is_better lacks {', '.join(sorted(undirected))}.")
    return record


def write_record(record: Record, folder: Path) -> None:
    write_whole(folder / RESULT, json.dumps(record.document, indent=1) + "\n")


def read_record(folder: Path) -> Record:
    path = folder / RESULT
    try:
        document = _decoded(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    return parse_record(document, path, folder)


def _decoded(text: bytes) -> Any:
    """msgspec is several times quicker, but refuses the escapes of a file name's undecodable bytes."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, ValueError):
        return json.loads(text)


def _kind_of(document: dict[str, Any]) -> Kind:
    if document["kind"] == "refit":
        return "refit"
    if document["kind"] != "regression":
        return "script" if document["kind"] == SCRIPT_TASK else "custom"
    options = document.get("layer_options")
    return "student" if isinstance(options, dict) and STUDENT_VERSION in options else "regression"


def _fields(instance: object, base: type) -> dict[str, Any]:
    return {each.name: getattr(instance, each.name) for each in dataclasses.fields(base)}
