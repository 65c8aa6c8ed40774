from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from gnnswap.errors import InputError, Unavailable
from gnnswap.plugins.checkout import checkout_path, ensure_checkout
from gnnswap.plugins.info import Upstream
from gnnswap.settings import Settings
from support.commands import TOY
from support.repositories import commit, git


@pytest.fixture
def here(tmp_path):
    return Settings(tmp_path / "vendor", None, tmp_path / "cache", offline=True)


@pytest.fixture
def upstream(tmp_path):
    pinned = commit(tmp_path / "theirs", {"model.py": "old"})
    commit(tmp_path / "theirs", {"model.py": "new"})
    return Upstream((tmp_path / "theirs").as_uri(), pinned)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_the_pinned_commit_is_fetched_once_and_never_written_to(upstream, here, tmp_path):
    path = ensure_checkout(upstream, here)
    assert (path / "model.py").read_text() == "old"
    (tmp_path / "theirs").rename(tmp_path / "gone")
    before = snapshot(path)
    assert ensure_checkout(upstream, here) == path
    assert snapshot(path) == before


def test_only_the_folders_asked_for_are_fetched(here, tmp_path):
    for folder in ("code", "data"):
        (tmp_path / "theirs" / folder).mkdir(parents=True)
    pinned = commit(tmp_path / "theirs", {"setup.py": "top", "code/model.py": "code", "data/large": "data"})
    path = ensure_checkout(Upstream((tmp_path / "theirs").as_uri(), pinned, folders=("code",)), here)
    assert sorted(entry.name for entry in path.iterdir()) == [".git", "code", "setup.py"]
    assert git(path, "rev-list", "--objects", "--missing=print", "HEAD").count("?") == 1


def test_a_server_that_refuses_commit_ids_is_fetched_in_full(upstream, here, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'protocol.version=0'")
    assert (ensure_checkout(upstream, here) / "model.py").read_text() == "old"


def test_processes_fetching_at_once_share_one_checkout(upstream, here, capfd):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        paths = set(pool.map(ensure_checkout, [upstream] * 3, [here] * 3))
    assert paths == {checkout_path(upstream, here)}
    assert capfd.readouterr().err.count("Fetching") == 1


@pytest.mark.parametrize("name", ["model.py", "added.py"])
def test_a_modified_checkout_is_refused_and_kept(upstream, here, name):
    path = ensure_checkout(upstream, here)
    (path / name).write_text("mine")
    with pytest.raises(InputError, match=rf"(?s)modified \({name}\).*rm -rf"):
        ensure_checkout(upstream, here)
    assert (path / name).read_text() == "mine"


def test_a_checkout_at_another_commit_is_refused(upstream, here):
    commit(ensure_checkout(upstream, here), {"model.py": "mine"})
    with pytest.raises(InputError, match=f"not at the pinned {upstream.commit[:12]}"):
        ensure_checkout(upstream, here)


def test_a_folder_that_is_no_checkout_is_refused(upstream, here):
    checkout_path(upstream, here).mkdir(parents=True)
    with pytest.raises(InputError, match="not a usable checkout"):
        ensure_checkout(upstream, here)


def test_a_missing_commit_leaves_nothing(upstream, here):
    with pytest.raises(InputError, match="Cannot check out"):
        ensure_checkout(Upstream(upstream.url, "1" * 40), here)
    assert [path for path in here.vendor.iterdir() if path.is_dir()] == []


def test_offline_names_the_url_and_the_ways_out_and_a_mirror_serves(upstream, here, monkeypatch):
    remote = Upstream("https://127.0.0.1/owner/name", upstream.commit)
    with pytest.raises(Unavailable, match=rf"(?s){remote.url}.*not allowed.*insteadOf.*--plugin pyg"):
        ensure_checkout(remote, here)
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'url.{upstream.url}.insteadOf={remote.url}'")
    assert (ensure_checkout(remote, here) / "model.py").read_text() == "old"


def test_an_inherited_git_dir_does_not_redirect_it(upstream, here, tmp_path, monkeypatch):
    head = commit(tmp_path / "mine", {"a": "a"})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "mine/.git"))
    assert (ensure_checkout(upstream, here) / "model.py").exists()
    assert git(tmp_path / "mine", "rev-parse", "HEAD") == head


def test_a_pin_is_a_full_commit():
    with pytest.raises(InputError, match="40-digit"):
        Upstream("https://127.0.0.1/owner/name", "main")


PLUGIN = """
import gnnswap
from gnnswap import hookimpl

@hookimpl
def describe():
    seam = gnnswap.Seam("utils.Layer", gnnswap.Slot)
    return gnnswap.PluginInfo(name="theirs", upstream=gnnswap.Upstream({url!r}, {commit!r}), seam=seam)

@hookimpl
def set_up():
    gnnswap.stand_in("needs_a_compiler.ops")

@hookimpl
def load_data(run, dataset):
    return gnnswap.Prepared(gnnswap.random_split(len(dataset), 30, run.seed), None)

@hookimpl
def build_predictor():
    import utils
    return utils.Net()
"""
UTILS = """
import pathlib
from needs_a_compiler.ops import unused
from torch import nn
from torch_geometric.nn import SAGEConv as Layer, global_mean_pool

pathlib.Path(__file__).with_name("made_on_import").mkdir()
pathlib.Path("made_in_the_working_directory").mkdir()

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.head = Layer(3, 8), nn.Linear(8, 1)

    def forward(self, batch):
        return self.head(global_mean_pool(self.conv(batch.x, batch.edge_index), batch.batch))
"""


def test_a_run_patches_a_real_repository_and_leaves_it_clean(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinned = commit(tmp_path / "repo", {"utils.py": UTILS})
    (tmp_path / "theirs.py").write_text(PLUGIN.format(url=(tmp_path / "repo").as_uri(), commit=pinned))
    plugins = ("--plugin", "theirs.py", "--plugin", TOY, "--dataset", "toy", "--vendor", "vendor")
    record = train(*plugins, "--layer", "gin", "--epochs", 1)[0]
    assert (record["plugin"], record["swap"]["replaced"]) == ("theirs", 1)
    assert record["provenance"]["upstream_commit"] == pinned
    assert git(next((tmp_path / "vendor").glob("repo-*")), "status", "--porcelain", "--ignored") == ""
    assert not (tmp_path / "made_in_the_working_directory").exists()


def test_a_missing_git_is_named(upstream, here, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match="Install git"):
        ensure_checkout(upstream, here)
