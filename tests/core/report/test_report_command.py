import csv
import io
import itertools
import json
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from support.made_up_results import BASE, FAILED, record, runs, shifted, store, with_context

FORMATS = ["table", "json", "csv", "markdown", "latex"]
ODD = "=1+<b>[red]a_b|$x$&%\\input{y}\x1b[31m\n\udcff"


@pytest.fixture
def folder(tmp_path):
    records = [*runs("upstream", BASE), *runs("transformer", shifted(0.001)), *runs("gen", shifted(0.05, 1))]
    records = with_context(records, ridge=shifted(-0.1, 2), trees=shifted(-0.05, 3))
    return store(tmp_path / "runs", [*records, *runs("pna", [*shifted(0.0, 3)[:4], FAILED])])


@pytest.fixture
def odd(tmp_path):
    names = {"dataset": ODD, "departures": [ODD]}
    return store(tmp_path / "odd", [*runs("upstream", BASE, **names), *runs(ODD, shifted(0.1), **names)])


@pytest.mark.parametrize("width", [60, 80, 100])
def test_the_table_fits_the_terminal_and_loses_nothing(cli, folder, monkeypatch, width):
    store(folder / "more", runs("層" * 30, [*BASE, *BASE, *BASE]))
    monkeypatch.setenv("COLUMNS", str(width))
    text = cli("report", folder, "--details").stdout
    assert max(cell_len(line) for line in text.splitlines() if "層" not in line or "  " in line) <= width
    assert re.search(r"^gen +5 +0\.750 ±0\.0\d\d +\+0\.050 ±0\.002", text, re.MULTILINE)
    assert re.search(r"^pna \[1\] +4/5 ", text, re.MULTILINE)
    for cell in ("not separable", "4:failed", "14:0.690", "1.00k", "0.10", "400", "trees", "no GNN"):
        assert cell in text


@pytest.mark.parametrize("width", [70, 80, 100])
def test_the_terminal_shows_one_table_and_names_the_costs_that_do_not_fit(cli, folder, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = cli("report", folder).stdout
    assert len(re.findall(r"^layer ", text, re.MULTILINE)) == 1
    assert "4:failed" not in text and "--details" in text
    assert bool(re.search(r"too narrow for .*MB\.", text)) == (" 400" not in text) == (width < 100)


@pytest.mark.parametrize("form", ["table", "markdown", "html"])
def test_the_answer_comes_before_any_table(cli, folder, tmp_path, form):
    def opening():
        if form == "html":
            cli("report", folder, "--html", tmp_path / "page.html")
            return (tmp_path / "page.html").read_text().partition("<table>")[0]
        return " ".join(re.split("---|:--", cli("report", folder, "--format", form).stdout)[0].split())

    assert "The best layer here is gen" in opening()
    store(folder / "b", [*runs("upstream", BASE, dataset="b"), *runs("gen", shifted(0), dataset="b")])
    text = opening()
    assert "host / b / y: No layer is shown to be the best: it could be " in text
    assert "host / cells / y: The best layer here is gen" in text


@pytest.mark.parametrize("form", ["table", "markdown", "latex"])
def test_a_value_that_rounds_to_zero_has_no_sign(cli, tmp_path, form):
    scores = [0.2, -0.2, 0.1, -0.1, -0.0001]
    store(tmp_path, [*runs("upstream", BASE), *runs("gen", shifted(-0.0001)), *runs("gat", scores)])
    text = cli("report", tmp_path, "--format", form).stdout
    assert len(re.findall(r"\b0\.000\b", text)) >= 2
    assert not re.search(r"[-+]\$?0\.000\b", text)


def test_csv_has_the_rows_across_tasks(cli, tmp_path):
    for number in range(11):
        where = {"dataset": f"d{number}", "data": {"mean_nodes": 8.0 if number else 20.0}}
        gen = runs("gen", [0.6 + number / 100 if number else 0.499], swap={"symmetrised": True}, **where)
        store(tmp_path / str(number), [*runs("upstream", [0.5], **where), *gen])
    rows = list(csv.DictReader(io.StringIO(cli("report", tmp_path, "--format", "csv").stdout)))
    gen = {(row["role"], row["graph_size"]): row for row in rows if not row["task"] and row["layer"] == "gen"}
    overall, pair = gen["across", "all"], gen["across_pair", "all"]
    assert [float(overall[name]) for name in ("tasks", "mean_rank", "wins")] == pytest.approx(
        [11, 12 / 11, 10]
    )
    assert (overall["marks"], overall["mean"]) == ("symmetrised", "")
    assert float(gen["across_size", "15-99 nodes"]["mean_rank"]) == 2
    assert (pair["against"], pair["verdict"], float(pair["p_holm"])) == ("upstream", "better", 4 / 2**11)


def test_json_and_csv_hold_the_same_numbers(cli, folder):
    (task,) = json.loads(cli("report", folder, "--format", "json").stdout)["tasks"]
    rows = {
        r["layer"]: r for r in csv.DictReader(io.StringIO(cli("report", folder, "--format", "csv").stdout))
    }
    assert task["best"] == "gen"
    assert list(task["layers"][0]["by_seed"].values()) == shifted(0.05, 1)
    for entry in (*task["layers"], *task["context"]):
        assert float(rows[entry["layer"]]["mean"]) == entry["mean"]
    assert float(rows["trees"]["difference"]) == pytest.approx(-0.05)
    assert (rows["trees"]["role"], rows["trees"]["verdict"]) == ("context", "")
    assert (rows["pna"]["failed"], rows["pna"]["marks"]) == ("1", "failed")


def test_declared_comparisons_are_read_from_the_folder(cli, folder):
    (folder / "comparisons.json").write_text('[["gen", "transformer"]]')
    assert re.search(r"gen vs transformer +\+0\.049 ±\S+ +better", cli("report", folder, "--details").stdout)
    assert "Declared beforehand: gen beats transformer" in cli("report", folder).stdout
    (folder / "comparisons.json").write_text('[["gen"]]')
    assert "comparisons.json is damaged" in cli("report", folder).stderr


@pytest.mark.parametrize("form", FORMATS)
def test_stand_in_labels_are_named_in_every_format(cli, tmp_path, form):
    store(tmp_path, runs("gen", BASE, data={"labels": "proxy"}))
    assert "host / cells / y (proxy labels)" in cli("report", tmp_path, "--format", form).stdout


@pytest.mark.parametrize("form", FORMATS)
def test_sparse_and_failed_results_are_reported(cli, tmp_path, form):
    script = [*runs("upstream", BASE, kind="script"), *runs("gen", shifted(0.1), kind="script")]
    for made in script:
        made.update(blocks=None, cost={}, split={}, swap={}, higher_is_better={"loss": False})
        made["metrics"] = {"loss": made["metrics"]["mae"]}
        made["data"]["mean_nodes"] = 0
    store(tmp_path, [*script, *runs("pna", [FAILED]), *runs("gat", [None, 1e300], dataset="other")])
    text = cli("report", tmp_path, "--format", form).stdout
    assert all(word in text for word in ("loss", "better", "failed", "defined"))
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize(
    "content",
    [
        "{",
        "[]",
        *(
            json.dumps(record("gen", 9, 0.5, **change))
            for change in (
                {"format": 3},
                {"status": "running"},
                {"layer": 3},
                {"recipe": []},
                {"provenance": None},
                {"departures": [1]},
                {"metrics": {"kendall_tau": "0.5"}},
                {"metrics": {"kendall_tau": True}},
                {"metrics": {"undirected": 0.5}},
                {"context": {"ridge": 0.5}},
                {"cost": {"latency_ms_per_graph": float("nan")}},
                {"swap": {"layer_parameters": "many"}},
            )
        ),
        json.dumps(record("gen", "9", 0.5)),
        None,
    ],
    ids=range(16),
)
def test_a_bad_result_is_named_and_the_rest_reported(cli, folder, content):
    whole = cli("report", folder).stdout
    (bad := folder / "seed9-0123456789ab").mkdir()
    if content:
        (bad / "result.json").write_text(content)
    result = cli("report", folder)
    assert str(bad / "result.json") in result.stderr
    assert result.stdout == whole


def test_drafts_are_not_results_and_an_empty_folder_gets_a_hint(cli, tmp_path):
    store(tmp_path / ".work", runs("gen", BASE))
    for place in (tmp_path, tmp_path / "missing"):
        assert "gnnswap run --layer" in cli("report", place, status=2).stderr


def test_unknown_names_get_suggestions(cli, folder):
    assert "Did you mean kendall_tau?" in cli("report", folder, "--metric", "kendal", status=2).stderr
    assert "Did you mean gen?" in cli("report", folder, "--baseline", "genn", status=2).stderr


def test_names_stay_text_in_the_terminal(cli, odd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert r"=1+<b>[red]a_b|$x$&%\input{y}\x1b[31m\n\udcff" in cli("report", odd).stdout


def test_names_stay_text_in_csv(cli, odd):
    row = next(csv.DictReader(io.StringIO(cli("report", odd, "--format", "csv").stdout)))
    assert row["layer"].startswith("'=1+") and row["dataset"].startswith("'=1+")


def test_names_stay_text_in_markdown(cli, odd):
    text = cli("report", odd, "--format", "markdown").stdout
    assert r"| =1+\<b\>\[red\]a_b\|\$x\$\&%\\input{y}" in text
    assert "<b>" not in text


def test_names_stay_text_in_latex(cli, odd):
    text = cli("report", odd, "--format", "latex").stdout
    assert r"{[}red{]}a\_b\textbar{}\$x\$\&\%\textbackslash{}input\{y\}" in text
    assert r"\input" not in text


def test_report_loads_no_torch_and_run_starts_without_the_statistics(folder):
    program = (
        "import sys, gnnswap.cli.run, gnnswap.cli.report as command;"
        "assert not {'scipy', 'gnnswap.analysis'} & set(sys.modules);"
        "command.report([sys.argv[1]], standalone_mode=False);"
        "assert not {'torch', 'matplotlib', 'pandas'} & set(sys.modules);"
        "import gnnswap.report.page, gnnswap.report.frames;"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_run_closes_with_the_same_report(cli, tmp_path):
    cells = enumerate(itertools.product("abcd", repeat=3))
    graphs = [{"nodes": nodes, "edges": [[0, 1], [1, 2]], "y": number} for number, nodes in cells]
    (data := tmp_path / "graphs.jsonl").write_text("\n".join(map(json.dumps, graphs)))
    common = ("run", "--dataset", data, "--epochs", 1, "--jobs", 1, "--out", tmp_path / "runs")
    closing = cli(*common, "--layer", "upstream", "--layer", "cheb").stdout
    assert "vs upstream" in closing
    assert closing == cli("report", tmp_path / "runs").stdout
    alone = cli(*common, "--layer", "cheb").stdout
    assert all(word in alone for word in ("spearman", "trees (no GNN)", "Symmetrised", "chains"))
