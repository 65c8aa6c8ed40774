"""Deciding which of the scores that a run gave are its result. Where there is doubt, none is."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from gnnswap.kinds.script.found import Score
from gnnswap.kinds.script.labels import higher_is_better, quantity_of, split_of
from gnnswap.kinds.script.printed import PrintedMetric

_MOST_LISTED = 15


def choose(scores: Mapping[str, Score]) -> list[PrintedMetric]:
    """Test scores come before those with no split, and a closing summary before the last epoch's score."""
    tier = _tier(list(scores.values()))
    tier = [score for score in tier if score.source == tier[0].source]
    if any(_quantity(score) != "loss" for score in tier):
        tier = [score for score in tier if _quantity(score) != "loss"]
    if not tier:
        return []
    # Scores that were given as often as the latest are of the same model. Others may be of another epoch's.
    latest = max(tier, key=lambda score: score.place)
    together = [score for score in tier if score.count == latest.count]
    quantities = {_quantity(score) for score in together}
    rivals = [score for score in tier if _quantity(score) in quantities]
    if len(quantities) < len(together if latest.count == 1 and _follow(together, tier) else rivals):
        return []
    if any(_is_interim(score, scores.values()) for score in together):
        return []
    directions = [(score.name, _direction(score, tier)) for score in together]
    return [PrintedMetric(name, None, higher) for name, higher in directions if higher is not None]


def candidates(scores: Iterable[Score]) -> str:
    """Lines to paste. Test scores come first, and training scores last."""
    ranked = sorted(scores, key=lambda score: ("test", None, "val", "train").index(_split(score)))
    options = (
        (score, f"--metric {score.name}" + ":min (or :max)" * (higher_is_better(score.name) is None))
        for score in ranked[:_MOST_LISTED]
    )
    return "".join(f"  {option:<40} {score}\n" for score, option in options)


def _tier(scores: Sequence[Score]) -> list[Score]:
    by_split = defaultdict(list)
    for score in scores:
        by_split[_split(score)].append(score)
    plain = [score for score in by_split[None] if _quantity(score) != "loss"]
    summaries = [score for score in plain if score.count == 1 and _follow([score], scores)]
    # Beside a validation score, one with no split is usually of the training graphs.
    return by_split["test"] or summaries or ([] if by_split["val"] and plain else plain or by_split["val"])


def _is_interim(score: Score, others: Iterable[Score]) -> bool:
    """Whether it is of one fold among several, from before the training, or followed by a summary."""
    if score.count > 1:
        return score.is_of_one_round or score.is_overtaken
    repeated = [each for each in others if each.count > 1 and each.source == score.source != "file"]
    return bool(repeated) and all(score.place < each.first_place for each in repeated)


def _follow(summaries: Sequence[Score], others: Iterable[Score]) -> bool:
    """Whether `summaries` come after every repeated score of their source."""
    repeated = (score for score in others if score.count > 1 and score.source == summaries[0].source)
    return all(score.place < min(each.place for each in summaries) for score in repeated)


def _direction(score: Score, tier: Sequence[Score]) -> bool | None:
    """A bare `Test score` is of the quantity whose value it repeats. A negative error has been negated."""
    higher = higher_is_better(score.name)
    if not _quantity(score):
        repeats = (
            each for each in tier if any(math.isclose(score.value, v, rel_tol=1e-5) for v in each.values)
        )
        found = {higher_is_better(each.name) for each in repeats if _quantity(each)}
        higher = found.pop() if len(found) == 1 else None
    return None if higher is False and score.value < 0 else higher


def _quantity(score: Score) -> str:
    return quantity_of(score.name.split("_"))


def _split(score: Score) -> str | None:
    return split_of(score.name.partition("_")[0])
