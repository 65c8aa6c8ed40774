import dataclasses

import numpy as np
import pytest

from gnnswap import Unavailable
from gnnswap_flowerformer.authors_files import DATASETS
from support.flowerformer_graphs import dags, genotypes

needs_upstream = pytest.mark.checkout("flowerformer")


@pytest.fixture(scope="module")
def found(launcher, tmp_path_factory):
    return launcher.call("support.flowerformer_probes:authors_files", tmp_path_factory.mktemp("data"))


@needs_upstream
@pytest.mark.parametrize(
    ("case", "written"), [("nb101", dags()), ("nbasr", dags(labels=9)), ("nb301", genotypes())]
)
def test_a_file_that_the_upstream_reads_gives_the_graphs_written(found, case, written):
    loaded, loops, departures = found[case]
    for column in ("codes", "edges", "node_ptr", "edge_ptr"):
        assert np.array_equal(getattr(loaded, column), getattr(written, column))
    (labels,) = loaded.targets.values()
    assert np.array_equal(labels, written.target("y"))
    assert (loops, departures) == (False, ())


@needs_upstream
def test_self_loops_in_the_files_closure_are_kept(found):
    assert found["loops"][1:] == (True, ())


@needs_upstream
def test_masks_unlike_ours_are_listed_as_a_departure(found):
    assert "differ from the file's" in found["masks"][2][0]


@needs_upstream
@pytest.mark.parametrize("case", ["not one-hot", "no pairs"])
def test_another_format_is_refused(found, case):
    assert found[case].startswith("InputError")
    assert "is not FlowerFormer's file: entry 0" in found[case]


def test_a_missing_file_says_what_to_put_where(settings, tmp_path):
    with pytest.raises(Unavailable, match=r"drive\.google\.com.*\$GNNSWAP_DATA/flowerformer/nb101\.pt"):
        DATASETS[0].load(["accuracy"], dataclasses.replace(settings, data=tmp_path, cache=tmp_path))
