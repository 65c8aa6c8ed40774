"""`gnnswap report --format latex`"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gnnswap.api import analyse_folder
from gnnswap.layers.catalog import ALL, BUNDLED
from gnnswap.metric_names import METRICS
from gnnswap.report import names
from gnnswap.report.latex import to_latex
from support.made_up_results import BASE, FAILED, record, report_of, runs, shifted, with_context

ODD = ("*[a]_$&%#{}~^\\b", "図層 Слой ą ü")


def task(**where):
    layers = {"upstream": BASE, "gen": shifted(0.05, 1), "mlp": shifted(-0.1, 2), "gat": shifted(0, 3)}
    return [made for name, scores in layers.items() for made in runs(name, scores, **where)]


def many(count, layers=ALL):
    return [
        made
        for number in range(count)
        for place, name in enumerate(layers)
        for made in runs(name, shifted(place / 100, place)[:3], dataset=f"data set {number:02}")
    ]


def printed(records, **options):
    return re.sub(r"(?m)^%.*\n", "", to_latex(report_of(records, **options)))


def rows(text):
    lines = (line.removesuffix(r" \\").partition(" & ") for line in text.splitlines() if " & " in line)
    return {name: cells for name, _, cells in lines}


@pytest.mark.parametrize(
    ("metric", "title", "best"),
    [("kendall_tau", r"Kendall's $\tau$ (higher", "0.750"), ("mae", "MAE (lower", "0.250")],
)
def test_one_labelled_table_has_real_names_the_best_in_bold_and_the_verdicts(metric, title, best):
    text = printed([*task(plugin="pyg"), *task(plugin="pyg", dataset="nb201")], metric=metric)
    cells = rows(text)
    assert (text.count(r"\begin{table"), text.count(r"\label{tab:gnnswap}")) == (1, 1)
    assert title in text and "NAS-Bench-201" in text
    assert list(cells)[2:] == ["GCN (original)", "GEN", "GAT", "MLP", "Seeds"]
    assert text.count(r"\textbf") == cells["GEN"].count(rf"\underline{{\textbf{{{best}}}}}") == 2
    assert cells["GEN"].count(r"\blacktriangle}") == cells["MLP"].count(r"\blacktriangledown") == 2
    assert "triangle" not in cells["GAT"]


def test_the_original_is_named_only_where_the_records_show_what_it_is():
    known = task(swap={"seam": "torch_geometric.nn.GATv2Conv"})
    own = task(plugin="other", swap={"seam": "models.GATConv"})
    assert "GATv2 (original)" in rows(printed(known))
    assert "Original" in rows(printed(own))
    assert "Original" in rows(both := printed(known + own))
    assert "(1)~The original layer is GATv2." in both


def test_a_layer_that_ran_only_an_easy_seed_is_adjusted_and_not_bold():
    cells = rows(printed([*task(), record("pna", 1, 0.76)]))
    assert cells["PNA"].startswith(r"\textit{0.740} & $^{\circ}$")
    assert r"\textbf{0.750}" in cells["GEN"]


def test_failed_missing_and_flattered_layers_are_told_apart():
    records = [*task(), *task(dataset="z"), *runs("pna", [FAILED]), *runs("gin", [None])]
    cells = rows(text := printed([*records, *runs("sage", [*BASE[:4], FAILED])]))
    assert re.findall(r"\{c\}\{(.*?)\}", cells["PNA"] + cells["GIN"]) == ["failed", "--", "undef.", "--"]
    assert r"GraphSAGE$^{\mathrm{a}}$" in cells and "flatters the mean" in text


def test_a_model_with_no_gnn_that_is_ahead_is_bold_too():
    cells = rows(printed(with_context(task(), ridge=shifted(0.1), trees=shifted(0.04))))
    bold = [name for name, text in cells.items() if r"\textbf" in text]
    assert bold == ["GEN", "Ridge (no GNN)"]


def test_each_task_has_its_own_metric_and_direction():
    scripts = task(dataset="script")
    for made in scripts:
        made.update(
            blocks=None, higher_is_better={"loss": False}, metrics={"loss": made["metrics"]["kendall_tau"]}
        )
    cells = rows(text := printed(task() + scripts))
    assert r"Kendall's $\tau$ $\uparrow$" in text and r"loss $\downarrow$" in text
    assert [re.findall(r"\\textbf\{(.*?)\}", cells[name]) for name in ("GEN", "MLP")] == [
        ["0.750"],
        ["0.600"],
    ]
    assert "(2)~Intervals and tests hold on this data set only." in text


@pytest.mark.parametrize(
    ("count", "floats", "intervals"),
    [(1, ["table"], True), (4, ["table*"], True), (16, ["table*"], False), (17, ["table*"] * 2, False)],
)
def test_the_layout_follows_the_number_of_tasks(count, floats, intervals):
    text = printed(many(count, ALL[:3]))
    assert re.findall(r"\\begin\{(table\*?)\}", text) == floats
    assert len(set(re.findall(r"\\label\{.*?\}", text))) == len(floats)
    assert (r"\pm" in rows(text)["GCN"]) == intervals
    assert all(f"data set {number:02}" in text for number in range(count))


def test_every_bundled_layer_and_metric_has_a_name_for_a_paper():
    assert {info.name for info in BUNDLED} - {"upstream"} == set(names.LAYERS)
    assert set(METRICS) <= set(names.METRICS)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_it_compiles_and_fits_a_two_column_article(tmp_path):
    odd = [made for name in ODD for made in runs(name, BASE, dataset=name)]
    reports = [*map(report_of, (task(), many(4), many(16), task() + odd, runs("gen", [FAILED])))]
    stored = analyse_folder(Path(__file__).parents[2] / "stored")
    tables = "\\clearpage\n".join([*map(to_latex, reports), to_latex(stored, details=True)])
    packages = re.match(r"% Needs (.*)", tables)[1]
    source = rf"\documentclass[twocolumn]{{article}}{packages}\begin{{document}}" + f"\n{tables}"
    (tmp_path / "paper.tex").write_text(source + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout)
