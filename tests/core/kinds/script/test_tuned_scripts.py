"""`exec --search`: what is chosen, by what, and what is trained."""

import json
from pathlib import Path

import pytest

import gnnswap
from gnnswap.errors import InputError
from gnnswap.kinds.script.candidates import filled, plan_search
from gnnswap.kinds.script.command import ScriptCommand

# The validation score is best at 0.01, and the test score at 0.1. A run's own mark tells it from a repeat.
BODY = """
import os, signal, uuid
value = sys.argv[1]
tell(arguments=sys.argv[1:], mark=uuid.uuid4().hex)
assert value != "early"
fit(pyg.GCNConv(5, 1))
open("best.txt", "w").write(value)
if value == "0.01" and os.path.exists("bad-day"):
    exec(open("bad-day").read())
scores = {"0.001": (0.5, 0.7), "0.01": (0.3, 0.6), "0.1": (0.4, 0.1), "1": ("nan", 0.0), "2": (0.1, "nan")}
val, test = scores.get(value) or (float(open(value).read()), 0.9)
print(f"Val MAE: {val}, Test MAE: {test}")
assert value != "late"
"""
METRICS = ("test_mae", "val_mae")


@pytest.fixture
def tune(swap):
    def run(values, *layers, options=(), validation="val_mae", body=BODY, **more):
        searching = ["--metric", validation, "--tune-on", "val_mae", "--search", f"lr={values}", *options]
        return swap(body, *layers, **{"metric": "test_mae", **more}, options=searching, arguments=["{lr}"])

    return run


def marks():
    """By log, the mark of each candidate that is stored."""
    logs = Path("runs/.work/trials").glob("exec/*/*/*/log.txt")
    return {log: json.loads(log.read_text().partition("facts")[2].splitlines()[0])["mark"] for log in logs}


def planned(*pairs, count=None, on="val_mae", metrics=METRICS, arguments=None):
    arguments = arguments or [f"{{{pair.partition('=')[0]}}}" for pair in pairs]
    command = ScriptCommand(Path("train.py"), tuple(arguments))
    tuning = plan_search(command, count, pairs, on, metrics)
    return tuning, [filled(command, tuning, each.values).arguments for each in tuning.candidates]


def test_the_validation_score_chooses_and_the_winner_is_not_trained_again(tune, cli):
    records = tune("0.001,0.01,0.1", "upstream", "sage", options=["--jobs", "2"])
    for record in records:
        assert (record["tuning"]["chosen"], record["recipe"]["arguments"]) == ({"lr": 0.01}, "'{lr}'")
        assert [each["score"] for each in record["tuning"]["candidates"]] == [0.5, 0.3, 0.4]
        assert record["metrics"] == {"test_mae": 0.6, "val_mae": 0.3}
        assert record["validation_metrics"] == {"val_mae": 0.3}
        assert record["facts"]["mark"] in marks().values()
        assert Path(record["path"], "files/best.txt").read_text() == "0.01"
    assert len(marks()) == 6
    assert not Path("best.txt").exists()
    assert len(gnnswap.load_results("runs")) == 2
    rows = gnnswap.compare("runs")
    assert set(rows["task"]) == {"exec / train, tuned"}
    assert (list(rows["chosen"]), list(rows["mean"])) == (["lr=0.01"] * 2, [0.6] * 2)
    cli("pack")
    assert gnnswap.compare("runs").equals(rows)


def test_candidates_serve_other_searches_and_other_directions(tune):
    (first,) = tune("0.001,0.01", target=None)
    before = marks()
    assert "at the edge of its range: lr=0.01 for sage" in first["stderr"]
    assert "sage seed 0: already done" in tune("0.001,0.01", target=None)[0]["stderr"]
    (turned,) = tune("0.001,0.01", target=None, validation="val_mae:max")
    assert (turned["tuning"]["chosen"], marks()) == ({"lr": 0.001}, before)
    assert turned["path"] != first["path"]
    tune("0.001,0.01,0.1", target=None)
    assert len(marks()) == 3
    assert marks().items() > before.items()
    assert tune("0.001,0.01", target=None, options=["--force"])[0]["facts"] != first["facts"]


def test_a_candidate_that_fails_loses_until_its_crash_is_accepted(tune):
    Path("late").write_text("0.01")
    (record,) = tune("early,1,late,0.1", target=None)
    assert record["tuning"]["chosen"] == {"lr": 0.1}
    assert [bool(each["error"]) for each in record["tuning"]["candidates"]] == [True, True, True, False]
    (record,) = tune("early,1,late,0.1", target=None, options=["--accept-crash"])
    assert record["tuning"]["chosen"] == {"lr": "late"}


def test_a_missing_test_score_does_not_move_the_choice(tune):
    (record,) = tune("2,0.1", status=1)
    assert (record["status"], record["tuning"]["chosen"]) == ("failed", {"lr": 2})


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), signal.SIGKILL)", "raise MemoryError"])
def test_a_fault_of_the_machine_does_not_decide_and_the_search_resumes(tune, fault):
    Path("bad-day").write_text(fault)
    (record,) = tune("0.001,0.01", status=1)
    assert record["error"].startswith("Nothing was chosen")
    assert (record["tuning"]["chosen"], len(gnnswap.load_results("runs"))) == (None, 1)
    before = marks()
    Path("bad-day").unlink()
    (record,) = tune("0.001,0.01")
    assert record["tuning"]["chosen"] == {"lr": 0.01}
    assert len(marks().items() & before.items()) == 1


def test_a_file_that_only_a_loser_read_outdates_the_choice(tune):
    Path("other").write_text("0.9")
    assert tune("other,0.1")[0]["tuning"]["chosen"] == {"lr": 0.1}
    Path("other").write_text("0.05")
    assert tune("other,0.1")[0]["tuning"]["chosen"] == {"lr": "other"}


@pytest.mark.parametrize("wrong", [{"validation": "val_mae=Dev (.+)"}, {"metric": "test_rmse"}])
def test_a_metric_that_never_appears_stops_the_sweep_after_one_search(tune, wrong):
    first, second = tune("0.001,0.01", "sage", "gcn", status=1, **wrong)
    assert "never appeared" in first["error"]
    assert second["error"].startswith("Not run")
    before = marks()
    assert tune("0.001,0.01")[0]["status"] == "ok"
    assert (len(before), marks()) == (2, before)


def test_braces_in_an_untuned_command_stay(swap):
    (record,) = swap("tell(got=sys.argv[1:]); fit(pyg.GCNConv(5, 1))", arguments=["{lr}", "{{lr}}"])
    assert (record["facts"]["got"], record["tuning"]) == (["{lr}", "{{lr}}"], None)


def test_values_are_passed_as_typed_and_stay_inside_their_argument():
    arguments = ["--lr={LR}", '{"a": {my-tag}}', "${LR}", "{{LR}}"]
    tuning, calls = planned("LR=1e-3, 010", "my-tag=a b;{LR}", arguments=arguments)
    assert [each.values["LR"] for each in tuning.candidates] == [0.001, 10]
    assert calls == [(f"--lr={lr}", '{"a": a b;{LR}}', "${LR}", "{LR}") for lr in ("1e-3", "010")]
    assert planned("v=1.1,1.10")[1] == [("1.1",), ("1.10",)]
    assert planned("file=../a.yaml,../b.yaml")[1] == [("../a.yaml",), ("../b.yaml",)]


def test_lists_give_every_combination_and_ranges_are_covered():
    assert len(set(planned("a=1,2,3", "b=x,y")[1])) == 6
    assert planned("a=1,2", count=8)[0] == planned("a=1,2")[0]
    assert all(len(set(planned("a=1,2,3", "b=x,y,z", count=n)[1])) == n for n in range(1, 10))
    assert sorted(planned("lr=1e-4..1e-2", count=3)[1]) == [("0.0001",), ("0.001",), ("0.01",)]
    assert sorted(planned("width=16..64", count=3)[1]) == [("16",), ("32",), ("64",)]
    assert [each.at_edge for each in planned("p=0,0.2,0.5,auto")[0].candidates] == [(), (), ("p",), ()]


@pytest.mark.parametrize(
    ("pairs", "changes", "cause"),
    [
        (["lr=1,2"], {"on": None}, "name the second with --tune-on"),
        (["lr=1,2"], {"metrics": ()}, "name the second with --tune-on"),
        (["lr=1,2"], {"on": "val_mea"}, "Did you mean val_mae"),
        (["lr=1,2"], {"metrics": ("val_mae", "test_mae")}, "score that is reported"),
        (["lr=1,2"], {"metrics": ("mae=is (.+)", "val_mae=is (.+)")}, "score that is reported"),
        (["lr=1,2"], {"metrics": ("mae", "test_rmse"), "on": "test_rmse"}, "a test score by its name"),
        (["lr=1,2"], {"arguments": ["{lr}", "{wd}"]}, "no --search wd"),
        (["lr=1,2"], {"arguments": ["--lr"]}, "have no {lr}"),
        (["lr=1,2"], {"count": 0}, "--tune takes 1 to"),
        (["lr=1..2"], {}, "add --tune N"),
        (["lr=2..1"], {"count": 2}, "from low to high"),
        (["lr=a..b"], {"count": 2}, "two numbers"),
        (["lr=1,,2"], {}, "as A,B,C"),
        (["lr"], {}, "Write --search like"),
        (["lr=1", "lr=2"], {}, "searched twice"),
        ([f"{name}=1,2,3,4" for name in "abcde"], {}, "1,024 combinations"),
        ([], {"count": 4}, "say what to try"),
    ],
)
def test_bad_input_names_its_cause(pairs, changes, cause):
    with pytest.raises(InputError, match=cause):
        planned(*pairs, **changes)
