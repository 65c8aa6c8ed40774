import json

import pytest


@pytest.mark.parametrize(
    ("what", "name"), [("plugins", "pinat"), ("layers", "gatv2"), ("datasets", "nb201"), ("options", "edges")]
)
def test_each_list_has_a_table_and_json(cli, what, name):
    assert name in cli("list", what).stdout
    assert name in [row["name"] for row in json.loads(cli("list", what, "--json").stdout)]


def test_data_sets_say_what_is_missing_and_where_labels_come_from(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GNNSWAP_CACHE", str(tmp_path))
    rows = {
        row["name"]: row for row in json.loads(cli("list", "datasets", "--json", "--data", tmp_path).stdout)
    }
    assert rows["nbgraph"]["status"] == "ready"
    assert "gnnswap fetch --dataset nb101-sample" in rows["nb101-sample"]["status"]
    assert "nb101/nasbench_only108.tfrecord" in rows["nb101"]["remedy"]
    assert (rows["nb301-surrogate"]["labels"], rows["pixart-proxy"]["labels"]) == (["surrogate"], ["proxy"])


def test_fetch_reports_each_file_that_it_cannot_get(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GNNSWAP_CACHE", str(tmp_path))
    stderr = cli("fetch", "--dataset", "nb201", "--data", tmp_path, status=1).stderr
    assert "nats_bench.csv" in stderr
    assert "2 of 2 could not be fetched" in stderr


def test_a_misspelt_command_gets_a_suggestion(cli):
    assert "Did you mean report" in cli("reprot", status=2).stderr
