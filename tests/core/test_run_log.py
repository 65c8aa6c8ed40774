import re
from pathlib import Path

import pytest

from gnnswap.run_log import MOST_BYTES, cap_log, open_whole
from support.commands import TOY

GAP = re.compile(rb"\n\[gnnswap left out (\d+) bytes here\]\n")
CHATTY = """
    print("x" * 3_000_000)
    run.progress(1, 1)
    on_disk = os.fstat(1).st_size
    print("y" * 3_000_000, "the end")
    return {"on_disk": on_disk, """[1:]


@pytest.mark.parametrize("line", [b"epoch %d\n", b"\r%d%%"])
def test_a_log_that_is_capped_again_and_again_keeps_its_ends_and_counts_the_rest(tmp_path, line):
    path, whole = tmp_path / "log.txt", b""
    with path.open("ab", buffering=0) as stream:
        for part in range(6):
            stream.write(text := b"".join(line % (part * 10**6 + step) for step in range(150_000)))
            whole += text
            cap_log(path)
            assert path.stat().st_size <= MOST_BYTES
    start, count, end = GAP.split(path.read_bytes())
    assert whole.startswith(start) and whole.endswith(end) and min(len(start), len(end)) > 100_000
    assert len(start) + int(count) + len(end) == len(whole)


@pytest.mark.parametrize(("size", "files"), [(MOST_BYTES, 1), (MOST_BYTES + 1, 2)])
def test_the_whole_log_can_be_kept_beside_it(tmp_path, size, files):
    (path := tmp_path / "log.txt").write_bytes(b"x" * size)
    cap_log(path, keep_whole=True)
    with open_whole(path) as stream:
        assert stream.read() == b"x" * size
    assert len(list(tmp_path.iterdir())) == files


def test_a_runs_log_is_capped_as_it_goes_and_when_it_is_stored(train, tmp_path):
    (tmp_path / "chatty.py").write_text(TOY.read_text().replace("    return {", CHATTY))
    (record,) = train("--plugin", tmp_path / "chatty.py", "--layer", "gcn")
    log = Path(record["path"], "log.txt").read_bytes()
    assert len(log) <= MOST_BYTES and log.endswith(b"the end\n") and len(GAP.findall(log)) == 1
    assert record["training"]["on_disk"] <= MOST_BYTES
