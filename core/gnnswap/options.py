"""Typed options, shared by recipes and layers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gnnswap.errors import InputError, unknown

Value = bool | int | float | str
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}


@dataclass(frozen=True)
class Option:
    """One setting. Its type is that of its default."""

    name: str
    default: Value
    help: str = ""
    choices: tuple[Value, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    search: str = ""
    """What `--tune` tries, as `--search` takes it: `LOW..HIGH` or `A,B,C`."""

    def parse(self, given: Value) -> Value:
        """`given`, as typed on a command line or in a study file, in this option's type."""
        kind, text = type(self.default), str(given).strip()
        try:
            value: Any = _BOOLEANS[text.lower()] if kind is bool else kind(text)
            if kind is float and not math.isfinite(value):
                raise ValueError
        except (KeyError, ValueError):
            raise InputError(f"Option {self.name} takes {_KINDS[kind]}, not {text!r}.") from None
        if self.choices:
            by_lower = {str(choice).lower(): choice for choice in self.choices}
            if str(value).lower() not in by_lower:
                raise unknown(f"value of {self.name}", text, map(str, self.choices))
            return by_lower[str(value).lower()]
        if self.minimum is not None and value < self.minimum:
            raise InputError(f"Option {self.name} must be at least {self.minimum:g}, not {text}.")
        if self.maximum is not None and value > self.maximum:
            raise InputError(f"Option {self.name} must be at most {self.maximum:g}, not {text}.")
        return value


@dataclass(frozen=True)
class TrainSize(Option):
    """A count of graphs if whole, else a fraction of the training pool; `1.0` is all of it."""

    name: str = "train_size"
    default: Value = 1.0
    help: str = "training graphs: a count, or a fraction of the training pool"

    def parse(self, given: Value) -> Value:
        text = str(given).strip()
        try:
            value = int(text) if text.isdigit() else float(text.removesuffix("%"))
        except ValueError:
            value = 0
        if text.endswith("%"):
            value = round(value / 100, 12)
        if not (value >= 2 if isinstance(value, int) else 0 < value <= 1):
            raise InputError(f"train_size takes a count of 2 or more, or a fraction up to 1.0, not {text!r}.")
        return value


def resolve_options(options: Iterable[Option], given: Mapping[str, Value], owner: str) -> dict[str, Value]:
    """Every option's value: the given one, else its default."""
    by_name = {option.name: option for option in options}
    values = {name: option.default for name, option in by_name.items()}
    for name, value in given.items():
        if name not in by_name:
            raise unknown(f"{owner} option", name, by_name)
        values[name] = by_name[name].parse(value)
    return values


def parse_pairs(pairs: Iterable[str]) -> dict[str, Value]:
    """`KEY=VALUE` strings as a mapping."""
    parsed: dict[str, Value] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals or not key:
            raise InputError(f"Expected KEY=VALUE, not {pair!r}.")
        if parsed.setdefault(key, value) != value:
            raise InputError(f"Option {key} is given twice, as {parsed[key]!r} and {value!r}.")
    return parsed


MAX_NUMBERS = 10_000
MAX_SEED = 2**32 - 1


def parse_numbers(text: str, what: str = "seeds") -> tuple[int, ...]:
    """`0-4,7` as (0, 1, 2, 3, 4, 7)."""
    numbers: dict[int, None] = {}
    for part in text.split(","):
        first, dash, last = (piece.strip() for piece in part.partition("-"))
        last = last if dash else first
        if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last) <= MAX_SEED):
            raise InputError(f"Write {what} like 0-4,7, each from 0 to {MAX_SEED}; {part!r} does not fit.")
        if len(numbers) + int(last) - int(first) >= MAX_NUMBERS:
            raise InputError(f"At most {MAX_NUMBERS:,} {what} can be given at once.")
        numbers.update(dict.fromkeys(range(int(first), int(last) + 1)))
    return tuple(numbers)
