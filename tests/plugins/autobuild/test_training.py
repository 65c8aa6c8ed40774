import csv
import json
import random
import shutil

import pytest

from gnnswap import InputError

pytestmark = pytest.mark.checkout("autobuild")
PROBES = "support.autobuild_probes"


def write_dags(path, count, extra_edges=()):
    rng, lines = random.Random(0), []
    for index in range(count):
        nodes = ["in", *rng.choices(["big", "small"], k=rng.randint(4, 8))]
        edges = [*([node, node + 1] for node in range(len(nodes) - 1)), [0, len(nodes) - 1], *extra_edges]
        size = nodes.count("big") - nodes.count("small")
        lines.append(json.dumps({"id": f"g{index}", "nodes": nodes, "edges": edges, "y": size}))
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def dag_run(autobuild, tmp_path_factory):
    """90 training graphs in batches of 89 leave a last batch of one."""
    path = write_dags(tmp_path_factory.mktemp("dags") / "dags.jsonl", 100)
    return autobuild(path, "--epochs", 40, "--set", "batch_size=89", "--set", "lr=0.01")


def test_it_matches_the_script_and_would_notice_a_changed_rate_or_edge(short_run, caches, launcher):
    same, other_rate, reversed_edges = launcher.call(f"{PROBES}:parity_gaps", short_run[1], caches[0])
    assert same < 1e-6
    assert min(other_rate, reversed_edges) > 1e-3


def test_the_record_has_the_upstreams_figures_beside_the_cores(short_run):
    record = short_run[0]
    theirs = record["upstream_metrics"]
    assert (record["swap"]["replaced"], record["swap"]["layer_parameters"]) == (4, 7_040)
    assert (record["split"]["train"], record["split"]["test"]) == (180, 20)
    assert theirs["spearman"] == pytest.approx(record["metrics"]["spearman"], abs=1e-6)
    assert theirs["mae_standardised"] > 10 * record["metrics"]["mae"]
    assert all(-1 <= theirs[f"hop{hop}_spearman"] <= 1 for hop in range(5))
    assert record["training"]["undefined_correlations"] == 0


def test_it_learns_any_dag_even_with_a_last_batch_of_one(dag_run):
    record = dag_run[0]
    assert record["training"]["undefined_correlations"] == 40 * 5
    assert record["metrics"]["spearman"] > 0.8


def test_it_explains_any_dag_by_its_labels(dag_run, cli, tmp_path):
    features = json.loads(cli("explain", dag_run[1], "--json", "--out", tmp_path).stdout)["features"]
    slopes = {row["value"]: row["importance"] for row in features if row["measure"].endswith("per node")}
    assert slopes.keys() == {"big", "small"}  # every graph has one "in"
    assert slopes["small"] < 0 < slopes["big"]


def test_each_patch_is_needed(dag_run, settings, launcher):
    errors = launcher.call(f"{PROBES}:errors_without_patches", dag_run[1], settings)
    assert "No custom embedding" in errors["model.embed_any_dag"]
    assert "NaN" in errors["training.skip_undefined_correlations"]


def test_a_stored_model_predicts_what_it_did(dag_run, settings, launcher):
    again = launcher.call(f"{PROBES}:reloaded_predictions", dag_run[1], settings)
    rows = list(csv.DictReader((dag_run[1] / "predictions.csv").read_text().splitlines()))
    assert [again[row["id"]] for row in rows] == pytest.approx(
        [float(row["prediction"]) for row in rows], abs=1e-5
    )


def test_an_edited_recipe_does_not_reach_the_upstreams_eval(short_run, caches, launcher, tmp_path):
    folder = shutil.copytree(short_run[1], tmp_path / "run")
    record = json.loads((folder / "result.json").read_text())
    record["recipe"]["gnn_activ"] = "Identity() or t.nn.ReLU"
    (folder / "result.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="value of gnn_activ"):
        launcher.call(f"{PROBES}:reloaded_predictions", folder, caches[0])


def test_the_batch_norm_check_tells_a_wrong_encoding(short_run, caches, launcher):
    right, reversed_edges, one_resolution = launcher.call(
        f"{PROBES}:checkpoint_distances", short_run[1], caches[0]
    )
    assert right < 0.03 < min(reversed_edges, one_resolution)


@pytest.mark.parametrize(
    ("count", "arguments", "message"),
    [
        (10, (), "needs 11 or more"),
        (100, ("--train-size", 95), "2 to 90 are possible"),
    ],
)
def test_what_cannot_work_is_refused_before_training(count, arguments, message, cli, tmp_path):
    options = (
        "--dataset",
        write_dags(tmp_path / "dags.jsonl", count),
        "--out",
        tmp_path / "runs",
    )
    assert (
        message
        in cli("run", "--plugin", "autobuild", "--layer", "gcn", *options, *arguments, status=2).stderr
    )


def test_an_ofa_model_refuses_a_network_that_is_no_chain(short_run, cli, tmp_path):
    nodes = {"nodes": ["mbconv3_e3_k3"] * 2, "node_features": [[0, 0, 0], [0, 1, 0]]}
    for edges, status in (([[0, 1]], 0), ([], 2)):
        (tmp_path / "new.jsonl").write_text(json.dumps({**nodes, "edges": edges}))
        stderr = cli("predict", short_run[1], tmp_path / "new.jsonl", status=status).stderr
    assert "line 1" in stderr
    assert "no OFA network" in stderr


def test_graphs_with_cycles_are_scored_only_by_a_model_that_saw_some(dag_run, train, cli, tmp_path):
    rings = write_dags(tmp_path / "rings.jsonl", 30, [[1, 0]])
    (record,) = train("--plugin", "autobuild", "--layer", "gcn", "--dataset", rings, "--epochs", 1)
    scored = list(csv.DictReader(cli("predict", record["path"], rings).stdout.splitlines()))
    assert len(scored) == 30 and all(row["prediction"] for row in scored)
    mixed = tmp_path / "mixed.jsonl"
    mixed.write_text(
        rings.read_text().splitlines()[0] + "\n" + write_dags(mixed, 2).read_text().splitlines()[1]
    )
    ring, dag = csv.DictReader(cli("predict", dag_run[1], mixed).stdout.splitlines())
    assert dag["prediction"] and not ring["prediction"] and "trained only on DAGs" in ring["note"]
