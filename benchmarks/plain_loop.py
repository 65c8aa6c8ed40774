"""The model, split and batch size of a `pyg` run, trained and scored as a PyG tutorial would.

    python benchmarks/plain_loop.py DATASET LAYER EPOCHS

Its last line of output is the seconds spent in training.
"""

import sys
import tempfile
import time
from pathlib import Path

import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from gnnswap import Dataset, Settings, to_batch
from gnnswap.model.default_fit import training_goal
from gnnswap.model.host import open_host
from gnnswap.model.training import build_swapped
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.staging import read_staged


def data_list(graphs: Dataset, labels: torch.Tensor) -> list[Data]:
    singles = (to_batch(graphs.subset([at])) for at in range(len(graphs)))
    return [
        Data(one.x, one.edge_index, one.edge_attr, y) for one, y in zip(singles, labels.split(1), strict=True)
    ]


def main(name: str, layer: str, epochs: int) -> None:
    settings = Settings.from_environment()
    context = PlanContext(settings, Path(tempfile.gettempdir()), "cpu")
    (spec,) = make_plan(context, [Request(("pyg",), (layer,), (name,))]).specs
    dataset, host = read_staged(spec.staged_data).dataset, open_host(spec, "cpu", settings)
    data = host.load_data(dataset)
    model, training = build_swapped(host, dataset, data)[0], dataset.subset(data.split.train)
    graphs = data_list(training, training_goal(host.run, training, data.scaling))
    loader = DataLoader(graphs, data.loop.batch_size, shuffle=True)
    optimiser = torch.optim.AdamW(model.parameters(), spec.recipe["lr"])
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * len(loader))
    start = time.perf_counter()
    for _ in range(epochs):
        for batch in loader:
            optimiser.zero_grad()
            torch.nn.functional.smooth_l1_loss(
                model(batch).view(-1), batch.y, beta=data.loop.huber
            ).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), data.loop.clip)
            optimiser.step()
            schedule.step()
    seconds = time.perf_counter() - start
    scored = data_list(dataset.subset(data.split.test), torch.zeros(len(data.split.test)))
    with torch.no_grad():
        for batch in DataLoader(scored, data.loop.batch_size):
            model.eval()(batch)
    print(seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
