"""The estimate that limits the default `--jobs`."""

from dataclasses import replace

from gnnswap.execute.memory import needed_mb
from support.made_up_results import SPEC


def test_the_estimate_grows_with_the_data_set_and_with_the_share_that_is_trained_on(tmp_path):
    path = tmp_path / "staged"
    path.write_bytes(bytes(10 << 20))
    few, half, same = (replace(SPEC, staged_data=path, recipe={"train_size": size}) for size in (2, 500, 0.5))
    assert SPEC.memory_mb == needed_mb(SPEC) < needed_mb(few) < needed_mb(half) == needed_mb(same)
