"""`--fast` against the default on AutoBuild: does the mean over seeds agree, and what does it save?

python benchmarks/fast.py
"""

import sys
import tempfile

from scipy import stats

import gnnswap

STUDY = {
    "plugins": "autobuild",
    "layers": "upstream",
    "set": {"epochs": 10, "lr": 1e-3},
    # A task for each seed and mode, so that the two modes run side by side.
    "task": [{"seeds": seed, "fast": fast} for seed in range(5) for fast in (False, True)],
}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        runs = gnnswap.run_study(STUDY, folder)
    default, fast = (runs[runs["recipe.fast"] == mode] for mode in (False, True))
    low, high = stats.ttest_1samp(default.kendall_tau, 0).confidence_interval()
    print(
        f"default tau {default.kendall_tau.mean():.4f} ({low:.4f} to {high:.4f}), "
        f"fast {fast.kendall_tau.mean():.4f}; training "
        f"{default.train_seconds.sum() / fast.train_seconds.sum():.2f}x as fast"
    )
    return int(not low <= fast.kendall_tau.mean() <= high)


if __name__ == "__main__":
    sys.exit(main())
