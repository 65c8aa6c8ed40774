"""Graph2Feat on Chameleon: the distilled student against its teacher and against the undistilled one.

python benchmarks/graph2feat.py [SEEDS]
"""

import sys
import tempfile

import gnnswap

MOST_AUC_LOST = 0.02


def main(seeds: str = "0-2") -> int:
    with tempfile.TemporaryDirectory() as folder:
        runs = gnnswap.run_study({"plugins": ["linkpred"], "layers": ["upstream"], "seeds": seeds}, folder)
    scores = runs.set_index("seed")[[m + s for s in ("auc", "ap") for m in ("", "student_", "undistilled_")]]
    print(scores.round(3).to_string())
    met = (scores.auc - scores.student_auc < MOST_AUC_LOST) & (scores.student_auc > scores.undistilled_auc)
    return int(not met.all())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
