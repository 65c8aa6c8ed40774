"""A notebook's code cells as one script."""

import ast
import json
import re
from pathlib import Path

from gnnswap.errors import InputError

_NO_EFFECT = (
    r"matplotlib|load_ext|reload_ext|autoreload|config|pip|conda|capture|tensorboard|pylab|time|ls|pwd"
)
_MAGIC = re.compile(r"^(\s*)(!|%%?)([A-Za-z_./]\S*)[ \t]*(.*)$", re.MULTILINE)


def notebook_source(path: Path) -> str:
    """Each cell's last expression is printed, as Jupyter shows it."""
    try:
        cells = [
            "".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a notebook of format 4: {error!r}") from error
    return "display = print\n" + "".join(_cell(text, number) for number, text in enumerate(cells, 1))


def _cell(text: str, number: int) -> str:
    try:
        tree = ast.parse(text)
    except SyntaxError:
        text = _MAGIC.sub(_as_python, text)
        try:
            tree = ast.parse(text)
        except SyntaxError as error:
            raise InputError(f"Code cell {number} of the notebook is not Python: {error}") from error
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr) and last.col_offset == 0 and not text.rstrip().endswith(";"):
        lines = text.split("\n")
        lines[last.lineno - 1] = f"_ = {lines[last.lineno - 1]}"
        text = "\n".join([*lines, "if _ is not None: print(_)"])
    return f"# cell {number}\n{text}\n"


def _as_python(match: re.Match[str]) -> str:
    indent, sign, name, rest = match.groups()
    if (sign, name) == ("%", "time"):
        return indent + rest
    if re.fullmatch(_NO_EFFECT, name):
        return f"{indent}pass"
    if sign == "!":
        return f"{indent}__import__('os').system({f'{name} {rest}'!r})"
    if name == "cd":
        return f"{indent}__import__('os').chdir({rest!r})"
    if name == "env" and (pair := re.fullmatch(r"(\w+)[= ](.*)", rest)):
        return f"{indent}__import__('os').environ[{pair[1]!r}] = {pair[2]!r}"
    raise InputError(f"The notebook uses {sign}{name}, which only IPython can run.")
