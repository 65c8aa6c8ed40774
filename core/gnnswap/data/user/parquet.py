"""Parquet tables, with a graph column or with the keys of JSON Lines as columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gnnswap.data.user import limits
from gnnswap.data.user.faults import Fault
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.records import record_row
from gnnswap.data.user.rows import FileRows, GraphRow, at, column_names
from gnnswap.errors import InputError

_BATCH_ROWS = 256


def read_parquet(path: Path, column: GraphColumn) -> FileRows:
    return FileRows(place := f"{path}, row", _rows(path, place, column))


def _rows(path: Path, place: str, column: GraphColumn) -> Iterator[GraphRow | Fault]:
    try:
        with path.open("rb") as stream, pq.ParquetFile(stream) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_unpacked(path, sum(group.total_byte_size for group in groups))
            limits.check_lines(path, file.metadata.num_rows)
            # pandas stores an index with no name as a column.
            stored = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            with at(place, 0):
                names = column_names(stored)
                if column.among(names) is None and (column.named or "nodes" not in names):
                    raise InputError(f"{path} does not have {column.wanted}")
            number = size = 0
            for batch in file.iter_batches(_BATCH_ROWS, columns=stored):
                limits.check_unpacked(path, size := size + batch.nbytes)  # repeats are stored only once
                for cells in zip(*map(_plain, batch.columns), strict=True):
                    if any(cell is not None for cell in cells):
                        yield record_row(number, dict(zip(names, cells, strict=True)), column)
                    number += 1
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {path}: it is damaged, or not a Parquet file.") from error


def _plain(values: Any) -> list[object]:
    """Values as JSON would have them. A single-precision 0.1 is 0.1, as it is in the table's CSV."""
    if pa.types.is_float32(values.type) or pa.types.is_decimal(values.type):
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_temporal(values.type) or pa.types.is_binary(values.type):
        return [None if value is None else str(value) for value in values.to_pylist()]
    return values.to_pylist()
