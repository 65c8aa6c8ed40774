import json
from pathlib import Path

import numpy as np
import pytest

from gnnswap_qua2sedimo.denoisers import SETTINGS
from gnnswap_qua2sedimo.modules import Module
from gnnswap_qua2sedimo.scores import Choices, Variants

checkout = pytest.mark.checkout("qua2sedimo")
CASES = [("gcn", False), ("cheb", False), ("sage", True)]


def test_layers_that_a_score_ignores_are_set_by_their_own_scores():
    first = Choices(("a", "b"), np.zeros((2, 1)), np.array([1.0, -1.0]))
    second = Choices(("a", "b"), np.zeros((2, 1)), np.array([-1.0, 1.0]))
    variants = Variants(Module("place", (7, 9), 9, 1), (first, second))
    assert variants.best(np.array([0.0, 0.0, 1.0, 1.0])) == (3, {7: 1, 9: 1})


@checkout
def test_scores_are_those_of_the_whole_graph_under_any_layer(launcher, short_run, generated):
    found = launcher.call("support.qua_probes:scores_by_layer", Path(short_run["path"]), generated, CASES)
    for case in CASES:
        reported, whole = np.array(found[case]).T
        np.testing.assert_allclose(reported, whole, atol=1e-3, err_msg=str(case))
        assert np.ptp(whole) > 0.5


@checkout
def test_scores_match_the_upstreams_loop_or_are_refused_with_the_reason(launcher, short_run, generated):
    function = "support.qua_probes:scores_beside_the_upstreams"
    ours, theirs, refused = launcher.call(function, Path(short_run["path"]), generated)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert np.ptp(theirs) > 0.01
    assert not refused.subgraphs
    assert "the limit is 1,000" in refused.refused[0].reason
    assert len(refused.design.export) == 287


@checkout
def test_explain_exports_a_setting_for_every_layer(launcher, short_run, generated):
    design, places = launcher.call("support.qua_probes:design_and_places", Path(short_run["path"]), generated)
    assert len(design) == 287
    assert all(key.endswith(".weight_quantizer") and value in SETTINGS for key, value in design.items())
    assert len(places) == 116


@checkout
def test_modules_scored_at_a_hop_that_does_not_rank_are_refused(cli, short_run, generated, tmp_path):
    shown = cli("explain", short_run["path"], "--data", generated.data, "--out", tmp_path).stdout
    summary = json.loads(next(tmp_path.rglob("insights.json")).read_text())
    assert summary["hops"][0]["spearman"] < 0
    assert (summary["subgraphs"], summary["design"]) == (0, None)
    assert "No subgraphs: The norms at hop 0" in shown
