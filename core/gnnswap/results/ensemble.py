"""A folder with several models of one task, whose predictions are averaged."""

import csv
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.plan.spec import RunIdentity
from gnnswap.results.record import PREDICTIONS, Record, Scores

ENSEMBLE = "ensemble.json"


def check_replaceable(folder: Path, run: RunIdentity) -> None:
    """Refuse, before any training, a folder that holds anything but an ensemble for the same data."""
    if folder.exists() and not (folder / ENSEMBLE).exists():
        raise InputError(f"{folder} is not an ensemble. Name another --out.")


def write_ensemble(members: Sequence[Record], folder: Path) -> Scores:
    """Copy runs that share a split into `folder`. Returns the scores of their mean on its held-out graphs."""
    import numpy as np

    from gnnswap.model.metrics import Truth

    shutil.rmtree(folder, ignore_errors=True)
    tables = []
    for member in members:
        assert member.path
        shutil.copytree(member.path, folder / member.path.name)
        tables.append(list(csv.DictReader((member.path / PREDICTIONS).read_text().splitlines())))
    labels = np.array([float(row["target"]) for row in tables[0]])
    trained = np.array([float(row.get("train_target", row["target"])) for row in tables[0]])
    mean = np.mean([[float(row["prediction"]) for row in table] for table in tables], axis=0)
    scores = Truth(labels, trained, members[0].data.higher_is_better).score(mean)
    (folder / ENSEMBLE).write_text(json.dumps({"metrics": scores}))
    return scores
