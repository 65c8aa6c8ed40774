"""What is known of a data set before it is loaded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gnnswap.data.targets import DataFile, Target
from gnnswap.errors import InputError, unknown
from gnnswap.pointers import Pointer

if TYPE_CHECKING:
    from gnnswap.data.equations import Equation

SPLIT_RULES = ("scaffold", "size")
FILE_OPTIONS_ONLY = (
    "--lower-is-better, --split-by, --skip-faulty, --shape and the options that name a column "
    "describe a data file of your own. Named data sets declare these themselves."
)
_SHAPE = re.compile(r"(.+)=\s*([1-9][0-9]{0,8}(?:\s*[x,]\s*[1-9][0-9]{0,8})*)\s*")


def parse_shapes(texts: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """`--shape` values, as sizes by the name of an ONNX model's dimension or input."""
    shapes: dict[str, tuple[int, ...]] = {}
    for text in texts:
        if not (match := _SHAPE.fullmatch(text)):
            raise InputError(
                f"The shape {text!r} is not valid. Give a dimension its size, as in batch=1, or an input "
                "its shape, as in image=1x3x224x224. A size is from 1 to 999,999,999."
            )
        sizes = tuple(map(int, re.split("[x,]", match[2])))
        if shapes.setdefault(name := match[1].strip(), sizes) != sizes:
            raise InputError(f"{name} is given two shapes. Keep one.")
    return shapes


@dataclass(frozen=True)
class FileOptions:
    """What a user says about a data file of their own."""

    lower_is_better: bool = False
    split_column: str | None = None
    group_column: str | None = None
    split_by: str | None = None
    """One of `SPLIT_RULES`."""
    molecule_column: str | None = None
    skip_faulty: bool = False
    features: tuple[str, ...] = ()
    """The columns beside the graph that are inputs."""
    shapes: tuple[str, ...] = ()
    """For ONNX models with dynamic inputs, as `parse_shapes` reads them."""

    def __post_init__(self) -> None:
        parse_shapes(self.shapes)
        if self.split_by not in (None, *SPLIT_RULES):
            raise unknown("split_by", str(self.split_by), SPLIT_RULES)


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    summary: str
    load: Pointer
    """`(targets, settings) -> Dataset`, holding at least the targets named."""
    targets: tuple[Target, ...]
    """The first is the default."""
    graphs: int | None = None
    source: str = ""
    files: tuple[DataFile, ...] = ()
    family: str = ""
    """Data sets of one family share an encoding, which a plugin may rely on."""
    requires: tuple[str, ...] = ()
    """Optional packages that loading imports."""
    path: str | None = None
    """Of a user's own file."""
    columns: tuple[str, ...] = ()
    """A file's columns, other than those of the graph, its id, its split and its group."""
    counters: tuple[str, ...] = ()
    """The columns that only number the rows. They are targets only if the user names them."""
    features: tuple[str, ...] = ()
    """The columns that are inputs."""

    def default_target(self) -> str:
        """The first target. In a file that is `y`, or the only column that could be the label."""
        names = [target.name for target in self.targets if target.name not in self.counters]
        names = [name for name in names if name == "y" or name not in self.features] or names[:1]
        if self.path and not names:
            raise InputError(
                f"{self.name} has no label: {self.counters[0]} only numbers the rows. Add a column y."
            )
        if self.path and len(names) > 1 and names[0] != "y":
            raise InputError(
                f"{self.name} has no y. Name the label with --target: {', '.join(map(repr, names))}."
            )
        return names[0]

    def target(self, name: str) -> Target:
        """One of `targets`, or an equation over them."""
        alike = [target for target in self.targets if target.name.casefold() == name.casefold()]
        if len(alike) == 1:  # headers change case between exports
            return alike[0]
        equation = self.equation(name)
        return equation.target if equation else next(target for target in self.targets if target.name == name)

    def equation(self, name: str) -> "Equation | None":
        """`None` for a target's own name."""
        if any(target.name == name for target in self.targets):
            return None
        from gnnswap.data.equations import parse_equation  # it needs numpy, which `list` does not

        return parse_equation(name, self.targets, f"{self.name} target")
