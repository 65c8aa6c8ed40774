"""From the paths that a user names to the runs in them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from gnnswap.distilling.specs import is_student
from gnnswap.errors import InputError
from gnnswap.runs.record import RESULT, finished_spec
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import run_folders


def find_runs(
    paths: Iterable[Path], can_explain: Callable[[RunSpec], bool], skipped: Callable[[str], None]
) -> dict[Path, RunSpec]:
    """A run that is named must be explainable. In a folder of runs, those that are not are passed over."""
    found: dict[Path, RunSpec] = {}
    reasons: list[str] = []
    for path in paths:
        named = (path / RESULT).is_file()
        folders = list(run_folders(path, reasons))
        if not folders:
            raise InputError(f"There are no runs in {path}. Name a folder that `gnnswap run` has written.")
        for folder in folders:
            try:
                spec = finished_spec(folder)
                if is_student(spec):
                    raise InputError("A student has no hops or subgraphs to explain. Name its teacher's run.")
                if not can_explain(spec):
                    raise InputError(
                        f"The plugin {spec.plugin} has no `explain` hook, so it offers no insights."
                    )
            except InputError as error:
                if named:
                    raise
                reasons.append(str(error))
            else:
                found[folder.resolve()] = spec
    if not found:
        raise InputError("\n".join(["None of these runs can be explained.", *dict.fromkeys(reasons)]))
    for reason in dict.fromkeys(reasons):
        skipped(f"Skipped: {reason}")
    return found
