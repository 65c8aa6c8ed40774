import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from gnnswap.api import analyse_folder
from gnnswap.report.figures import pictures
from support.made_up_results import BASE, report_of, runs, shifted, store

ODD = r"_<script>$\x$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def figures(self):
        images = [address.partition(",")[2] for address in self.addresses if address.startswith("data:image")]
        return [" ".join(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]


def sized(size, **changes):
    changes = {"recipe": {"train_size": size}, "split": {"train": size}, **changes}
    return [*runs("upstream", BASE, **changes), *runs(ODD, shifted(0.1), **changes)]


def test_the_page_stands_alone_and_every_figure_keeps_names_as_text(cli, tmp_path):
    records = [made for size in (50, 200) for made in sized(size, data={"labels": "surrogate"})]
    cli("report", store(tmp_path / "runs", records, predictions=True), "--html", tmp_path / "new/page.html")
    page = Page(tmp_path / "new/page.html")
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert "script" not in page.tags
    assert f"The best layer here is {ODD}" in page.text
    assert len(page.figures) == 1 + 1 + 2 * 3
    assert all(ODD in text and "surrogate" in text for text in page.figures)


def test_figures_are_saved_as_pdf_and_png(cli, tmp_path):
    folder = store(tmp_path / "runs", sized(50, dataset="../up"), predictions=True)
    cli("report", folder, "--figures", tmp_path / "figures")
    starts = {path.name: path.read_bytes()[:4] for path in (tmp_path / "figures").iterdir()}
    names = ("heatmap", "1-host-up-intervals", "1-host-up-latency", "1-host-up-predictions")
    assert starts == {
        f"{n}.{s}": start for n in names for s, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"))
    }


def test_learning_curves_join_only_tasks_that_differ_in_size_alone():
    def curves(records):
        return [each for each in pictures(report_of(records), []) if each.name.startswith("learning")]

    assert not curves([*sized(50), *sized(200, provenance={"results_version": 3})])
    (picture,) = curves([*sized(200), *sized(50)])
    axes = picture.draw().axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["50", "200"]
    assert list(axes.lines[0].get_ydata()) == pytest.approx([0.8, 0.8])


def test_predictions_are_of_the_median_run_and_damaged_ones_are_named(tmp_path):
    folder, problems = store(tmp_path, runs("gen", [0.9, 0.1, 0.5]), predictions=True), []
    assert list(pictures(analyse_folder(folder), problems))[-1].draw().axes[0].get_title() == "GEN, seed 2"
    (damaged := next(folder.glob("seed2-*/predictions.csv"))).write_text("id,target,prediction\na,x,1\n")
    assert "predictions" not in list(pictures(analyse_folder(folder), problems))[-1].name
    assert [str(damaged) in problem for problem in problems] == [True]


def test_a_place_that_cannot_be_written_is_an_input_error(cli, tmp_path):
    folder = store(tmp_path / "runs", runs("gen", [None]))
    (tmp_path / "file").touch()
    assert "Cannot write" in cli("report", folder, "--html", tmp_path / "file/page.html", status=2).stderr
