"""What `--metric` takes, and reading a pattern's number from a text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.script.labels import higher_is_better

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)"
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TOKENS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?|[()]", re.DOTALL)


@dataclass(frozen=True)
class PrintedMetric:
    name: str
    pattern: str | None
    """None for a score that is found by its name."""
    higher_is_better: bool

    def read(self, output: str) -> float | None:
        """The last value that the pattern finds."""
        assert self.pattern
        output = COLOUR.sub("", output)
        match = _last(self.pattern, output)
        # `[0-9.]+` stops short in 1.2e-05 and passes over nan and -0.3, which would leave an earlier epoch's.
        whole = _last(_with_any_number(self.pattern), output)
        if whole and (not match or whole.end(1) > match.start(1)):
            same_place = match and whole.start(1) <= match.start(1)
            if same_place or not re.fullmatch(r"[\d.]+", whole[1]):
                match = whole
        if match is None:
            return None
        if re.search(r"(\d\.?|\d[eE][-+]?|[\s:=(]-)\Z", output[max(0, match.start(1) - 3) : match.start(1)]):
            raise GnnswapError(
                f"The pattern of {self.name} takes only the end of a number in {match[0].strip()!r}. "
                "Spell out what stands just before the group."
            )
        try:
            return float(match[1])
        except ValueError:
            raise GnnswapError(f"The pattern of {self.name} took {match[1]!r}, which is no number.") from None


def parse_metrics(texts: Sequence[str]) -> tuple[PrintedMetric, ...]:
    """`NAME`, `NAME:max` or `NAME:min`, each with or without `=REGEX`."""
    metrics = tuple(map(_parse, texts))
    if len({metric.name for metric in metrics}) < len(metrics):
        raise InputError("Two metrics have the same name.")
    return metrics


def _parse(text: str) -> PrintedMetric:
    parts = re.fullmatch(r"([A-Za-z][\w@.-]*)(?::(max|min))?(?:=(.+))?", text, re.DOTALL)
    if not parts:
        raise InputError(f"Write a metric like test_mae or 'mae=Test MAE: ([0-9.]+)', not {text!r}.")
    name, direction, pattern = parts.groups()
    try:
        groups = re.compile(pattern).groups if pattern else 1
    except re.error as error:
        raise InputError(f"The pattern of {name} is not a regular expression: {error}.") from None
    if groups != 1:
        raise InputError(
            f"The pattern of {name} needs exactly one (group), around the number, and has {groups}. "
            "Write any other as (?:...)."
        )
    higher = direction == "max" if direction else higher_is_better(name)
    if higher is None:
        rest = "=REGEX" if pattern else ""
        raise InputError(f"Is a higher {name} better? Write {name}:max{rest} if so, else {name}:min{rest}.")
    return PrintedMetric(name, pattern, higher)


def _last(pattern: str, output: str) -> re.Match[str] | None:
    last = None
    for match in re.finditer(pattern, output, re.MULTILINE):
        last = match if match[1] is not None else last
    return last


def _with_any_number(pattern: str) -> str:
    """`pattern`, with its one group taking any number."""
    opened: list[re.Match[str]] = []
    for token in _TOKENS.finditer(pattern):
        if token[0].startswith("("):
            opened.append(token)
        elif token[0] == ")" and opened and (start := opened.pop())[0] != "(?":
            return pattern[: start.end()] + NUMBER + pattern[token.start() :]
    return pattern
