"""How far training is from its arithmetic: the time that its matrix products alone would take on this core.

python benchmarks/arithmetic.py [PLUGIN]
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from gnnswap import Settings
from gnnswap.model.default_fit import default_fit
from gnnswap.model.host import open_host
from gnnswap.model.training import build_swapped
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.staging import read_staged
from gnnswap.plugins import hookspecs

WORK = {
    "pinat": ("nb201", 5),
    "autobuild": ("ofa-mbv3-dynast", 2),
    "flowerformer": ("nb201", 2),
    "qua2sedimo": ("pixart-proxy", 1),
    "pyg": ("nb201", 5),
}
SIDE = 512


def main(plugin: str) -> None:
    name, epochs = WORK[plugin]
    settings, request = (
        Settings.from_environment(),
        Request((plugin,), ("upstream",), (name,), overrides={"epochs": epochs}),
    )
    with tempfile.TemporaryDirectory() as tempfile.tempdir, contextlib.redirect_stdout(io.StringIO()):
        (spec,) = make_plan(PlanContext(settings, Path(tempfile.tempdir), "cpu"), [request]).specs
        dataset, host = read_staged(spec.staged_data).dataset, open_host(spec, "cpu", settings)
        data = host.load_data(dataset)
        model = build_swapped(host, dataset, data)[0]

        def fit() -> None:
            if host.plugin.has("fit"):
                host.plugin.call(hookspecs.fit, host.run, dataset, data, model)
            else:
                default_fit(host, dataset, data, model)

        with host.sped_up(model):
            with FlopCounterMode(display=False) as counter:
                fit()
            start = time.perf_counter()
            fit()
            seconds = time.perf_counter() - start
    square = torch.randn(SIDE, SIDE)
    rate = 2 * SIDE**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=20))
    limit = counter.get_total_flops() / rate
    print(
        f"{plugin}: {seconds / epochs:.3f} s an epoch, "
        f"{seconds / limit:.0f}x its products at {rate / 1e9:.0f} GFLOP/s"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        main(sys.argv[1])
    else:
        for each in WORK:  # upstreams cannot share a process
            subprocess.run([sys.executable, __file__, each], check=True)
