"""SMILES lists (.smi) and structure-data files (.sdf)."""

import re
from collections.abc import Iterator
from pathlib import Path

from gnnswap.data.user.faults import BadRow, Fault, attempt
from gnnswap.data.user.graph_columns import GraphColumn, spelt_row
from gnnswap.data.user.molecules import rdkit, why_invalid, without_name
from gnnswap.data.user.rows import FileRows, GraphRow, column_names
from gnnswap.data.user.sheets import SEPARATORS, delimited_rows
from gnnswap.data.user.text_files import Text, read_text
from gnnswap.errors import InputError


def read_smi(path: Path, column: GraphColumn) -> FileRows:
    """With a header it is a table. Without one, a line is a SMILES and then its id."""
    text = read_text(path)
    first = next((line for line in text.lines() if line.strip() and line[0] != "#"), "")
    spaced = not set(first) & set(SEPARATORS) and {*first.casefold().split()} & {*sum(column.choices, ())}
    if rows := delimited_rows(text, column, " " if spaced else SEPARATORS):
        return rows
    if column.named:
        raise InputError(f"{path} has no header row with {column.wanted}")
    return FileRows(f"{path}, line", _listed(text))


def _listed(text: Text) -> Iterator[GraphRow | Fault]:
    for number, line in enumerate(map(str.strip, text.lines()), 1):
        if line and not line.startswith("#"):
            smiles, name = without_name(line)
            yield spelt_row(number, {"id": " ".join(name.split()), "smiles": smiles}, "smiles")


def read_sdf(path: Path, column: GraphColumn) -> FileRows:
    return FileRows(f"{path}, molecule", _molecules(read_text(path), column))


def _molecules(text: Text, column: GraphColumn) -> Iterator[GraphRow | Fault]:
    # RDKit gets one record at a time, or a damaged one would take the next with it.
    for number, record in enumerate(_records(text), 1):
        if record.strip():
            title = {"id": " ".join(record.partition("\n")[0].split())}
            yield attempt(number, title, _row, number, record, title, column)


def _records(text: Text) -> Iterator[str]:
    lines: list[str] = []
    for line in text.lines():
        if line.startswith("$$$$"):
            yield "".join(lines)
            lines.clear()
        else:
            lines.append(line)
    yield "".join(lines)


def _row(number: int, record: str, title: dict[str, str], column: GraphColumn) -> GraphRow | Fault:
    chem, base = rdkit()
    if len(re.findall(r"(?m)^M  END", record)) > 1:
        raise BadRow("it holds several structures. End each with a line $$$$.")
    with base.BlockLogs():
        supplier = chem.SDMolSupplier()
        supplier.SetData(f"{record}\n$$$$\n", sanitize=False, removeHs=False)
        if (unchecked := next(supplier, None)) is None:
            raise BadRow("it is not a valid MOL block. Correct it, or remove it.")
        fields = list(unchecked.GetPropNames())
        cells = (unchecked.GetProp(field).strip() for field in fields)
        values = {**title, **dict(zip(column_names(fields), cells, strict=True))}
        if column.named:
            if (named := column.among(values)) is None:
                raise BadRow(f"it does not have {column.wanted}")
            return spelt_row(number, values, named)
        if (molecule := chem.MolFromMolBlock(record)) is None:
            why = f"it is not a valid molecule: {why_invalid(unchecked)}. Correct it, or remove it."
            return Fault(number, why, values)
        # Not the canonical SMILES, which would reorder the atoms.
        return spelt_row(number, {**values, "smiles": chem.MolToSmiles(molecule, canonical=False)}, "smiles")
