"""Targets computed from other targets, such as `-1*FID-GT-1k - avg_bits*150`. Nothing reaches `eval`."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gnnswap.data.targets import Labels, Target
from gnnswap.errors import InputError, unknown

MAX_LENGTH = 500
MAX_DEPTH = 32

_WEAKEST_FIRST: tuple[Labels, ...] = ("proxy", "surrogate", "unstated", "estimated", "computed", "measured")
_FUNCTIONS = ("abs", "exp", "log", "log2", "log10", "sqrt")
_OPERATORS: Mapping[type, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_TOKEN = (
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))"
    rf"|(?:np\.)?(?P<function>{'|'.join(_FUNCTIONS)})(?= *\()"
    r"|(?P<operator>\*\*|<=|>=|[-+*/()<>])|(?P<other>[^-+*/()<> ]+)"
)
# A direction is needed before the data is loaded, so it is read at these values and checked on the data.
_TYPICAL = np.array([2.0, 75.0])
_NUDGE = 1e-6


@dataclass(frozen=True)
class Equation:
    text: str
    terms: tuple[Target, ...]
    tree: ast.expr
    """Its term `i` is the name `t<i>`."""
    stated: bool | None
    """Whether higher is better, where a `max:` or `min:` prefix says so."""

    @property
    def target(self) -> Target:
        """Better when its terms are better, and as trustworthy as the weakest of them."""
        return Target(
            self.text,
            self._direction([_TYPICAL] * len(self.terms)) if self.stated is None else self.stated,
            min((term.labels for term in self.terms), key=_WEAKEST_FIRST.index),
            tuple(dict.fromkeys(file for term in self.terms for file in term.files)),
        )

    def evaluate(self, labels: Mapping[str, np.ndarray]) -> np.ndarray:
        """One value a graph; NaN or infinity where it has none."""
        columns = [labels[term.name] for term in self.terms]
        values = _value(self.tree, columns)
        inferred = self.stated is None and np.isfinite(values).all()
        if inferred and self._direction(columns) != self.target.higher_is_better:
            raise self._undirected()
        return values

    def _direction(self, columns: Sequence[np.ndarray]) -> bool:
        before, rises, falls = _value(self.tree, columns), False, False
        for index, (term, column) in enumerate(zip(self.terms, columns, strict=True)):
            better = column + np.abs(column) * (_NUDGE if term.higher_is_better else -_NUDGE)
            after = _value(self.tree, [*columns[:index], better, *columns[index + 1 :]])
            rises, falls = rises or bool((after > before).any()), falls or bool((after < before).any())
        if rises == falls:
            raise self._undirected()
        return rises

    def _undirected(self) -> InputError:
        return InputError(
            f"The terms of {self.text!r} do not settle whether higher is better. "
            f"Say which: 'max:{self.text}' or 'min:{self.text}'."
        )


def parse_equation(text: str, targets: Sequence[Target], kind: str = "target") -> Equation:
    """`text` over `targets`, whose names may hold any character: the longest name that fits is taken."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A target equation may have {MAX_LENGTH} characters; this has {len(text):,}.")
    by_name = {target.name: target for target in targets}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    prefix = re.match("(max|min):", text)
    terms: dict[str, str] = {}
    words = []
    for token in re.finditer(rf"(?P<term>{names})(?![\w.])|{_TOKEN}", text[prefix.end() if prefix else 0 :]):
        if token["other"]:
            # A misspelt name with hyphens in it is best matched whole.
            raise unknown(kind, text if re.fullmatch(r"\w[\w-]*", text) else token["other"], by_name)
        if token["term"]:
            words.append(terms.setdefault(token["term"], f"t{len(terms)}"))
        else:
            words.append(token["function"] or token["operator"] or token["number"])
    if not terms:
        raise unknown(kind, text, by_name)
    try:
        tree = ast.parse(" ".join(words), mode="eval").body
        _check(tree, MAX_DEPTH)
    except SyntaxError as error:
        raise InputError(
            f"Cannot read the target equation {text!r}: {error.msg}.\n"
            f"It may hold targets, numbers, + - * / ** < <= > >=, brackets and {', '.join(_FUNCTIONS)}."
        ) from error
    stated = prefix[1] == "max" if prefix else None
    return Equation(text, tuple(by_name[name] for name in terms), tree, stated)


def _check(node: ast.expr, depth: int) -> None:
    if not depth:
        raise SyntaxError(f"it nests more than {MAX_DEPTH} operations")
    if not isinstance(node, ast.Constant) and not (isinstance(node, ast.Name) and node.id not in _FUNCTIONS):
        for operand in _operation(node)[1]:
            _check(operand, depth - 1)


def _operation(node: ast.expr) -> tuple[Callable[..., np.ndarray], Sequence[ast.expr]]:
    match node:
        case ast.BinOp(left, operator, right):
            return _OPERATORS[type(operator)], (left, right)
        case ast.Compare(left, [comparison], [right]):
            return _OPERATORS[type(comparison)], (left, right)
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)], (operand,)
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return getattr(np, name), (argument,)
    raise SyntaxError("invalid syntax")


def _value(node: ast.expr, columns: Sequence[np.ndarray]) -> np.ndarray:
    if isinstance(node, ast.Constant):
        return np.asarray(float(str(node.value)))  # by way of text, a huge integer is infinity and no error
    if isinstance(node, ast.Name):
        return columns[int(node.id[1:])]
    function, operands = _operation(node)
    with np.errstate(all="ignore"):
        return np.asarray(function(*(_value(operand, columns) for operand in operands)), np.float64)
