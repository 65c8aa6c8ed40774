from pathlib import Path

import pytest

from gnnswap.results.record import read_record
from support.predictions import PIPELINES, TINY


@pytest.fixture(scope="session")
def runs(train):
    """Three runs of one layer on one split."""
    shared = ("--lower-is-better", "--set", "split_seed=0", "--train-size", 90, "--seeds", "0-2")
    records = train("--dataset", PIPELINES, "--layer", "gcn", *shared, *TINY)
    return [read_record(Path(record["path"])) for record in records]
