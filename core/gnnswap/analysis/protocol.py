"""How a task was run, in sentences: its recipe against the host's own, and its kind of split."""

from collections import defaultdict

from gnnswap.analysis.tasks import Task
from gnnswap.text import counted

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
        f"{name}={_shown(record.recipe.get(name))} (not {_shown(usual)})"
        for name, usual in record.changed_from.items()
    ]


def describe_recipe(task: Task) -> str:
    if task.example.kind == "script":
        return "The recipe is the script's own."
    if (changes := recipe_changes(task)) is None:
        settings = (
            f"{name}={_shown(value)}" for name, value in task.example.recipe.items() if name != "fold"
        )
        return f"Recipe: {', '.join(settings)}. These records do not say which of those are the host's own."
    return (
        f"Changed from the host's recipe: {', '.join(changes)}."
        if changes
        else "The recipe is the host's own."
    )


def describe_split(task: Task) -> str:
    if task.example.kind in ("script", "custom"):
        return f"The split is the {'script' if task.example.kind == 'script' else 'plugin'}'s own."
    splits = [(record.seed, record.split) for record in task.records if record.split.kind]
    if not splits:
        return "The kind of split was not recorded."
    kind = splits[0][1].kind or ""
    by_seed = defaultdict(set)
    for seed, split in splits:
        by_seed[seed].add(split.test_set)
    distinct = len({frozenset(sets) for sets in by_seed.values()})
    repeats = ""
    if kind != "column" and distinct < len(by_seed):
        repeats = f" The {len(by_seed)} seeds score {counted(distinct, 'distinct test set')}."
    return f"The split is {_SPLITS[kind]}.{repeats}"


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value) or '""'
