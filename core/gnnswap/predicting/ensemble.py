"""An ensemble's folder: copies of its runs and of the user's code behind them, listed in ensemble.json."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import msgspec
from filelock import FileLock

from gnnswap.errors import InputError
from gnnswap.execute.launcher import Launcher
from gnnswap.output import write_whole
from gnnswap.plan.spec import RunIdentity
from gnnswap.plugins.registry import Registry
from gnnswap.predicting.held_out import HeldOut
from gnnswap.predicting.intervals import Interval
from gnnswap.predicting.tasks import Subject, check_one_task
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import LOG, MODEL, PREDICTIONS, RESULT, Record, Scores
from gnnswap.results.store import ENSEMBLE, SCRATCH
from gnnswap.text import listed

FORMAT = 1
BEST = "best"
"""The ensemble that `select` keeps in its folder."""
_CODE = "code"
_RUN_FILES = (RESULT, MODEL, PREDICTIONS, LOG)


@dataclass(frozen=True)
class Evidence:
    """What held-out graphs showed of some runs' mean."""

    metrics: Scores
    graphs: int
    interval: Interval | None
    """None if the graphs were too few."""

    @classmethod
    def of(cls, held_out: HeldOut, refits: Sequence[Record] = ()) -> "Evidence":
        return cls(held_out.scores(), len(held_out.labels), held_out.interval(refits))


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """ensemble.json. A format later than `FORMAT` is refused."""

    format: int = FORMAT
    subject: Subject
    members: tuple[str, ...]
    """The models' result folders. Those of a refit have no predictions.csv."""
    held_out: Evidence
    refit_of: tuple[str, ...] = ()
    """For a refit: the runs that `held_out` was measured on."""
    plugin_files: dict[str, str] = field(default_factory=dict)
    """For each path under a member's `files`, where its copy is."""
    import_roots: tuple[str, ...] = ()
    """The folders under `code` from which the plugins import their local modules."""

    def __post_init__(self) -> None:
        if not self.members:
            raise ValueError("it lists no members")
        for path in map(PurePosixPath, (*self.members, *self.plugin_files.values(), *self.import_roots)):
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise ValueError(f"the path {path} is not inside its folder")


def read_manifest(folder: Path) -> Manifest:
    path = folder / ENSEMBLE
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise InputError(f"{path} does not describe a gnnswap ensemble.")
    if document["format"] > FORMAT:
        raise InputError(
            f"{path} has format {document['format']}, newer than this gnnswap's {FORMAT}. Upgrade it."
        )
    try:
        return msgspec.convert(document, Manifest)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def read_members(folder: Path, manifest: Manifest) -> list[Record]:
    """Their `files` are the copies in `folder`."""
    members = []
    for name in manifest.members:
        if not (folder / name).is_dir():
            raise InputError(f"The ensemble {folder} lacks its model {name}. Copy the whole folder.")
        run = read_model_record(folder / name, refit=bool(manifest.refit_of))
        if _name_of(run) != name or set(run.files) - manifest.plugin_files.keys():
            raise InputError(f"{run.path} is not the model that the ensemble was made with.")
        files = tuple(str(folder.resolve() / manifest.plugin_files[file]) for file in run.files)
        members.append(replace(run, files=files))
    return members


def check_replaceable(folder: Path, run: RunIdentity) -> None:
    """Refuse, before any training, a folder that holds anything but an ensemble for the same data."""
    try:
        held = {entry.name for entry in folder.iterdir()}
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"Cannot keep a model in {folder}: {error.strerror}. Name another --out.") from None
    if not held:
        return
    remedy = "Move it away, or name another --out."
    if ENSEMBLE not in held:
        raise InputError(f"{folder} is not an ensemble, and would be replaced. {remedy}")
    try:
        manifest = read_manifest(folder)
    except InputError as error:
        raise InputError(f"{error}\n{folder} would be replaced. {remedy}") from None
    if found := list(manifest.subject.differences(Subject.of(run))):
        raise InputError(
            f"{folder} holds the model of another task: they differ in {listed(found)}. {remedy}"
        )
    if bool(manifest.refit_of) != (run.kind == "refit"):
        kind = "a refit" if manifest.refit_of else "models that were scored on held-out graphs"
        raise InputError(f"{folder} holds {kind}, which would be lost. {remedy}")
    others = held - {ENSEMBLE, _CODE, ".DS_Store", *manifest.members}
    inside = (file for name in manifest.members for file in (folder / name).glob("[!.]*"))
    others |= {str(file.relative_to(folder)) for file in inside if file.name not in _RUN_FILES}
    if others:
        raise InputError(
            f"{folder} would be replaced, and {listed(sorted(others))} in it lost. "
            "Move that away, or name another --out."
        )


def write_ensemble(members: Sequence[Record], folder: Path) -> Scores:
    """Copy runs of one task into `folder`. Returns the scores of their mean on their held-out graphs."""
    check_one_task(members)
    members = list({member.key: member for member in members}.values())
    evidence = Evidence.of(HeldOut.of(members))
    keep(members, folder, evidence)
    return evidence.metrics


def keep(
    members: Sequence[Record], folder: Path, evidence: Evidence, refit_of: Sequence[Record] = ()
) -> None:
    """The folder appears whole or not at all."""
    files = list(dict.fromkeys(file for member in members for file in member.files))
    modules: Mapping[str, str] = {}
    if files:
        with Launcher() as launcher:  # finding them runs the user's files
            modules = launcher.call(_local_modules, files)
    with _replacing(folder, members[0]) as draft:
        for member in members:
            assert member.path
            (copy := draft / _name_of(member)).mkdir()
            for file in filter(Path.exists, (member.path / name for name in _RUN_FILES)):
                _copy(file, copy / file.name)
            read_model_record(copy, refit=bool(refit_of))
        places = _copy_code(files, modules, draft)
        manifest = Manifest(
            subject=Subject.of(members[0]),
            members=tuple(map(_name_of, members)),
            held_out=evidence,
            refit_of=tuple(map(_name_of, refit_of)),
            plugin_files={
                stated: places[file]
                for member in members
                for stated, file in zip(member.document["files"], member.files, strict=True)
            },
            import_roots=tuple(dict.fromkeys(places[root] for root in modules.values())),
        )
        write_whole(draft / ENSEMBLE, json.dumps(msgspec.to_builtins(manifest), indent=1) + "\n")


def _name_of(run: Record) -> str:
    return f"seed{run.seed}-{run.key}"


def _local_modules(files: Sequence[str]) -> dict[str, str]:
    return Registry(files).modules


def _copy_code(files: Sequence[str], modules: Mapping[str, str], draft: Path) -> dict[str, str]:
    """Where each file and import root is in `draft`. They keep their places relative to each other."""
    if not files:
        return {}
    top = os.path.commonpath([*(Path(file).parent for file in files), *modules.values()])
    paths = (*files, *modules, *modules.values())
    places = {path: (_CODE / Path(path).relative_to(top)).as_posix() for path in paths}
    for file in (*files, *modules):
        (draft / places[file]).parent.mkdir(parents=True, exist_ok=True)
        _copy(Path(file), draft / places[file])
    return places


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    with target.open("rb") as stream:
        os.fsync(stream.fileno())


@contextmanager
def _replacing(folder: Path, run: RunIdentity) -> Iterator[Path]:
    """An empty folder to fill. It is made where no report looks."""
    real = folder.resolve()
    try:
        (scratch := real.parent / SCRATCH).mkdir(parents=True, exist_ok=True)
        holder = Path(tempfile.mkdtemp(prefix="ensemble-", dir=scratch))
        draft, old = holder / "new", holder / "old"
        try:
            draft.mkdir()
            yield draft
            with FileLock(scratch / "ensemble.lock"):
                check_replaceable(folder, run)
                with suppress(FileNotFoundError):
                    real.rename(old)
                draft.rename(real)
        finally:
            if old.exists() and not real.exists():
                old.rename(real)
            shutil.rmtree(holder, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot keep the model in {folder}: {error}.") from error
