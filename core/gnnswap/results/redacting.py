"""A record without what must not be published: a script's arguments and output, and absolute paths."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from gnnswap.results.record import Record

_HIDDEN = re.compile(r"<hidden [0-9a-f]{12}>")
_ABSOLUTE = re.compile(r"""(?:^|(?<=[\s'"=:,(\[]))(?:(?:~\w*|\.\.)?/+[^\s/]|[A-Za-z]:\\)""")
_PLAIN = re.compile(r"[\w+-]*|[\d.eE+-]+")
"""A word, a number or a range of numbers."""
_NO_PATHS = ("target", "train_target", "metrics", "higher_is_better", "blocks")
"""An equation such as `acc /macs` only looks like a path."""


def redact(record: Record) -> dict[str, Any]:
    """Hidden text is replaced by its hash, so that runs which differed in it are still told apart."""
    document = {
        name: value if name in _NO_PATHS else without_paths(value) for name, value in record.document.items()
    }
    document["recipe"] = public_recipe(record)
    if record.kind == "script" and record.error:
        document["error"] = _hidden(record.error)  # it quotes the script's output
    if record.script.crash:
        document["training"]["crash"] = _hidden(record.script.crash)
    if record.tuning:
        document["tuning"] = public_tuning(record)
    # The hash of the run covers these, so it can no longer be computed from what is left.
    if any(document.get(name) != record.document.get(name) for name in ("recipe", "layer_options", "tuning")):
        document["key"] = record.key
    return document


def public_recipe(record: Record) -> dict[str, Any]:
    recipe = without_paths(record.recipe)
    if record.kind == "script" and record.recipe.get("arguments"):
        recipe["arguments"] = _hidden(str(record.recipe["arguments"]))
    return recipe


def public_tuning(record: Record) -> dict[str, Any]:
    """A script's searched values are arguments, so of those only numbers and single words are kept."""
    tuning = record.document["tuning"]
    if record.kind == "script":
        candidates = [
            each | {"values": _plain(each["values"]), "error": each.get("error") and _hidden(each["error"])}
            for each in tuning["candidates"]
        ]
        values = {name: _plain(tuning[name]) for name in ("ranges", "given", "chosen") if tuning.get(name)}
        tuning = tuning | values | {"candidates": candidates}
    return without_paths(tuning)


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        if all(_PLAIN.fullmatch(part.strip()) for part in str(value).split(","))
        else _hidden(value)
        for name, value in values.items()
    }


def without_paths(value: Any) -> Any:
    """Text is hidden from its first path to its end, as a path can have spaces in it."""
    if isinstance(value, Mapping):
        return {without_paths(key): without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(without_paths, value)]
    if isinstance(value, str) and ("/" in value or "\\" in value) and (path := _ABSOLUTE.search(value)):
        return value[: path.start()] + _hidden(value[path.start() :])
    return value


def _hidden(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]
    return text if _HIDDEN.fullmatch(text) else f"<hidden {digest}>"
