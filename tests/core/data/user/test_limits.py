import gzip
import json

import pytest

from gnnswap.data.user import limits
from gnnswap.errors import InputError
from support.graph_files import chain, load, write

RECORDS = [chain(2, y=1), {"nodes": ["a", "b", "c"], "edges": [], "y": 2, "id": "second"}]


@pytest.mark.parametrize(
    ("limit", "enough"),
    [
        ("FILE_BYTES", sum(len(json.dumps(record)) + 1 for record in RECORDS)),
        ("LINE_CHARACTERS", len(json.dumps(RECORDS[1])) + 1),
        ("LINES", 2),
        ("NODES", 3),
        ("COLUMNS", 4),
        ("NAME_CHARACTERS", 6),
        ("NODE_LABELS", 3),
        ("VALUES", 5 * 3 + 2),
    ],
)
def test_a_file_is_read_up_to_each_limit_and_no_further(tmp_path, monkeypatch, limit, enough):
    path = write(tmp_path / "g.jsonl", RECORDS)
    monkeypatch.setattr(limits, limit, enough)
    assert len(load(path)) == 2
    monkeypatch.setattr(limits, limit, enough - 1)
    with pytest.raises(InputError, match=f"limit (is|of) {enough - 1}"):
        load(path)


@pytest.mark.parametrize(("limit", "value"), [("FILE_BYTES", 1000), ("LINES", 50)])
def test_limits_hold_for_what_a_file_unpacks_to(tmp_path, monkeypatch, limit, value):
    path = write(tmp_path / "g.jsonl.gz", gzip.compress(f"{json.dumps(RECORDS[0])}\n".encode() * 100))
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"limit of {value:,}"):
        load(path, skip_faulty=True)


def nested(tmp_path, depth):
    note = "[" * (depth - 1) + "]" * (depth - 1)
    return write(
        tmp_path / "g.jsonl", json.dumps(RECORDS[0])[:-1] + f', "note": {note}}}\n' + json.dumps(RECORDS[1])
    )


def test_nesting_is_limited(tmp_path):
    assert len(load(nested(tmp_path, limits.NESTING))) == 2
    for depth in (limits.NESTING + 1, 1_000_000):
        with pytest.raises(InputError, match="line 1: it nests"):
            load(nested(tmp_path, depth))
