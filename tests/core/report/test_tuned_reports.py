"""Reports of tuned tasks, from made-up records."""

import gzip
import json

import click
import pytest
from scipy import stats

import gnnswap
from gnnswap.analysis.protocol import describe_recipe, describe_split
from gnnswap.cli.outcomes import print_records
from gnnswap.report.advice import advise, advise_across
from gnnswap.report.document import legend
from gnnswap.report.export import flat_rows
from gnnswap.results.reading import read_results
from gnnswap.results.record import parse_record
from support.made_up_results import BASE, FAILED, record, report_of, runs, shifted, store, task_of

OWN = {"lr": 0.003, "width": 64, "edges": "host"}
RANGES = {"lr": "1e-3..1e-2", "width": "64..128", "edges": "host,both"}
EDGES = {"lr": (0.001, 0.01), "width": (64, 128)}


def tuning(score=0.5, **chosen):
    candidates = [
        {"values": values, "at_edge": [name for name in EDGES if values[name] in EDGES[name]], "score": score}
        for values in (OWN, OWN | chosen)
    ]
    search = {"method": "tune", "count": 8, "metric": "kendall_tau", "ranges": dict(RANGES), "given": {}}
    return search | {"candidates": candidates, "chosen": OWN | chosen, "seconds": 3.0}


def tuned(layer, scores=BASE, choices=({},) * 5, **changes):
    made = runs(layer, scores, changed_from=None, **changes)
    return [
        each | {"tuning": tuning(**choice), "changed_from": {}}
        for each, choice in zip(made, choices, strict=False)
    ]


def searched(records, **changes):
    return [each | {"tuning": each["tuning"] | changes} for each in records]


def row_of(records, layer="gen", **options):
    rows = flat_rows(report_of(records, **options))
    (row,) = (row for row in rows if row["tuning"] and row["layer"] == layer)
    return row


def marks(records):
    return {(caveat.kind, caveat.layers) for caveat in task_of(records).caveats}


def rates(*values):
    return [{"lr": value} for value in values]


def scripts(layer, **changes):
    made = tuned(layer, kind="exec", plugin="exec", target="", train_target="", **changes)
    return searched(made, metric="mae", reading="min")


@pytest.mark.parametrize(
    ("choices", "text"),
    [
        ([{}] * 3, "the host's own"),
        (rates(0.01, 0.01), "lr=0.01"),
        (rates(0.002, 0.01, 0.01, 0.003), "lr=0.01 (2/4) or 0.002 (1/4)"),
        (rates(0.01, 0.002, 0.005), "lr=0.002 to 0.01"),
        ([{"edges": "both", "lr": 0.01}, {"lr": 0.01}], "lr=0.01, edges=both (1/2)"),
    ],
)
def test_the_values_are_summarised_without_the_hosts_own(choices, text):
    assert row_of(tuned("gen", choices=choices))["chosen"] == text


@pytest.mark.parametrize("metric", ["kendall_tau", "mae"])
def test_the_gain_is_paired_over_shared_seeds_and_positive_where_tuning_helps(metric):
    better = shifted(0.1)
    row = row_of(tuned("gen", better) + runs("gen", [*BASE[:3], FAILED]), metric=metric)
    interval = stats.ttest_rel(better[:3], BASE[:3]).confidence_interval()
    assert (row["gain_low"], row["gain_high"]) == pytest.approx(tuple(interval))
    assert (row["gain_pairs"], row["seeds"]) == (3, 5)
    assert abs(row["tuned_mean"] - row["drop_in_mean"]) == pytest.approx(row["gain"])


def test_only_the_task_that_differs_in_nothing_else_is_the_drop_in():
    for other in ({"recipe": {"epochs": 9}}, {"recipe": {"split_seed": 0}}, {"dataset": "other"}):
        assert row_of(tuned("gen") + runs("gen", BASE, **other))["drop_in_mean"] is None
    row = row_of([*tuned("gen"), record("gen", 9, 0.5)])
    assert (row["drop_in_mean"], row["gain_pairs"], row["gain"]) == (0.5, 0, None)


@pytest.mark.parametrize(
    ("choices", "warns"),
    [
        (rates(0.01), True),
        (rates(0.01, 0.01, 0.01, 0.005, 0.003), True),
        (rates(0.01, 0.005, 0.005, 0.005, 0.003), False),
        (rates(0.01, 0.01, 0.001, 0.001), False),
        ([{"width": 64}] * 5, False),
    ],
)
def test_the_edge_is_named_when_most_runs_went_to_the_same_one(choices, warns):
    assert (("at_edge", ("gen",)) in marks(tuned("gen", choices=choices) + tuned("sage"))) == warns


def test_a_search_with_no_score_is_named():
    assert marks(tuned("gen", choices=[{}, {"score": None}]) + tuned("sage", BASE[:2])) == {
        ("no_candidate", ("gen",))
    }


def test_caveats_follow_the_edges_that_were_chosen():
    both, chains = {"choices": [{"edges": "both"}] * 5}, {"data": {"chains": True}}
    gat = tuned("gat", swap={"symmetrised": True, "attention": True}, **both, **chains)
    found = task_of(gat + tuned("sage", **chains))
    assert [(each.kind, each.layers) for each in found.caveats] == [
        ("symmetrised", ("gat",)),
        ("chains", ("sage",)),
    ]
    assert found.caveats[0].text.startswith("Tuning chose edges=both")
    assert marks(gat) == {("symmetrised", ())}


def test_times_are_medians_where_runs_chose_different_models():
    def latency(*widths):
        records = tuned("gen", choices=[{"width": width} for width in widths])
        for made, milliseconds in zip(records, (0.1, 0.4, 0.5), strict=True):
            made["cost"]["latency_ms_per_graph"] = milliseconds
        return row_of(records)["latency_ms_per_graph"]

    assert (latency(64, 128, 128), latency(128, 128, 128)) == (0.4, 0.1)


def test_names_say_only_what_sets_a_search_apart():
    def names(*others):
        records = (
            runs("gen", BASE)
            + tuned("gen")
            + [e for other in others for e in searched(tuned("gen"), **other)]
        )
        return {found.task.name.removeprefix("host / cells / y") for found in report_of(records).tasks}

    assert names({"method": "select"}) == {"", ", tuned", ", selected"}
    assert names({"count": 4}) == {"", ", tuned, candidates=4", ", tuned, candidates=8"}
    assert ", tuned, search.lr=0.1,1" in names({"ranges": RANGES | {"lr": "0.1,1"}})
    assert names({"ranges": RANGES | {"layer.heads": "1,4"}}) == {"", ", tuned"}
    assert max(map(len, names({"ranges": {"dropout": "0..0.5"}}))) == len(", tuned, search=123456")


def test_no_sentence_calls_a_tuned_task_drop_in_use():
    found = task_of(tuned("gen"))
    assert describe_recipe(found.task).startswith("Each layer was tuned at each seed, by kendall_tau")
    assert describe_recipe(found.task).endswith("Otherwise the recipe is the host's own.")
    assert "drop-in" not in legend([found])
    assert "In a task that is not tuned" in legend([found, task_of(runs("gen", BASE))])


def test_a_shared_split_limits_the_claims():
    shared = {"recipe": {"split_seed": 3}, "split": {"kind": "random", "test_set": "a"}}
    found = task_of(runs("gen", shifted(0.1), **shared) + runs("upstream", BASE, **shared))
    assert "All seeds share it (split_seed=3)" in describe_split(found.task)
    assert "one split" in advise(found)[-1]


def test_a_student_of_a_tuned_teacher_is_not_called_tuned(tmp_path):
    student = {"layer_options": {"student_results_version": 1}}
    records = tuned("student", choices=rates(0.01, 0.01), **student) + runs("student", BASE, **student)
    row = row_of(records + tuned("gen"), "student")
    assert (row["chosen"], row["gain"], row["tuning_seconds"], row["tuning"]) == (None, None, None, "tune")
    assert {"not_tuned", "at_edge"} & {*row["marks"].split()} == {"not_tuned"}
    assert gnnswap.load_results(store(tmp_path, records))["tuning"].isna().all()


def test_recipes_and_tunings_of_one_data_set_share_one_vote():
    records = runs("a", [0.1], dataset="other") + runs("b", [0.9], dataset="other")
    for make, recipe in ((runs, {}), (runs, {"epochs": 9}), (tuned, {})):
        records += make("a", [0.9], recipe=recipe) + make("b", [0.1], recipe=recipe)
    (across,) = report_of(records).across
    assert [(each.mean_rank, each.wins) for each in across.overall.standings.values()] == [(1.5, 1)] * 2
    assert "a and b share the best mean rank by kendall_tau: 1.50" in advise_across(across)[0]


def test_a_scripts_validation_score_is_never_the_default_and_is_marked_if_asked_for():
    records = searched(scripts("gen"), metric="kendall_tau")
    assert task_of(records).metric.name == "mae"
    assert "chosen_by_score" in row_of(records, metric="kendall_tau")["marks"]


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv", "json", "html"])
def test_every_format_has_the_values_and_the_gain_as_text(cli, tmp_path, form):
    choices = [{"lr": 0.005, "edges": "<b>|%"}] * 5
    folder = store(
        tmp_path / "runs", tuned("gen", [score + 0.125 for score in BASE], choices) + runs("gen", BASE)
    )
    options = ["--html", tmp_path / "page.html"] if form == "html" else ["--format", form, "--details"]
    text = cli("report", folder, *options).stdout
    text = (tmp_path / "page.html").read_text() if form == "html" else text
    escaped = {
        "markdown": r"\<b\>\|%",
        "latex": r"\textless{}b\textgreater{}\textbar{}\%",
        "html": "&lt;b&gt;|%",
    }
    assert f"lr=0.005, edges={escaped.get(form, '<b>|%')}" in text
    assert "0.125" in text


def test_the_terminals_one_table_has_the_gain_and_its_notes_the_values(cli, tmp_path):
    store(tmp_path, tuned("gen", shifted(0.125), rates(*[0.005] * 5)) + runs("gen", BASE))
    text = cli("report", tmp_path).stdout
    assert "tuning gain" in text and "+0.125 ±0.002" in text
    assert "Values chosen for gen: lr=0.005." in text


def test_a_frame_has_the_chosen_values_and_the_validation_scores(tmp_path):
    made = tuned("gen", choices=rates(0.01), validation_metrics=None)[0] | {
        "validation_metrics": {"mae": 0.2}
    }
    row = gnnswap.load_results(store(tmp_path, [made])).iloc[0]
    assert list(row[["tuning", "chosen.lr", "tuning_seconds", "validation.mae"]]) == ["tune", 0.01, 3.0, 0.2]


@pytest.mark.parametrize("make", [tuned, scripts])
def test_a_table_keeps_tuned_runs_whole_and_hides_their_paths(cli, tmp_path, make):
    path = "/home/secret/a.pt" if make is tuned else "secret/a.pt"
    records = make("gen", choices=[{"edges": path}] * 3) + make("sage", choices=rates(0.01, 0.01, 0.002))
    records = searched(records, ranges=RANGES | {"edges": f"host,{path}"}, given={"edges": f"host,{path}"})
    records[0]["tuning"]["candidates"][0]["error"] = f"Cannot read {path}"
    before = read_results(store(tmp_path / "all", records), [])
    cli("pack", tmp_path / "all")
    table = (tmp_path / "all/records.csv.gz").read_bytes()
    assert b"secret" not in gzip.decompress(table)

    mixed = store(tmp_path / "mixed", records[:1])
    (mixed / "records.csv.gz").write_bytes(table)
    assert sorted(each.key for each in read_results(mixed, [])) == sorted(each.key for each in before)
    (task,) = json.loads(cli("report", mixed, "--format", "json").stdout)["tasks"]
    assert [layer["seeds"] for layer in task["layers"]] == [3, 3]
    assert any(layer["chosen"].startswith("lr=0.01 (2/3) or 0.002 (1/3)") for layer in task["layers"])
    cli("pack", mixed)
    assert b"secret" not in gzip.decompress((mixed / "records.csv.gz").read_bytes())


def test_a_single_run_shows_its_choice_and_its_validation_scores(capsys):
    made = tuned("gen", choices=rates(0.01))[0] | {"validation_metrics": {"mae": 0.25}}
    with click.Context(click.Command("run")), pytest.raises(click.exceptions.Exit):
        print_records([parse_record(made, "A result")], as_json=False)
    text = capsys.readouterr().out
    assert "on validation graphs" in text
    assert "0.25000" in text
    assert "Values chosen: lr=0.01. Its candidates trained for 3.0 s in all." in text
    assert "at the edge of its range" in text


def test_scripts_that_chose_other_values_are_not_blamed_for_their_starts():
    def kinds(choice):
        first = scripts("gen", training={"pairing": "a"})
        return {
            kind
            for kind, _ in marks(first + scripts("sage", training={"pairing": "b"}, choices=[choice] * 5))
        }

    assert kinds({}) - {"at_edge"} == {"unequal_starts"}
    assert kinds({"width": 96}) - {"at_edge"} == {"unequal_choices"}
