import dataclasses

import pytest


@pytest.fixture(scope="session")
def generated(launcher, settings, tmp_path_factory):
    """Settings whose data folder has a small cache of each denoiser."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("data", "cache")}
    own = dataclasses.replace(settings, **folders)
    launcher.call("support.qua_caches:write_caches", own)
    return own


@pytest.fixture(scope="session")
def qua(train, generated):
    def run(dataset, *arguments, status=0):
        common = ("--plugin", "qua2sedimo", "--data", generated.data, "--device", "cpu", "--jobs", 1)
        return train(*common, "--dataset", dataset, *arguments, status=status)

    return run


@pytest.fixture(scope="session")
def short_run(qua):
    recipe = ("--train-size", 8, "--epochs", 2, "--set", "batch_size=4", "--set", "fold=1")
    return qua("pixart-alpha", "--layer", "upstream", *recipe)[0]
