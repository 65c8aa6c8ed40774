"""What `gnnswap verify` checks."""

from gnnswap import Measurement, Parity

_MODULE = "gnnswap_autobuild.checks"

REFERENCES = (
    Parity(
        name="train_predictor.py",
        source="the unedited script, at its default seed",
        # The default data set is split by log, which the script cannot do.
        dataset="ofa-mbv3-latency",
        target="2080ti_32",
        recipe={"epochs": 3},
        seeds=(12345,),
        entry_point=f"{_MODULE}:train_predictor",
    ),
    Measurement(
        name="shipped MBv3 checkpoint: Spearman",
        source="its score on DyNAS-T's accuracies, as measured for this project; no paper gives it",
        measure=f"{_MODULE}:checkpoint_spearman",
        expected=0.994,
        tolerance=0.001,
    ),
    Measurement(
        name="shipped MBv3 checkpoint: BatchNorm",
        source="the BatchNorm means stored in the checkpoint; the distance is in standard deviations",
        measure=f"{_MODULE}:batch_norm_distance",
        expected=0.0,
        # Sampling leaves up to 0.021 on the eight shipped checkpoints; reversed edges give 0.047 or more.
        tolerance=0.03,
    ),
)
