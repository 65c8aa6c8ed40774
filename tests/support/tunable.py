"""The toy plugin's model and data under the default loop, with a learning rate to tune."""

import json
import os
import signal
import time
from pathlib import Path

import gnnswap
from gnnswap import Option
from support import toy
from support.toy import build_predictor, register_datasets  # noqa: F401


@gnnswap.hookimpl
def describe():
    return gnnswap.PluginInfo(
        name="tunable",
        seam=gnnswap.Seam("support.toy.Conv", gnnswap.Slot),
        default_dataset="toy",
        options=(
            Option("epochs", 9, minimum=1),
            Option("batch_size", 10),
            gnnswap.TrainSize(default=40),
            Option("trace", "", "a folder that gets the ids of the graphs that each process last saw"),
            Option("switch", "", "while this file exists, the rate 0.03 hangs or is killed, as it says"),
        ),
    )


@gnnswap.hookimpl
def load_data(run, dataset):
    split = run.settle(gnnswap.random_split(len(dataset), run.recipe["train_size"], run.seed), dataset)
    if run.recipe["trace"]:
        seen = {"all": dataset.ids.tolist(), "train": dataset.ids[split.train].tolist(), **run.recipe}
        Path(run.recipe["trace"], str(os.getpid())).write_text(json.dumps(seen))
    if run.recipe["lr"] == 0.03 and (switch := Path(run.recipe["switch"])).is_file():
        time.sleep(300) if switch.read_text() == "hang" else os.kill(os.getpid(), signal.SIGKILL)
    scaling = gnnswap.Scaling.of(dataset.target(run.train_target)[split.train])
    return gnnswap.Prepared(split, scaling, {"width": dataset.node_width})


def rows(flip_test_labels=False, validation=False):
    """The toy graphs as a user's file with a split column."""
    graphs = toy.load()
    for index, (graph, y) in enumerate(zip(graphs, graphs.target("y").tolist(), strict=True)):
        part = "test" if index % 4 == 0 else "validation" if validation and index % 4 == 1 else "train"
        y = 1000 - y * y if flip_test_labels and part == "test" else y
        yield {"nodes": graph.labels, "edges": graph.edges.tolist(), "y": y, "split": part}
