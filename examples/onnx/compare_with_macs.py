"""Score `gnnswap predict`'s output on the unseen networks, beside what their MACs alone predict."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

import gnnswap

GIGA_MACS = 11
"""Its position among the features of an ONNX model's nodes."""


def macs_and_latencies(table: Path) -> pd.DataFrame:
    networks = gnnswap.load_dataset(table)
    macs = [graph.features[:, GIGA_MACS].sum() for graph in networks]
    return pd.DataFrame({"macs": macs, "latency": networks.target("latency_ms")}, networks.ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as given to time_networks.py")
    parser.add_argument("scores", type=Path, help="what `gnnswap predict` printed")
    arguments = parser.parse_args()
    timed, unseen = (macs_and_latencies(arguments.folder / f"{part}.csv") for part in ("timed", "unseen"))
    power_law = np.polyfit(np.log(timed.macs), np.log(timed.latency), 1)
    predictions = {
        "MACs": np.exp(np.polyval(power_law, np.log(unseen.macs))),
        "gnnswap": pd.read_csv(arguments.scores, index_col="id").prediction[unseen.index].to_numpy(),
    }
    for name, predicted in predictions.items():
        errors = np.abs(predicted / unseen.latency.to_numpy() - 1)
        tau = kendalltau(predicted, unseen.latency).statistic
        print(f"{name}: MAPE {errors.mean():.1%}, within 10% {(errors <= 0.1).mean():.0%}, tau {tau:.3f}")


if __name__ == "__main__":
    main()
