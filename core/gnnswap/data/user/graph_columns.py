"""The column that spells a table's graphs, as architecture strings, SMILES or the paths of ONNX models."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gnnswap.data.graphs import Graph
from gnnswap.data.user.cells import parse_arch
from gnnswap.data.user.faults import BadRow, Fault, attempt
from gnnswap.data.user.molecules import parse_smiles
from gnnswap.data.user.rows import GraphRow, folded, is_blank, shown

_USUAL = (("arch", "smiles", "onnx"), ("mol", "canonical_smiles"))


@dataclass(frozen=True)
class GraphColumn:
    """How to find it."""

    named: str | None = None
    """The molecule column that the user named. No other will do."""
    preferred: str | None = None
    """The molecule column of a model's training file."""

    @property
    def choices(self) -> tuple[tuple[str, ...], ...]:
        """Sets of names. A later set counts only in a file that has none of the earlier ones."""
        name = self.named or self.preferred
        own = ((folded(" ".join(name.split())),),) if name else ()
        return own if self.named else (*own, *_USUAL)

    @property
    def wanted(self) -> str:
        if self.named:
            return f"a column named {shown(self.named)}. Check --molecule-column."
        return (
            "a column named arch or smiles (or mol or canonical_smiles), or onnx. "
            "Name the one that holds SMILES with --molecule-column."
        )

    def among(self, names: Iterable[str]) -> str | None:
        names = list(names)
        for choice in self.choices:
            found = [name for name in names if folded(name) in choice]
            if "onnx" in found:  # beside it, `arch` is likely to be the name of the architecture
                return "onnx"
            if len(found) > 1:
                raise BadRow(
                    f"both {found[0]} and {found[1]} could hold the graph. "
                    "Rename one, or choose with --molecule-column."
                )
            if found:
                return found[0]
        return None


def spelt_row(line: int, cells: Mapping[str, object], column: str) -> GraphRow | Fault:
    """The graph in `column`. A molecule column becomes `smiles`, whatever the file calls it."""
    kind = column if column in ("arch", "onnx") else "smiles"
    values = {**{name: cell for name, cell in cells.items() if name != column}, kind: cells[column]}
    if is_blank(text := cells[column]):
        return Fault(line, f"it has no {column}. Fill it in, or remove the row.", values)
    if isinstance(text, list | dict):
        return Fault(line, f'{column} holds several values. Write a graph a row, as orient="records" does.')
    values[kind] = text = str(text).strip()
    if kind == "onnx":  # `with_networks` reads the model, as it knows the table's folder
        return GraphRow(line, Graph("", ()), values, spelt_as=kind)
    graph = attempt(line, values, parse_arch if kind == "arch" else parse_smiles, text)
    return graph if isinstance(graph, Fault) else GraphRow(line, graph, values, spelt_as=kind)
