"""What `gnnswap verify` holds the plugin to."""

from gnnswap import Parity, Published

_SCRIPT = "nasbench/train_nasbench.py, unedited"
_PAPER = "Table 1 of the paper"

REFERENCES = (
    Parity(name="nb201", source=_SCRIPT, recipe={"epochs": 5}, entry_point="gnnswap_pinat.parity:outputs"),
    Parity(
        name="nb101-sample",
        source=_SCRIPT,
        dataset="nb101-sample",
        recipe={"epochs": 5},
        entry_point="gnnswap_pinat.parity:outputs",
    ),
    Published(
        name="nb201-78",
        source=_PAPER,
        recipe={"train_size": 78},
        seeds=(0, 1, 2),
        metric="kendall_tau",
        expected=0.549,
        seed_sd=0.032,  # over six seeds of the unedited script
    ),
    Published(
        name="nb201-156",
        source=_PAPER,
        recipe={"train_size": 156},
        seeds=(0, 1, 2),
        metric="kendall_tau",
        expected=0.631,
    ),
    Published(
        name="nb101-100",
        source=_PAPER,
        dataset="nb101",
        recipe={"train_size": 100},
        seeds=(0, 1, 2),
        metric="kendall_tau",
        expected=0.679,
    ),
)
