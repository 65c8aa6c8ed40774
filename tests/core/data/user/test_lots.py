"""A file read a lot at a time."""

import gzip

import pytest

from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.packing import Lot
from gnnswap.data.user.reading import read_lots
from gnnswap.data.user.text_files import read_text
from gnnswap.errors import InputError
from support.graph_files import arch, chain, write


def lots(path, lot):
    return read_lots(path, GraphColumn(), GivenShapes({}), False, lot)


@pytest.mark.parametrize("lot", [Lot(rows=1), Lot(rows=3), Lot(edges=5)])
def test_lots_hold_the_rows_of_the_whole_file(tmp_path, lot):
    records = [{} if n in (0, 1, 4, 9) else chain(n, nodes=[f"k{n}"] * n) for n in range(10)]
    path = write(tmp_path / "g.jsonl", records)
    (whole,), parts = lots(path, None), list(lots(path, lot))
    assert len(parts) > 2
    assert [g.labels for part in parts for g in part.graphs] == [g.labels for g in whole.graphs]
    assert [pair for part in parts for pair in part.names.items()] == list(whole.names.items())
    assert [fault for part in parts for fault in part.faults] == list(whole.faults)


def test_a_lot_is_read_before_the_rows_after_it(tmp_path):
    path = write(tmp_path / "c.csv", "arch\n" + "".join(f"{arch(n)}\n" for n in range(5)) + '"unclosed\n')
    reading = lots(path, Lot(rows=2))
    assert len(next(reading).graphs) == 2
    with pytest.raises(InputError, match="line 7: it is not valid CSV"):
        list(reading)


def test_a_later_lot_must_have_the_widths_of_the_first(tmp_path):
    path = write(tmp_path / "g.jsonl", [chain(2), chain(2), chain(2, nodes=[[1], [2]])])
    assert "one width throughout" in list(lots(path, Lot(rows=1)))[-1].faults[0].why


def test_utf_8_is_not_kept_in_memory_and_other_encodings_still_read(tmp_path):
    packed = read_text(write(tmp_path / "a.csv.gz", gzip.compress("\ufeff\u00e9\r\nb\rc".encode())))
    old = read_text(write(tmp_path / "b.csv", "\u00e9\r\nb\rc".encode("windows-1252")))
    assert packed.decoded is None
    assert list(packed.lines()) == list(old.lines()) == ["\u00e9\n", "b\n", "c"]
