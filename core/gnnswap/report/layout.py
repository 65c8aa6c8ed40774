"""The pieces that a report is made of, in any format."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Column:
    title: str
    cells: tuple[str, ...]
    numeric: bool = True
    wraps: bool = False
    spare: bool = False
    """A terminal that is too narrow for it may leave it out."""


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    """The first names the rows."""
    details: tuple[Column, ...] = ()
    """More about the same rows, for a second table."""
    caption: str = ""
    apart_from: int | None = None
    """The first row of another sort, such as a baseline with no GNN among layers."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def parts(self) -> list["Table"]:
        second = [Table((self.columns[0], *self.details), apart_from=self.apart_from)]
        return [replace(self, details=()), *(second if self.details else [])]


@dataclass(frozen=True)
class Section:
    title: str
    subtitle: str
    tables: tuple[Table, ...]
    notes: tuple[str, ...]
    advice: tuple[str, ...]
    """The answer, which every format gives first."""
    most_columns: int | None = None
    """How many fit beside the row names on a printed page, if a table can have any number."""
