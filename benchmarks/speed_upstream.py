"""One run of an upstream's own entry point, as `gnnswap verify` starts it, with torch's default threads.

Its last line of output is the seconds spent in Qua2SeDiMo's trainer, if that ran.
"""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import torch

from gnnswap import Parity, Settings
from gnnswap.model.host import open_host
from gnnswap.plan.staging import read_staged
from gnnswap.pointers import resolve


def time_the_trainer(times: list[float]) -> None:
    from onnx_ir import trainer

    train = trainer.train_regressor

    def timed(*arguments: object, **keywords: object) -> None:
        start = time.perf_counter()
        train(*arguments, **keywords)
        times.append(time.perf_counter() - start)

    trainer.train_regressor = timed


def main(path: str) -> None:
    spec, threads, times = pickle.loads(Path(path).read_bytes()), torch.get_num_threads(), []
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        host = open_host(spec, "cpu", Settings.from_environment())
        torch.set_num_threads(threads)
        if spec.plugin == "qua2sedimo":
            time_the_trainer(times)
        parity = next(reference for reference in host.plugin.info.references if isinstance(reference, Parity))
        resolve(parity.entry_point)(host.run, read_staged(spec.staged_data).dataset)
    print(sum(times))


if __name__ == "__main__":
    main(sys.argv[1])
