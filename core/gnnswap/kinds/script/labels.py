"""What the words before a number say: which graphs it is of, and whether more of it is better."""

import re
from collections.abc import Sequence

_HIGHER = (
    r"acc|accuracy|auc|auroc|rocauc|auprc|aupr|prc|ap|f1|r2|(kendall_?)?tau|kendall|spearmanr?|pearsonr?|rho"
)
_HIGHER += r"|precision|recall|hits|mrr|ndcg|mcc|nmi|iou|miou|roc"
_LOWER = r"mae|mse|rmse|mape|loss|error|err|nll|l1"
# With any other word, as in `neg_mae` or `acc_drop`, the name no longer tells the direction.
_NEUTRAL = r"best|final|mean|avg|average|micro|macro|top|at|on|of|the|is|set|model|score|results?|total|\d+|"
_NEUTRAL += r"|s|logged|file"
_SPLITS = {
    "test": r"test(ing)?|tst",
    "val": r"val(i|id|idation)?|dev|eval(uation)?",
    "train": r"train(ing)?|trn",
}
_NO_SCORE = re.compile(
    r"times?|timing|sec(ond)?s?|took|duration|elapsed|eta|epochs?|steps?|iters?|iterations?|lr|size|num|number|"
    r"samples?|graphs?|ratio|split|frac|fraction|percent|prop|rate|weight|batch(es)?|std|stdev|sd|memory|"
    r"baseline|params|interval|period|seed|len|length|targets?|pred(iction)?s?|labels?|ids?|mask|idx|clip"
)


def words_of(label: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()
    return re.findall(
        r"[a-z0-9]+", re.sub(rf"\b(test|val|train|best)(?=({_HIGHER}|{_LOWER})\b)", r"\1 ", spaced)
    )


def split_of(word: str) -> str | None:
    return next((split for split, pattern in _SPLITS.items() if re.fullmatch(pattern, word)), None)


def quantity_of(words: Sequence[str]) -> str:
    """The word that names a known metric. `loss` and `error` count only where there is no other."""
    known = [word for word in words if re.fullmatch(f"{_HIGHER}|{_LOWER}", word)]
    return next((word for word in known if word not in ("loss", "error", "err")), known[0] if known else "")


def is_neutral(word: str) -> bool:
    return bool(re.fullmatch(_NEUTRAL, word) or split_of(word))


def rules_out_score(word: str) -> bool:
    return bool(_NO_SCORE.fullmatch(word))


def higher_is_better(name: str) -> bool | None:
    words = [word for word in re.split(r"[_@./-]", name.lower()) if not is_neutral(word)]
    for known, higher in ((_HIGHER, True), (_LOWER, False)):
        if words and all(re.fullmatch(known, word) for word in words):
            return higher
    return None
