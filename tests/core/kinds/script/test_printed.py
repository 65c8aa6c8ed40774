import math
from pathlib import Path

import pytest

from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.script.printed import parse_metrics


def read(pattern, output):
    return parse_metrics([f"mae={pattern}"])[0].read(output)


@pytest.mark.parametrize(
    ("pattern", "output", "value"),
    [
        (r"MAE: ([0-9.]+)", "MAE: 0.9\nMAE: 0.5\ndone", 0.5),
        (r"MAE: ([0-9.]+)", "MAE: 0.9\nMAE: 1.2e-05", 1.2e-5),
        (r"MAE: ([0-9.]+)", "MAE: 0.9\nMAE: -0.3", -0.3),
        (r"MAE: ([0-9.]+)", "MAE: 0.53.", 0.53),
        (r"MAE: ([0-9.]+)", "MAE: \x1b[1m0.25\x1b[0m", 0.25),
        (r"(?:Test|Final) \(MAE\) (?P<v>[()0-9.]+)%$", "Test (MAE) 7%\nFinal (MAE) 2e1%\n", 20),
        (r"MAE: (0\.\d+)", "MAE: 0.5\nMAE: 12", 0.5),
        (r"R2=(\S+)", "R2=-0.5", -0.5),
    ],
)
def test_the_last_whole_number_counts(pattern, output, value):
    assert read(pattern, output) == value


def test_a_diverged_run_does_not_get_an_earlier_epochs_score():
    assert math.isnan(read(r"MAE: ([0-9.]+)", "MAE: 0.9\nMAE: nan"))


def test_a_part_of_a_number_or_none_is_no_score():
    assert read(r"R2.*?([\d.]+)", "x") is None
    with pytest.raises(GnnswapError, match="end of a number"):
        read(r"Test.*([0-9.]+)", "Test 0.125")


def test_directions_are_known_or_stated():
    names = ("test_mae", "ROC-AUC", "hits@20", "score:min", "loss:max")
    metrics = parse_metrics([f"{name}=(.)" for name in names])
    assert [metric.higher_is_better for metric in metrics] == [False, True, True, False, True]


@pytest.mark.parametrize(
    "text", ["test=(.)", "neg_mae=(.)", "acc_loss=(.)", "mae=.", "mae=(.)(.)", "mae=(", "score"]
)
def test_what_would_need_a_guess_is_refused(text):
    with pytest.raises(InputError):
        parse_metrics([text])


def test_scores_in_the_part_of_a_log_that_the_cap_leaves_out_are_still_read(swap):
    body = """
        fit(pyg.GCNConv(5, 4))
        for mae in (0.9, 0.25):
            print(f"Test MAE: {mae}, test RMSE: {2 * mae}")
            print(("." * 9999 + "\\n") * 150)
    """
    (first,) = swap(body, metric="mae=MAE: ([0-9.]+)")
    log = Path(first["path"], "log.txt").read_text()
    assert "MAE: 0.9" in log and "MAE: 0.25" not in log
    assert first["metrics"] == {"mae": 0.25}
    for metric, scores in (("rmse=RMSE: ([0-9.]+)", {"rmse": 0.5}), ("test_mae", {"test_mae": 0.25})):
        (again,) = swap(body, metric=metric)
        assert (again["metrics"], again["cost"]) == (scores, first["cost"])
