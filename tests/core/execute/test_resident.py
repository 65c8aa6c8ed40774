import operator
import os

import pytest

from gnnswap.errors import GnnswapError
from gnnswap.execute.launcher import Launcher
from gnnswap.execute.resident import Resident
from support.commands import is_gone, wait_until


@pytest.fixture
def own(warm):
    with Launcher() as launcher:
        yield launcher


def test_the_object_stays_between_calls(own):
    resident = Resident(own, list)
    resident.start(list.extend, bytes(200_000))()
    assert resident.start(len)() == 200_000
    resident.close()


def test_closing_ends_the_worker(own):
    resident = Resident(own, os.getpid)
    pid = resident.start(int)()
    resident.close()
    assert wait_until(lambda: is_gone(pid), "the worker to end")


@pytest.mark.parametrize(
    ("call", "cause"), [((os.kill, 9), "killed"), ((operator.truediv, 0), "ZeroDivision")]
)
def test_a_worker_that_fails_is_reported_by_every_later_call(own, call, cause):
    resident = Resident(own, os.getpid)
    for each in (call, (int,)):
        with pytest.raises(GnnswapError, match=cause):
            resident.start(*each)()
    resident.close()
