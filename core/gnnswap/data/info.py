"""What is known of a data set before it is loaded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gnnswap.data.targets import DataFile, Target
from gnnswap.pointers import Pointer

if TYPE_CHECKING:
    from gnnswap.data.equations import Equation


@dataclass(frozen=True)
class FileOptions:
    """What a user says about a data file of their own."""

    lower_is_better: bool = False
    split_column: str | None = None
    group_column: str | None = None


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
