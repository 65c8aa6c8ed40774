"""A task whose runs were stored by releases with different metrics."""

import pytest

from gnnswap.errors import InputError
from support.made_up_results import BASE, report_of, runs


def with_regret(records, value):
    for made in records:
        made["metrics"]["regret_at_10"] = value + made["seed"] / 100
        made["higher_is_better"]["regret_at_10"] = False
    return records


def test_a_run_that_predates_a_metric_is_neither_a_lost_seed_nor_ranked_last():
    records = []
    for dataset in ("cells", "others"):
        upstream, gen, gat = (runs(name, BASE, dataset=dataset) for name in ("upstream", "gen", "gat"))
        records += [*upstream[:2], *with_regret(upstream[2:], 2), *with_regret(gen, 1), *gat]
    report = report_of(records, metric="regret_at_10")
    found = report.tasks[0]
    assert [(row.name, row.tried, row.lost) for row in found.rows.values()] == [
        ("gen", 5, 0),
        ("upstream", 3, 0),
    ]
    assert list(report.across[0].overall.standings) == ["gen", "upstream"]
    assert "7 runs of gat and upstream, stored before gnnswap measured regret_at_10" in report.skipped[0]
    assert len(report_of(records).tasks[0].rows) == 3


def test_a_metric_that_all_the_runs_predate_is_not_called_unknown():
    with pytest.raises(InputError, match=r"stored before gnnswap measured within_10pct.*--force"):
        report_of(runs("gen", BASE), metric="within_10pct")
