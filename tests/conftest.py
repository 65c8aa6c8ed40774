"""Fixtures for the whole suite. No test touches the network or the user's own folders."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from gnnswap.cli.main import main
from gnnswap.data.files import obtain
from gnnswap.errors import Unavailable
from gnnswap.execute import launcher as launcher_module
from gnnswap.plugins.checkout import checkout_path
from gnnswap.plugins.registry import Registry
from gnnswap.settings import Settings
from support.commands import call_by_name

ROOT = Path(__file__).parents[1]


def pytest_configure(config):
    os.environ["GNNSWAP_OFFLINE"] = "1"
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["GNNSWAP_VENDOR"] = str(Path(os.environ.get("GNNSWAP_VENDOR") or ROOT / "vendor").resolve())
    if os.environ.get("GNNSWAP_DATA"):
        os.environ["GNNSWAP_DATA"] = str(Path(os.environ["GNNSWAP_DATA"]).resolve())
    config.addinivalue_line("markers", "checkout(plugin): needs that plugin's upstream in vendor/")
    config.addinivalue_line("markers", "data(name, target=None): needs that data set's files")


def pytest_runtest_setup(item):
    settings = Settings.from_environment()
    for marker in item.iter_markers("checkout"):
        if not checkout_path(Registry().host(marker.args[0]).info.upstream, settings).exists():
            pytest.skip(f"no checkout: run `gnnswap fetch --plugin {marker.args[0]}`")
    for marker in item.iter_markers("data"):
        info = Registry().dataset(marker.args[0])
        target = info.target(marker.args[1]) if marker.args[1:] else info.targets[0]
        try:
            for file in (*info.files, *target.files):
                obtain(file, settings)
        except Unavailable:
            pytest.skip(f"no data: run `gnnswap fetch --dataset {info.name}`")


@pytest.fixture(scope="session")
def settings():
    return Settings.from_environment()


class _LauncherByName(launcher_module.Launcher):
    """Probes import upstreams, which must stay out of pytest's process, so tests name them as text."""

    def call(self, name, *arguments):
        return super().call(call_by_name, name, *arguments)


@pytest.fixture(scope="session")
def launcher():
    """`launcher.call("module:function", ...)` runs it in a new process, which can import from tests/."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
        shared = _LauncherByName()
    with shared:
        yield shared


@pytest.fixture(scope="session")
def warm(launcher):
    """Makes every `Launcher` in this process fork from one server, which saves importing torch each time."""

    class Borrowed:
        ended = False
        submit = launcher._server.submit

        def __init__(self, folder, environment):
            pass

        def stop(self):
            pass

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launcher_module, "_Server", Borrowed)
        yield


@pytest.fixture(scope="session")
def cli(warm):
    """`cli("run", "--layer", "gcn", status=0)` gives click's result, with `stdout` and `stderr`."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def train(cli, tmp_path_factory):
    """`train("--layer", "gcn", ...)` gives the records. With no `--out` it runs into a new folder."""

    def run(*arguments, status=0):
        result = cli("run", "--json", "--out", tmp_path_factory.mktemp("runs"), *arguments, status=status)
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run
