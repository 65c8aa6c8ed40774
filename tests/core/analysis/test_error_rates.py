"""Simulated studies, from records to verdicts. `-s` prints the rates in docs/explanation/statistics.md."""

import dataclasses
import re

import numpy as np

from gnnswap.analysis.summary import analyse
from gnnswap.analysis.verdicts import Verdict
from gnnswap.report.advice import advise
from gnnswap.results.record import parse_record
from support.made_up_results import record

LAYERS = ["upstream", *(f"layer{number}" for number in range(1, 12))]
CLAIM = re.compile(r"\bbeats?\b|best layer here|is not worth")


def studies(count, seeds, gaps, seed):
    """Each split has its own difficulty. The context models are as good as a layer with no gap."""
    random = np.random.default_rng(seed)
    blanks = [[parse_record(record(layer, s, 0.0), "") for s in range(seeds)] for layer in LAYERS]
    for _ in range(count):
        noise = random.normal(size=(len(LAYERS) + 2, seeds))
        noise[: len(LAYERS)] += np.array([[gaps.get(layer, 0.0)] for layer in LAYERS])
        *scores, ridge, trees = (0.7 + 0.02 * random.normal(size=seeds) + 0.01 * noise).tolist()
        results = [
            dataclasses.replace(
                blank,
                metrics={"kendall_tau": row[s]},
                context={"ridge": {"kendall_tau": ridge[s]}, "trees": {"kendall_tau": trees[s]}},
            )
            for of_layer, row in zip(blanks, scores, strict=True)
            for s, blank in enumerate(of_layer)
        ]
        yield analyse(results).tasks[0]


def test_identical_layers_are_told_apart_in_at_most_one_study_in_twenty():
    verdicts, bests, anything = [], [], []
    for found in studies(3000, 5, {}, seed=0):
        verdicts.append(any(each.verdict is not Verdict.NOT_SEPARABLE for each in found.versus.values()))
        bests.append(found.lead.best is not None)
        claims = [
            verdicts[-1],
            len(found.lead.tied) < len(LAYERS),
            found.contest.verdict is not Verdict.NOT_SEPARABLE,
            CLAIM.search(" ".join(advise(found))),
        ]
        assert bool(claims[-1]) == any(claims[:-1])
        anything.append(any(claims))
    print(f"\nany claim {np.mean(anything):.1%}, verdict {np.mean(verdicts):.1%}, best {np.mean(bests):.1%}")
    assert 0.02 < np.mean(anything) <= 0.055


def test_one_plainly_bad_layer_does_not_loosen_the_claims_about_the_others():
    split = [
        len(set(found.lead.tied) - {"layer1"}) < len(LAYERS) - 1
        for found in studies(1000, 5, {"layer1": -20.0}, seed=1)
    ]
    print(f"\none of the 11 identical layers left out of the tied group {np.mean(split):.1%}")
    assert np.mean(split) <= 0.065


def test_a_gain_of_three_sd_is_found_with_ten_seeds():
    """The sd is that of one layer's own noise, so the gain is 2.1 sd of the paired differences."""
    found = list(studies(500, 10, {"layer1": 3.0}, seed=2))
    better = np.mean([each.versus["layer1"].verdict is Verdict.BETTER for each in found])
    best = np.mean([each.lead.best == "layer1" for each in found])
    print(f"\ncalled better {better:.1%}, named best {best:.1%}")
    assert better > 0.95
    assert best > 0.9
