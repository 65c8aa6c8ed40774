"""Batched subgraph scores against AutoBuild's own `label_units.py`, on one stored model, in CPU time.

python benchmarks/subgraph_scoring.py RUN [EVERY]

RUN is an `autobuild` run on OFA MobileNetV3 networks. The script's loop takes minutes, so it is timed on
every EVERY-th subgraph (default 12); the batched scorer does them all, and builds its own inputs too.
"""

import pickle
import runpy
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

from gnnswap import Settings
from gnnswap.kinds.catalog import reopen


def main(folder: Path, every: int) -> None:
    _, predictor = reopen(folder, "cpu", Settings.from_environment())
    run, model = predictor.host.run, predictor.model
    assert run.source
    import tqdm
    from ge_utils import misc_utils
    from ge_utils import model as factory
    from iterators import mbv3

    from gnnswap_autobuild.spaces import SPACES
    from gnnswap_autobuild.unit_scores import score_variants, shapes

    space = SPACES["ofa-mbv3"]
    subgraphs = mbv3.gen_sgs()[::every]
    config = {"format": "custom", "families": space.name, "norm": run.recipe["norm"]}
    Path("config.pkl").write_bytes(pickle.dumps(config))
    # Only the script's scoring loop is left to be timed: its model, inputs and output are supplied.
    with (
        mock.patch.object(factory, "make_predictor", lambda **_: model),
        mock.patch.object(mbv3, "gen_sgs", lambda: subgraphs),
        mock.patch.object(misc_utils, "save_units"),
        mock.patch.object(tqdm, "tqdm", iter),
        mock.patch.object(sys, "argv", ["label_units.py", "-chkpt", "predictor.pt"]),
    ):
        start = time.process_time()
        runpy.run_path(str(run.source / "label_units.py"), run_name="__main__")
        loop = (time.process_time() - start) / len(subgraphs)

    start = time.process_time()
    scores = np.concatenate([score_variants(run, model, shape, 1.0, False) for shape in shapes(space)])
    batched = (time.process_time() - start) / len(scores)
    gap = np.abs(scores[::every] - [subgraph["score"] for subgraph in subgraphs]).max()
    print(f"label_units.py  {1e6 * loop:8.1f} us a subgraph, over {len(subgraphs):,}")
    print(f"batched         {1e6 * batched:8.1f} us a subgraph, over {len(scores):,}")
    print(f"{loop / batched:.0f}x faster; largest difference {gap:.1g}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 12)
