import functools
import hashlib
import http.server
import os
import pickle
import threading

import pytest

from gnnswap.data.files import obtain
from gnnswap.data.pickles import read_pickle
from gnnswap.data.targets import DataFile
from gnnswap.errors import InputError, Unavailable
from gnnswap.settings import Settings

SHA256 = hashlib.sha256(b"right").hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "right").write_bytes(b"right")
    (tmp_path / "wrong").write_bytes(b"wrong")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def folders(tmp_path, offline=False):
    return Settings(tmp_path, tmp_path / "data", tmp_path / "cache", offline)


def test_a_download_is_kept_for_offline_use(server, tmp_path):
    file = DataFile("set/file", f"{server}/right", SHA256)
    with pytest.raises(Unavailable, match=r"(?s)offline.*GNNSWAP_DATA/set/file"):
        obtain(file, folders(tmp_path, offline=True))
    assert obtain(file, folders(tmp_path)).read_bytes() == b"right"
    assert obtain(file, folders(tmp_path, offline=True)) == tmp_path / "cache/set/file"


@pytest.mark.parametrize("name", ["wrong", "absent"])
def test_a_bad_download_leaves_nothing(server, tmp_path, name):
    with pytest.raises(Unavailable, match="Could not download"):
        obtain(DataFile("set/file", f"{server}/{name}", SHA256), folders(tmp_path))
    assert list((tmp_path / "cache/set").iterdir()) == []


def test_a_file_in_the_data_folder_is_checked_too(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_bytes(b"wrong")
    with pytest.raises(InputError, match="not the pinned file"):
        obtain(DataFile("file", sha256=SHA256), folders(tmp_path))


def test_a_pickle_that_names_code_is_not_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "data.pkl").write_bytes(pickle.dumps([Payload()]))
    with pytest.raises(InputError, match="mkdir"):
        read_pickle(tmp_path / "data.pkl")
    assert not (tmp_path / "ran").exists()
