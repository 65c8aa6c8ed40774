"""Metrics that a script prints: naming one, and reading it from the script's output."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.errors import GnnswapError, HopelessScript, InputError

_HIGHER = r"acc|accuracy|auc|auroc|rocauc|auprc|aupr|ap|f1|r2|tau|kendall|spearman|pearson|precision|recall"
_HIGHER += r"|hits|mrr|ndcg|mcc|nmi|iou|miou"
_LOWER = r"mae|mse|rmse|mape|loss|error|err|nll"
# With any other word, as in `neg_mae` or `acc_drop`, the name no longer tells the direction.
_NEUTRAL = r"test|val|valid|validation|train|best|final|mean|avg|micro|macro|roc|top|at|\d+|"
_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TOKENS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?|[()]", re.DOTALL)


@dataclass(frozen=True)
class PrintedMetric:
    name: str
    pattern: str
    higher_is_better: bool

    def read(self, output: str) -> float:
        """The last value printed."""
        output = _COLOUR.sub("", output)
        match = _last(self.pattern, output)
        # `[0-9.]+` stops short in 1.2e-05 and passes over nan and -0.3, which would leave an earlier epoch's.
        whole = _last(_with_any_number(self.pattern), output)
        if whole and (not match or whole.end(1) > match.start(1)):
            same_place = match and whole.start(1) <= match.start(1)
            if same_place or not re.fullmatch(r"[\d.]+", whole[1]):
                match = whole
        if match is None:
            ending = "\n".join(f"  {line[:200]}" for line in output.strip().splitlines()[-3:])
            raise HopelessScript(
                f"The metric {self.name} never appeared: nothing matches '{self.pattern}'. "
                + (f"The output ends:\n{ending}\n" if ending else "The script printed nothing.")
            )
        if re.search(r"(\d\.?|\d[eE][-+]?|[\s:=(]-)\Z", output[max(0, match.start(1) - 3) : match.start(1)]):
            raise GnnswapError(
                f"The pattern of {self.name} takes only the end of a number in {match[0].strip()!r}. "
                "Spell out what stands just before the group."
            )
        try:
            value = float(match[1])
        except ValueError:
            raise GnnswapError(f"The pattern of {self.name} took {match[1]!r}, which is no number.") from None
        if not math.isfinite(value):
            raise GnnswapError(f"The last {self.name} that the script printed is {value}.")
        return value


def parse_metrics(texts: Sequence[str]) -> tuple[PrintedMetric, ...]:
    """`NAME=REGEX`, or `NAME:max=REGEX` or `NAME:min=REGEX`."""
    metrics = tuple(map(_parse, texts))
    if len({metric.name for metric in metrics}) < len(metrics):
        raise InputError("Two metrics have the same name.")
    return metrics


def _parse(text: str) -> PrintedMetric:
    parts = re.fullmatch(r"([A-Za-z][\w@.-]*)(?::(max|min))?=(.+)", text, re.DOTALL)
    if not parts:
        raise InputError(f"Write a metric like 'mae=Test MAE: ([0-9.]+)', not {text!r}.")
    name, direction, pattern = parts.groups()
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise InputError(f"The pattern of {name} is not a regular expression: {error}.") from None
    if groups != 1:
        raise InputError(
            f"The pattern of {name} needs exactly one (group), around the number, and has {groups}. "
            "Write any other as (?:...)."
        )
    return PrintedMetric(name, pattern, direction == "max" if direction else _direction(name))


def _direction(name: str) -> bool:
    words = [word for word in re.split(r"[_@.-]", name.lower()) if not re.fullmatch(_NEUTRAL, word)]
    for known, higher in ((_HIGHER, True), (_LOWER, False)):
        if words and all(re.fullmatch(known, word) for word in words):
            return higher
    raise InputError(f"Is a higher {name} better? Write {name}:max=REGEX if so, else {name}:min=REGEX.")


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
            return pattern[: start.end()] + _NUMBER + pattern[token.start() :]
    return pattern
