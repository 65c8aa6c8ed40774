import pytest

from support.made_up_results import BASE, FAILED, advice_of, runs, shifted, task_of


def caveats(records):
    return {caveat.kind: caveat for caveat in task_of(records).caveats}


def test_an_ordinary_study_has_no_marks():
    assert not caveats([*runs("upstream", BASE), *runs("gen", shifted(0.1))])


@pytest.mark.parametrize(
    ("swap", "kind", "caveat"),
    [
        ({"symmetrised": True}, "symmetrised", "but it also sees the reverse edges"),
        ({"seam": "host.Block"}, "seam", "but it replaces another part of the model"),
    ],
)
def test_an_unfair_advantage_is_marked_and_qualifies_the_praise(swap, kind, caveat):
    records = [*runs("upstream", BASE), *runs("cheb", shifted(0.1), swap=swap)]
    assert caveats(records)[kind].layers == ("cheb",)
    assert advice_of(records).count(caveat) == 2


def test_reverse_edges_for_all_single_out_no_layer_and_make_no_chain():
    both = {"recipe": {"edges": "both"}, "swap": {"symmetrised": True}, "data": {"chains": True}}
    found = caveats([*runs("upstream", BASE, **both), *runs("sage", BASE, **both)])
    assert [(caveat.kind, caveat.layers) for caveat in found.values()] == [("symmetrised", ())]


def test_chains_mark_attention_and_the_two_equal_layers():
    records = [
        made for name in ("gin", "sage", "graphconv") for made in runs(name, BASE, data={"chains": True})
    ]
    records += runs("gat", BASE, data={"chains": True}, swap={"attention": True})
    assert caveats(records)["chains"].layers == ("gat", "graphconv", "sage")


def test_an_unmet_parameter_count_is_marked_only_where_one_was_asked_for():
    swap = {"params_matched": False, "original_parameters": 500}
    assert not caveats(runs("pna", BASE, swap=swap))
    asked = caveats(runs("pna", BASE, swap=swap, recipe={"match_params": True}))
    assert "1,000 against 500" in asked["params_unmatched"].text


def test_a_script_whose_layers_started_apart_is_marked():
    same = [
        *runs("upstream", BASE, kind="exec", training={"pairing": "a"}),
        *runs("gen", BASE, kind="exec", training={"pairing": "a"}),
    ]
    assert not caveats(same)
    same[-1]["training"]["pairing"] = "b"
    assert "seed 4" in caveats(same)["unequal_starts"].text


def test_duplicates_are_marked_when_notable():
    assert not caveats(runs("gen", BASE, split={"duplicate_share": 0.001}))
    assert "12%" in caveats(runs("gen", BASE, split={"duplicate_share": 0.12}))["duplicates"].text


def test_departures_are_listed_once_and_failures_with_their_cause():
    found = task_of([*runs("gen", BASE, departures=["no leak"]), *runs("pna", [FAILED, FAILED])])
    assert [(caveat.text, caveat.layers) for caveat in found.caveats] == [
        ("pna failed on 2 of its 2 seeds (seed 0 and 1): Training diverged.", ("pna",)),
        ("Departs from the published code: no leak.", ()),
    ]
