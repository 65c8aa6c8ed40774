import json

import pytest

pytestmark = pytest.mark.checkout("autobuild")
SCORES = "support.autobuild_probes:scores_by_layer"


def compared(insights, rows):
    """The batched scores, the upstream's, and those from inside whole networks."""
    scores = [dict(zip(place.variants, place.scores, strict=True)) for place in insights.subgraphs]
    return zip(*((scores[unit][variant], *others) for unit, variant, *others in rows), strict=True)


@pytest.fixture(scope="module")
def by_layer(short_run, caches, launcher):
    cases = [("graphconv", "both"), *((layer, "host") for layer in ("graphconv", "gcn", "cheb", "mlp"))]
    return launcher.call(SCORES, short_run[1], caches[0], cases)


@pytest.fixture
def explain(cli, caches, tmp_path):
    return lambda run: json.loads(
        cli("explain", run, "--json", "--out", tmp_path, "--data", caches[0].data).stdout
    )


def test_batched_scores_are_the_upstreams(by_layer):
    insights, rows = by_layer["graphconv", "host"]
    batched, upstream, inside = compared(insights, rows)
    assert sum(len(place.scores) for place in insights.subgraphs) == 36_855
    assert batched == pytest.approx(upstream, abs=1e-6)
    assert batched == pytest.approx(inside, abs=1e-6)


def test_under_gcn_scores_are_those_inside_a_network_where_the_upstreams_are_not(by_layer):
    batched, upstream, inside = compared(*by_layer["gcn", "host"])
    assert batched == pytest.approx(inside, abs=1e-6)
    assert upstream != pytest.approx(inside, abs=1e-4)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (("cheb", "host"), "depends on the blocks around it"),
        (("graphconv", "both"), "depends on the blocks around it"),
        (("mlp", "host"), "passes no messages"),
    ],
)
def test_scores_that_would_be_wrong_are_refused(case, reason, by_layer):
    insights = by_layer[case][0]
    assert (insights.subgraphs, insights.design) == ((), None)
    assert reason in insights.refused[0].reason


def test_proxyless_joins_its_last_two_stages_and_a_cost_is_minimised(autobuild, caches, launcher):
    _, run = autobuild("ofa-pn", "--target", "latency_gpu", "--epochs", 1, "--set", "gnn_dim=8")
    insights, rows = launcher.call(SCORES, run, caches[0], [("graphconv", "host")])["graphconv", "host"]
    batched, upstream, _ = compared(insights, rows)
    assert sum(len(place.scores) for place in insights.subgraphs) == 95_823
    assert batched == pytest.approx(upstream, rel=1e-5)
    last = insights.subgraphs[-1]
    assert insights.design.choices[last.place] == last.variants[last.scores.index(min(last.scores))]
    *_, fifth, sixth = insights.design.export["original config"][1]
    assert (" ".join(fifth + sixth).replace("mbconv2_", ""), len(sixth)) == (
        insights.design.choices[last.place],
        1,
    )


def test_a_trained_model_finds_what_the_labels_were_made_from(autobuild, explain):
    options = ("--set", "aggr_method=sum", "--set", "lr=0.01", "--set", "gnn_dim=8")
    record, run = autobuild("ofa-mbv3", "--epochs", 40, *options)
    summary = explain(run)
    assert summary["refused"] == {}
    assert [hop["spearman"] for hop in summary["hops"]] == [
        record["upstream_metrics"][f"hop{hop}_spearman"] for hop in range(5)
    ]
    found = {(row["measure"], row["feature"], row["value"]): row["importance"] for row in summary["features"]}
    effect, output = "effect on the prediction", "FE-MLP output"
    assert found[effect, "expansion", "3"] < found[effect, "expansion", "4"] < found[effect, "expansion", "6"]
    assert (
        found[effect, "expansion", None] > found[effect, "kernel", None] > found[effect, "resolution", None]
    )
    assert found[output, "kernel", "3"] < found[output, "kernel", "7"]
    # At this seed the FE-MLP has expansion backwards, although hop 0 ranks well.
    assert summary["hops"][0]["spearman"] > 0.5
    assert (output, "expansion", None) not in found
    assert "block version" not in {row["feature"] for row in summary["features"]}
    assert summary["design"]["predicted"] > 0.78  # the mean label is 0.767


def test_onnx_graphs_have_node_importances_but_no_stages(autobuild, explain, tmp_path):
    summary = explain(autobuild("ofa-onnx", "--epochs", 2)[1])
    assert "only for the stages of OFA networks" in summary["refused"]["subgraphs"]
    assert "AveragePool" in next(tmp_path.rglob("nodes.csv")).read_text()


def test_norms_that_were_never_taught_to_rank_are_not_read(autobuild, explain):
    summary = explain(autobuild("ofa-mbv3", "--epochs", 1, "--set", "corr_lambda=0")[1])
    assert set(summary["refused"]) == {"nodes", "subgraphs", "design"}
    assert len(summary["hops"]) == 5


def test_subgraphs_and_a_design_from_hops_that_do_not_rank_are_refused(short_run, explain):
    summary = explain(short_run[1])
    assert max(hop["spearman"] for hop in summary["hops"]) < 0.3
    assert (summary["design"], list(summary["refused"])) == (None, ["subgraphs", "design"])
    assert summary["subgraphs"] == 0
    assert {row["measure"] for row in summary["features"]} == {"effect on the prediction"}
