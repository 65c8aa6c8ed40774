"""Result folders, which appear whole or not at all, and which two commands can share."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from gnnswap.data.files import sha256
from gnnswap.errors import InputError
from gnnswap.plan.spec import RunSpec
from gnnswap.results.packed import TABLE, read_table
from gnnswap.results.record import FILES, FILES_ELSEWHERE, MODEL, RESULT, Record, read_record

SCRATCH = ".work"
ENSEMBLE = "ensemble.json"
_RUN_FOLDER = re.compile(r"seed\d+-[0-9a-f]{12}")


class Store:
    def __init__(self, root: Path, use_table: bool = False) -> None:
        """With `use_table`, a run in the folder's packed table counts as finished, though it has no model."""
        self.root = root.resolve()
        self._private = self.root / SCRATCH
        problems: list[str] = []
        self._packed = read_table(root / TABLE, problems) if use_table else {}
        if problems:
            raise InputError(f"{problems[0]}\nMove the table away, or name another --out.")

    def create(self) -> None:
        try:
            self._private.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot store results in {self.root}: {error.strerror}.") from error

    def trials(self) -> "Store":
        """Where tuning keeps its candidates. No report reads them."""
        return Store(self._private / "trials")

    def refits(self) -> "Store":
        """Where `refit` trains its models. No report reads them."""
        return Store(self._private / "refits")

    def path(self, spec: RunSpec) -> Path:
        return self.folder_of(spec.plugin, spec.dataset, spec.layer) / f"seed{spec.seed}-{spec.key}"

    def folder_of(self, *names: str) -> Path:
        return self.root.joinpath(*map(safe_name, names))

    def finished(self, spec: RunSpec) -> Record | None:
        """The spec's record if it ran to the end. A failed or damaged one is to be run again."""
        with suppress(InputError):
            if (record := read_record(self.path(spec))).ok:
                return None if damaged_file(record) else record
        packed = self._packed.get(spec.key)
        return packed if packed and packed.ok else None

    def lock(self, spec: RunSpec) -> BaseFileLock:
        """Held while a spec runs. The system releases it if its holder dies."""
        return FileLock(self._private / f"{spec.key}.lock")

    def saved(self, spec: RunSpec) -> Path:
        """Where an unfinished run keeps its state, once it has any. The caller must hold the spec's lock."""
        return self._private / f"{spec.key}.saved"

    def drop_saved(self, spec: RunSpec) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.saved(spec))

    def table_lock(self) -> BaseFileLock:
        return FileLock(self._private / "table.lock")

    @contextmanager
    def draft(self, spec: RunSpec) -> Iterator[Path]:
        """An empty folder to fill and then `publish`. The caller must hold the spec's lock."""
        for stale in self._private.glob(f"{spec.key}-*"):
            shutil.rmtree(stale, ignore_errors=True)
        holder = Path(tempfile.mkdtemp(prefix=f"{spec.key}-", dir=self._private))
        try:
            (holder / "new").mkdir()
            yield holder / "new"
        finally:
            shutil.rmtree(holder, ignore_errors=True)

    def publish(self, spec: RunSpec, draft: Path) -> Path:
        for file in filter(Path.is_file, draft.iterdir()):
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
        path = self.path(spec)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.rename(draft.with_name("old"))
        return draft.rename(path)


def damaged_file(record: Record) -> Path | None:
    """The first file of a finished run that is missing, or that is not as it was written."""
    assert record.path
    for name, checksum in record.checksums.items():
        path = record.path / Path(name).name
        if not path.is_file() or sha256(path) != checksum:
            return path
    if not record.checksums and (model := record.path / MODEL).exists():  # format 1 has only torch's own CRCs
        with (
            suppress(zipfile.BadZipFile, OSError, ValueError, EOFError, RuntimeError),
            zipfile.ZipFile(model) as archive,
        ):
            return model if archive.testzip() else None
        return model
    return None


def run_folders(root: Path, problems: list[str]) -> Iterator[Path]:
    """The result folders at any depth, damaged ones too. Unlistable folders are added to `problems`."""
    walk = os.walk(root, onerror=lambda error: problems.append(f"{error.filename}: {error.strerror}."))
    for parent, folders, files in walk if root.is_dir() else ():
        folders[:] = sorted(name for name in folders if name != SCRATCH)
        path = Path(parent)
        if ENSEMBLE in files:  # its runs are copies
            folders.clear()
        if RESULT in files or _RUN_FOLDER.fullmatch(path.name):
            folders[:] = [name for name in folders if name not in (FILES, FILES_ELSEWHERE)]
            yield path


def safe_name(name: str) -> str:
    """`name` as a folder name. Two names may become alike, but their runs' hashes still differ."""
    return re.sub(r"^\.|[^\w.=,+-]", "_", name)[:60] or "_"
