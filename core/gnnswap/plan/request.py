"""What the user asked for, where it is to run, and the plan that results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from gnnswap.data.info import FileOptions
from gnnswap.errors import InputError
from gnnswap.machine import find_devices, installed_versions
from gnnswap.options import Value
from gnnswap.plan.spec import RunSpec
from gnnswap.settings import Settings

MOST_CANDIDATES = 1000


@dataclass(frozen=True)
class Search:
    """How each run is tuned."""

    count: int
    """The number of candidates."""
    ranges: Mapping[str, str] = field(default_factory=dict)
    metric: str = "kendall_tau"

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_CANDIDATES:
            raise InputError(f"--tune takes 1 to {MOST_CANDIDATES:,} candidates, not {self.count:,}.")

    @classmethod
    def of(cls, count: int | None, ranges: Mapping[str, Value], metric: str | None) -> "Search | None":
        """From `--tune`, `--search` and `--metric`."""
        if count is None:
            if ranges or metric:
                raise InputError("--search and --metric say how to tune, so add --tune N, such as --tune 8.")
            return None
        return cls(
            count, {name: str(text).strip() for name, text in ranges.items()}, (metric or cls.metric).lower()
        )


@dataclass(frozen=True)
class Request:
    """Run every combination of these. Names are as the user typed them."""

    plugins: tuple[str, ...]
    layers: tuple[str, ...]
    datasets: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    target: str | None = None
    train_target: str | None = None
    overrides: Mapping[str, Value] = field(default_factory=dict)
    file_options: FileOptions = field(default_factory=FileOptions)
    search: Search | None = None
    comparisons: tuple[tuple[str, str], ...] = ()
    """Pairs of layers declared beforehand, which the report corrects as a family of their own."""
    origin: str = ""
    """The study file and task that this came from, for error messages."""


@dataclass(frozen=True)
class Machine:
    """The device type and package versions of the machine that will do the runs."""

    device: str
    versions: dict[str, str]


def this_machine(device: str | None, memory_mb: int) -> Machine:
    return Machine(find_devices(device, memory_mb)[0].partition(":")[0], installed_versions())


@dataclass(frozen=True)
class PlanContext:
    """What every planning function is given."""

    settings: Settings
    folder: Path
    """Where to stage loaded data sets."""
    device: str | None = None
    cluster: Machine | None = None

    def machine(self, memory_mb: int) -> Machine:
        if self.cluster is None:
            return this_machine(self.device, memory_mb)
        return replace(self.cluster, device="cpu") if self.device == "cpu" else self.cluster


@dataclass(frozen=True)
class Plan:
    specs: tuple[RunSpec, ...]
    skipped: tuple[str, ...]
    """The pairs of plugin and data set that `--plugin all` left out, each with its reason."""
    comparisons: tuple[tuple[str, str], ...]
