"""How a task was run, in sentences: its tuning, its recipe against the host's own, and its kind of split."""

from collections import defaultdict

from gnnswap.analysis.choices import own_tuning, shown_value
from gnnswap.analysis.tasks import Task
from gnnswap.plan.tuning import LAYER
from gnnswap.text import counted, listed

_SPLITS = {
    "random": "random",
    "groups": "random, with each group and each set of duplicates on one side",
    "column": "fixed by the data's split column",
}


def recipe_changes(task: Task) -> list[str] | None:
    """Each setting that differs from the host's recipe. `None` if the records do not say."""
    record = next((each for each in task.records if each.changed_from is not None), None)
    if record is None or record.changed_from is None:
        return None
    return [
        f"{name}={shown_value(record.recipe.get(name))} (not {shown_value(usual)})"
        for name, usual in record.changed_from.items()
        if not (task.tuning and name in task.tuning.ranges)
    ]


def describe_recipe(task: Task) -> str:
    return " ".join(filter(None, [_describe_tuning(task), _describe_fixed(task)]))


def _describe_tuning(task: Task) -> str:
    if not (tunings := [tuning for record in task.records if (tuning := own_tuning(record))]):
        return ""
    first, counts = tunings[0], {len(tuning.candidates) for tuning in tunings}
    ranges = {name: text for tuning in tunings for name, text in tuning.ranges.items()}
    spans = [
        f"{name}={text}" for name, text in ranges.items() if name in first.given or not name.startswith(LAYER)
    ]
    spans += ["each layer's own options"] if len(spans) < len(ranges) else []
    candidates = f"{'up to ' if len(counts) > 1 else ''}{counted(max(counts), 'candidate')}"
    search = f"among {candidates}{f' over {listed(spans)}' if spans else ''}"
    if task.example.kind == "script":
        return f"Each layer was tuned at each seed, by the script's {first.metric}, {search}."
    how = "Each layer was tuned at each seed" if first.method == "tune" else "`select` tuned each layer once"
    return f"{how}, by {first.metric} on validation graphs, {search}."


def _describe_fixed(task: Task) -> str:
    recipe = "Otherwise the recipe" if any(map(own_tuning, task.records)) else "The recipe"
    if task.example.kind == "script":
        return f"{recipe} is the script's own."
    if (changes := recipe_changes(task)) is None:
        settings = (
            f"{name}={shown_value(value)}" for name, value in task.example.recipe.items() if name != "fold"
        )
        return f"Recipe: {', '.join(settings)}. These records do not say which of those are the host's own."
    if changes := [change for change in changes if not change.startswith("split_seed=")]:
        return f"Changed from the host's recipe: {', '.join(changes)}."
    return f"{recipe} is the host's own."


def shared_split(task: Task) -> int | None:
    """The seed of the one split that all the runs share, if they do."""
    return task.setting.get("recipe.split_seed")


def describe_split(task: Task) -> str:
    if task.example.kind in ("script", "custom"):
        return f"The split is the {'script' if task.example.kind == 'script' else 'plugin'}'s own."
    splits = [(record.seed, record.split) for record in task.records if record.split.kind]
    if not splits:
        return "The kind of split was not recorded."
    kind = splits[0][1].kind or ""
    if (seed := shared_split(task)) is not None:
        return (
            f"The split is {_SPLITS[kind]}. All seeds share it (split_seed={seed}), so they differ only in "
            "training, and no interval allows for other training graphs."
        )
    by_seed = defaultdict(set)
    for seed, split in splits:
        by_seed[seed].add(split.test_set)
    distinct = len({frozenset(sets) for sets in by_seed.values()})
    repeats = ""
    if kind != "column" and distinct < len(by_seed):
        repeats = f" The {len(by_seed)} seeds score {counted(distinct, 'distinct test set')}."
    return f"The split is {_SPLITS[kind]}.{repeats}"
