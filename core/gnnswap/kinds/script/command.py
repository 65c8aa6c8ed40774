"""What `exec` was asked to run, and how a run's recipe stores it."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gnnswap.kinds.script.printed import PrintedMetric


@dataclass(frozen=True)
class ScriptCommand:
    script: Path
    arguments: tuple[str, ...]
    swap: str
    """A class name, or a dotted path to one."""
    metrics: tuple[PrintedMetric, ...]

    def to_recipe(self) -> dict[str, str]:
        return {
            "script": os.path.relpath(self.script),
            "arguments": shlex.join(self.arguments),
            "swap": self.swap,
            **{
                f"metric_{m.name}": f"{'max' if m.higher_is_better else 'min'} {m.pattern}"
                for m in self.metrics
            },
        }

    @classmethod
    def from_recipe(cls, recipe: Mapping[str, str]) -> "ScriptCommand":
        metrics = tuple(
            PrintedMetric(name.removeprefix("metric_"), text.partition(" ")[2], text.startswith("max"))
            for name, text in recipe.items()
            if name.startswith("metric_")
        )
        script = Path(os.path.normpath(Path.cwd() / recipe["script"]))
        return cls(script, tuple(shlex.split(recipe["arguments"])), recipe["swap"], metrics)
