"""Finding the scores in what a run printed, logged and wrote."""

import csv
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gnnswap.kinds.script.labels import is_neutral, quantity_of, rules_out_score, split_of, words_of
from gnnswap.kinds.script.lines import LOG_PREFIX, VALUE, Reading, in_json, in_text
from gnnswap.kinds.script.printed import COLOUR
from gnnswap.results.record import FILES, FILES_ELSEWHERE, LOG, LOGGED
from gnnswap.run_log import open_whole

MAX_BYTES = 4_000_000
"""Of a longer output or file, only the end is searched."""
TRACEBACK = "-- The script failed --"
"""In the log, what follows this line is not the script's output."""
_KEPT = ("best", "final", "mean", "avg", "average", "micro", "macro", "score")
_SHOWN = 70
_MAX_LINE = 2000
_MAX_FILES = 500
_TEXT = ("", ".txt", ".log", ".out", ".csv", ".tsv", ".json", ".jsonl")
_TABLES = (".csv", ".tsv")
_ROUND = re.compile(r"(?<![a-z])(fold|run|seed|trial|split|repeat|target|task)[\W_]{0,3}(\d+)\b(?!\.\d)")
_SPREAD = re.compile(r"\d[\s%(]*(±|\+/?-|\\pm)\s*\d")
_OF_ALL_ROUNDS = re.compile(r"\b(std|overall|folds|runs|seeds|trials|splits)\b", re.IGNORECASE)
_CLOSING = frozenset(("best", "final", "mean", "avg", "average", "overall", "result", "results"))
_IS_SCORE = re.compile(r"\d\.\d|\d[eE]|nan|inf", re.IGNORECASE)


@dataclass
class Score:
    """The numbers that one source gives under one label."""

    name: str
    source: str
    """`output`, `logged` or `file`."""
    value: float = 0
    """The last."""
    count: int = 0
    place: int = 0
    """How far into its source the last one stands."""
    values: set[float] = field(default_factory=set)
    line: str = ""
    number: str = ""
    file: str = ""
    is_real: bool = False
    """Not all are whole numbers."""
    first_place: int = 0
    rounds: dict[tuple[Path, str], float] = field(default_factory=dict)
    """The last value in each file, and in each fold or repetition."""
    is_overtaken: bool = False
    """What may be a summary follows the last one, with another value."""

    @property
    def is_of_one_round(self) -> bool:
        is_summary = _SPREAD.search(self.line) or _OF_ALL_ROUNDS.search(self.line)
        return len(set(self.rounds.values())) > 1 and not is_summary

    def __str__(self) -> str:
        end = max(self.line.rfind(self.number) + len(self.number), _SHOWN)
        line = " ".join(self.line[end - _SHOWN : end].split())
        last = f", the last of {self.count:,}" if self.count > 1 else ""
        return f"{self.value:.5g}{last}, in {self.file}: {'...' * (end > _SHOWN)}{line}"


def find_scores(folder: Path) -> dict[str, Score]:
    """By name. A name that an earlier source has taken gets its own source's as an ending."""
    found: dict[tuple[str, str], Score] = {}
    place = 0
    for source, path in sources(folder):
        where = [w for part in path.relative_to(folder).parts[-2:] for w in words_of(part) if split_of(w)]
        start = place
        rounds: dict[str, str] = {}
        closing: list[tuple[int, float]] = []
        for line, readings in _lines(path):
            place += 1
            cells = (f"{' '.join(words)} {number}" for words, number in readings if path.suffix in _TABLES)
            rounds.update(_ROUND.findall(";".join(cells) or line[:_MAX_LINE].lower()))
            closing += ((place, value) for value in _summaries(line, readings))
            for words, number in readings:
                if name := _name(words if any(map(split_of, words)) else [*where[-1:], *words]):
                    score = found.setdefault((source, name), Score(name, source, first_place=place))
                    score.value, score.place, score.count = float(number), place, score.count + 1
                    score.values.add(score.value)
                    score.line, score.number, score.file = line, number, path.name
                    score.is_real |= bool(_IS_SCORE.search(number))
                    score.rounds[path, repr(rounds)] = score.value
        for score in (score for score in found.values() if score.source == source and score.place > start):
            later = [value for where, value in closing if where > score.place]
            score.is_overtaken = (
                bool(later) and score.value not in later and "best so far" not in score.line.lower()
            )
    scores: dict[str, Score] = {}
    for score in (score for score in found.values() if score.is_real):
        if score.name in scores and scores[score.name].values == score.values:  # a copy of the same log
            continue
        score.name += f"_{score.source}" if score.name in scores else ""
        scores[score.name] = score
    return scores


def _summaries(line: str, readings: Sequence[Reading]) -> Iterator[float]:
    """The numbers that could be a test result, although their label names no split."""
    if not readings:  # such as a table's row
        text = LOG_PREFIX.sub("", line[:_MAX_LINE])
        yield from (float(number) for number in VALUE.findall(text) if "." in number)
    for words, number in readings:
        is_other = any(split_of(word) or rules_out_score(word) or word == "loss" for word in words)
        is_result = quantity_of(words) or _CLOSING.intersection(words) or _SPREAD.search(line)
        if is_result and not is_other and _IS_SCORE.search(number):
            yield float(number)


def sources(folder: Path) -> Iterator[tuple[str, Path]]:
    yield from (
        (name, folder / file)
        for name, file in (("output", LOG), ("logged", LOGGED))
        if (folder / file).exists()
    )
    written = (path for top in (FILES, FILES_ELSEWHERE) for path in (folder / top).rglob("*"))
    texts = sorted(path for path in written if path.suffix in _TEXT and path.is_file())
    yield from (("file", path) for path in texts[:_MAX_FILES])


def read_end(path: Path, whole: bool = False) -> str:
    with open_whole(path) as stream:
        stream.seek(0 if whole else max(0, stream.seek(0, os.SEEK_END) - MAX_BYTES))
        return COLOUR.sub("", stream.read().decode(errors="replace")).partition(f"\n{TRACEBACK}")[0]


def _lines(path: Path) -> Iterator[tuple[str, list[Reading]]]:
    text = read_end(path)
    lines = [line.strip() for line in text.splitlines() if line.strip() and len(line) < _MAX_LINE * 10]
    if path.suffix == ".json":
        with suppress(ValueError, RecursionError):
            lines = [json.dumps(json.loads(text))]
    if path.suffix in _TABLES and len(lines) > 1 and not VALUE.search(lines[0]):
        header, *rows = csv.reader(lines, delimiter="\t" if "\t" in lines[0] else ",")
        for row in rows:
            cells = [(label, cell.strip()) for label, cell in zip(header, row, strict=False)]
            yield ",".join(row), [(words_of(label), cell) for label, cell in cells if VALUE.fullmatch(cell)]
        return
    for line in lines:
        try:
            readings = list(in_json(json.loads(line), [])) if line.startswith(("{", "[{")) else None
        except (ValueError, RecursionError):
            readings = None
        yield line, list(in_text(line[:_MAX_LINE])) if readings is None else readings


def _name(words: Sequence[str]) -> str | None:
    """Its split and its last few words, if they name a split or a metric."""
    splits = [split for word in words if (split := split_of(word))]
    rest = [word for word in words if not split_of(word)]
    if (rest and rules_out_score(rest[-1])) or not (splits or quantity_of(rest)):
        return None
    if any(map(rules_out_score, rest[-3:])) and not (is_neutral(rest[-1]) or quantity_of(rest[-1:])):
        return None
    kept = [word for word in rest[-4:] if word in _KEPT or word.isdigit() or not is_neutral(word)]
    if splits[-1:] in ([], ["train"]) and not quantity_of(kept):
        return None
    return "_".join([*splits[-1:], *kept])
