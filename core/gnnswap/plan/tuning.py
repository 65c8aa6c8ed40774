"""The candidates of a tuned run, and what came of them. This is a record's `tuning` section."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gnnswap.options import Value

LAYER = "layer."
"""What starts the name of a layer's option among a candidate's values."""
Values = dict[str, Value]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    values: Values
    """A value for each option that is searched."""
    at_edge: tuple[str, ...] = ()
    """The options whose value is at an end of its range, beyond which it could go on."""
    score: float | None = None
    """On validation graphs, in the last round that it reached. Scores of different rounds do not compare."""
    round: int = 0
    """That round, from 1."""
    epochs: int | None = None
    """How long it was trained there."""
    error: str | None = None
    """Why it has no score."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    method: Literal["tune", "select"] = "tune"
    """`tune` chooses anew for each seed. `select` chooses once, and trains that recipe at fresh seeds."""
    count: int
    """The candidates that were asked for. Short lists of values can give fewer."""
    metric: str
    reading: str | None = None
    """For a script: the direction of `metric` and any pattern that reads it, as in `min=Val: (.+)`."""
    ranges: dict[str, str]
    """By option, as `--search` takes them."""
    given: dict[str, str] = field(default_factory=dict)
    """The ranges that the user gave, including those of options that this layer lacks."""
    candidates: tuple[Candidate, ...]
    """The first is the host's own recipe. A script's own values are not known, so it has no such one."""
    chosen: Values | None = None
    """None until the search has ended."""
    seconds: float | None = None
    """The training time of all the candidates."""

    def deciding(self) -> list[Any]:
        """The part of the run's hash. What `tune` chooses follows from the rest."""
        values = [candidate.values for candidate in self.candidates]
        chosen = self.chosen if self.method == "select" else None
        reading = [self.reading] if self.reading else []
        return [self.method, self.count, self.metric, self.ranges, self.given, values, chosen, *reading]


def apart(values: Mapping[str, Value]) -> tuple[Values, Values]:
    """The values that are the recipe's, and those that are the layer's."""
    of_layer = {name.removeprefix(LAYER): value for name, value in values.items() if name.startswith(LAYER)}
    return {name: value for name, value in values.items() if not name.startswith(LAYER)}, of_layer


def layer_with(layer: str, options: Mapping[str, Value]) -> str:
    """A layer's name with further options."""
    more = ",".join(f"{name}={value}" for name, value in options.items())
    return f"{layer}{',' if ':' in layer else ':'}{more}" if more else layer


def shown(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())
