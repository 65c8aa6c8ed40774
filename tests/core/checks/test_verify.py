import json

import pytest
from scipy import stats

from gnnswap.checks.check import largest_gap, seed_tolerance
from support.commands import TOY

REFERENCES = """
def own_script(run, dataset):
    torch.manual_seed(run.seed)
    model, split = Model(3), gnnswap.random_split(60, 30, run.seed)
    fit(run, dataset, gnnswap.Prepared(split, gnnswap.Scaling.of(dataset.target("y")[split.train])), model)
    return dict(zip(dataset.ids, model.eval()(gnnswap.to_batch(dataset))[:, 0].tolist()))

def absent(targets, settings):
    gnnswap.obtain(gnnswap.DataFile("nowhere/file.pkl", origin="its authors"), settings)

REFERENCES = (
    gnnswap.Parity(name="same", source="its script", entry_point=own_script),
    gnnswap.Parity(name="other", source="", entry_point=lambda run, dataset: dict.fromkeys(dataset.ids, 0.0)),
    gnnswap.Parity(name="crashes", source="", entry_point=lambda run, dataset: 1 / 0),
    gnnswap.Parity(name="no-data", source="", dataset="absent", entry_point=own_script),
    gnnswap.Measurement(name="size", source="", measure=lambda run, d: len(d), expected=60, tolerance=0),
    gnnswap.Published(name="met", source="", seeds=(0, 1, 2), metric="seed", expected=3.0),
    gnnswap.Published(name="missed", source="", seeds=(0, 1, 2), metric="seed", expected=3.0, seed_sd=1.0),
)

@gnnswap.hookimpl
def compute_metrics(run):
    return {"seed": run.seed}
"""


@pytest.fixture
def verify(cli, tmp_path):
    source = TOY.read_text().replace('name="toy",', 'name="toy", references=REFERENCES,')
    source = source.replace(
        "load, targets)]", 'load, targets), gnnswap.DatasetInfo("absent", "", absent, targets)]'
    )
    (tmp_path / "theirs.py").write_text(source + REFERENCES)

    def run(*arguments, status):
        stdout = cli("verify", "--plugin", tmp_path / "theirs.py", *arguments, status=status).stdout
        return (
            {row["name"]: row for row in map(json.loads, stdout.splitlines())}
            if "--json" in arguments
            else stdout
        )

    return run


def test_a_third_partys_parity_checks(verify):
    rows = verify("--json", status=1)
    verdicts = {name: row["verdict"] for name, row in rows.items()}
    assert verdicts == {"same": "passed", "other": "FAILED", "crashes": "FAILED", "no-data": "not run"}
    assert "nowhere/file.pkl" in rows["no-data"]["detail"]


def test_published_figures(verify):
    rows = verify("--published", "--json", status=1)
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "size": "passed",
        "met": "passed",
        "missed": "FAILED",
    }
    assert rows["met"]["measured"] == 1


def test_success_needs_a_check_that_ran(verify):
    assert "its script" in verify("--check", "same", "--check", "no-data", status=0)
    assert "not run" in verify("--check", "no-data", status=1)


def test_the_tolerance_is_the_interval_of_the_mean():
    values = [0.56, 0.58, 0.53]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert seed_tolerance(values, None) == pytest.approx((high - low) / 2 + 0.0005)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"a": 1, "b": 2}, {"a": 1}),
        ({"a": 1, "b": 1}, {"a": 1, "b": 1}),
        ({"a": 1, "b": 2}, {"a": 1, "b": float("nan")}),
    ],
)
def test_missing_constant_or_undefined_outputs_never_agree(ours, theirs):
    with pytest.raises(ValueError, match="output"):
        largest_gap(ours, theirs, 1e-4)
