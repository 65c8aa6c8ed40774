"""What the figures draw, read back from their artists."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex

from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.report.figures import pictures
from gnnswap.report.fonts import Fonts
from gnnswap.report.looks import look_of
from support.made_up_results import BASE, report_of, runs, shifted, store


def picture(records, name, **options):
    return next(each for each in pictures(report_of(records, **options), []) if name in each.name)


def study(layers, sizes=(50, 52, 400)):
    return [
        made
        for size in sizes
        for layer in layers
        for made in runs(layer, shifted(0), recipe={"train_size": size}, split={"train": size})
    ]


def looks(figure):
    lines = (line for axes in figure.axes for line in axes.lines if line.get_marker() not in ("None", "|"))
    return {(to_hex(line.get_color()), line.get_marker(), line.get_fillstyle()) for line in lines}


@pytest.mark.parametrize("layer", ["gen", "mine", "gat:heads=4"])
def test_a_layer_looks_the_same_in_every_figure_whatever_else_is_there(layer):
    (own,) = looks(picture(study([layer]), "intervals").draw())
    for name in ("intervals", "latency", "learning"):
        drawn = looks(picture(study(["aaa", "upstream", layer, "zzz"]), name).draw())
        assert own in drawn and len(drawn) == 4


def test_no_two_bundled_layers_look_alike():
    drawn = {look_of(str(choose_layer(info.name, BUNDLED))) for info in BUNDLED}
    assert len(drawn) == len(BUNDLED)
    assert {look.fill for look in drawn} == {"full"} != {look_of("mine").fill}


@pytest.mark.parametrize(("name", "bars"), [("latency", 12), ("learning", 36)])
def test_error_bars_of_equal_layers_stand_apart(name, bars):
    figure = picture(study([f"layer{number}" for number in range(12)]), name).draw()
    figure.draw_without_rendering()
    axes = figure.axes[-1]
    feet = [segment[0] for each in axes.collections for segment in each.get_segments()]
    points = np.sort(axes.transData.transform(feet)[:, 0]) * 72 / figure.dpi
    assert len(points) == bars
    assert np.diff(points).min() > 2


def test_the_front_follows_the_metrics_direction():
    records = [
        made
        for n in range(8)
        for made in runs(f"layer{n}", [n / 10], cost={"latency_ms_per_graph": 1 + (n + 5) % 8})
    ]
    axes, key = picture(records, "latency", metric="mae").draw().axes
    assert list(axes.lines[0].get_xdata()) == [1, 2, 3, 4, 5]
    assert key.get_xticklabels()[0].get_text() == "layer3"


@pytest.mark.parametrize(("metric", "gains"), [("kendall_tau", [0.006, -0.003]), ("mae", [0.02, -0.01])])
def test_the_heat_map_shows_gains_and_keeps_small_ones_pale(metric, gains):
    records = [*runs("upstream", BASE), *runs("gen", shifted(0.006)), *runs("gat", shifted(-0.003))]
    records += runs("gen", BASE, dataset="without a baseline")
    mesh = picture(records, "heatmap", metric=metric).draw().axes[0].collections[0]
    first, second = mesh.get_array()
    assert list(first) == pytest.approx([0, *gains])
    assert np.abs(mesh.norm(first) - 0.5).max() < 0.06
    assert second.mask.all()


def test_an_installed_font_draws_the_letters_that_the_default_lacks(monkeypatch):
    stix = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    drawn, fonts = picture(runs("\N{HIRAGANA LETTER NO}", BASE), "intervals"), Fonts()
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(stix), __file__])
    assert b"STIXGeneral" in drawn.render(["pdf"], fonts)["pdf"]
    assert fonts.complaint() == ""


def test_a_missing_font_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    store(tmp_path / "runs", runs("層क", BASE))
    said = cli("report", tmp_path / "runs", "--figures", tmp_path / "figures").stderr
    assert said.count("No installed font has 層 क") == 1
    assert "Noto Sans CJK and Noto Sans Devanagari" in said
