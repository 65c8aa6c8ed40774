"""What the processes of one run tell the one that started it: a file to which each adds lines."""

import json
import os
from pathlib import Path
from typing import Any, Literal

Topic = Literal[
    "inputs", "found", "variables", "seeds", "notes", "repairs", "reports", "layers", "marks", "saved"
]


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "journal"
        self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._last: dict[tuple[str, str], Any] = {}

    def add(self, topic: Topic, key: str, value: Any = True) -> None:
        if self._last.get((topic, key), self) != value:
            self._last[topic, key] = value
            os.write(self._file, json.dumps([topic, key, value]).encode() + b"\n")

    def has(self, topic: Topic, key: str) -> bool:
        """Whether this process has added the key."""
        return (topic, key) in self._last

    def count(self, topic: Topic) -> int:
        return sum(each == topic for each, _ in self._last)

    def read(self, topic: Topic) -> dict[str, Any]:
        """The last value of each key."""
        lines = map(json.loads, self._path.read_bytes().splitlines())
        return {key: value for each, key, value in lines if each == topic}
