"""What `gnnswap verify` checks. No figure of the predictor's own is published in a form that can be rerun."""

from gnnswap import Measurement, Parity

_SIZES = {"pixart": (568, 818), "hunyuan": (844, 1172), "sdxl": (1316, 1701)}

REFERENCES = (
    *(
        Parity(
            name=f"{loss} loss, fold {fold}",
            source=f"train_predictor_fold_{loss}.py",
            entry_point="gnnswap_qua2sedimo.parity:fold_script",
            dataset="pixart-proxy",
            recipe={"loss": loss, "fold": fold, "train_size": 24, "batch_size": 8, "epochs": 3},
        )
        for loss, fold in (("hybrid", 0), ("srcc", 2), ("ndcg", 3))
    ),
    *(
        Measurement(
            name=f"{family} graph, {part}",
            source="the study's data table (arXiv 2607.26404)",
            measure=f"gnnswap_qua2sedimo.parity:mean_{part}",
            dataset=f"{family}-proxy",
            expected=size,
            tolerance=0,
        )
        for family, sizes in _SIZES.items()
        for part, size in zip(("nodes", "edges"), sizes, strict=True)
    ),
)
