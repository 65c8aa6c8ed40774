import dataclasses
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def caches(tmp_path_factory, launcher, settings):
    """Settings that find three generated caches, and what the upstream and the plugin each read from them."""
    folder = tmp_path_factory.mktemp("data")
    read = launcher.call("support.autobuild_caches:write_and_read_back", folder, settings)
    return dataclasses.replace(settings, data=folder), read


@pytest.fixture(scope="package")
def autobuild(train, caches):
    """`autobuild(data set, ...)` trains once, and gives the record and its folder."""

    def run(dataset, *arguments):
        options = ("--plugin", "autobuild", "--layer", "upstream", "--data", caches[0].data)
        (record,) = train(*options, "--dataset", dataset, *arguments)
        return record, Path(record["path"])

    return run


@pytest.fixture(scope="package")
def short_run(autobuild):
    return autobuild("ofa-mbv3", "--epochs", 3, "--seeds", 7)
