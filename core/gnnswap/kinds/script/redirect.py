"""Patching Python's file functions, so that a script works on its overlay."""

import builtins
import bz2
import errno
import functools
import glob
import io
import os
import shutil
import sys
import tarfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from gnnswap.compat.repairs import Repairs
from gnnswap.errors import GnnswapError
from gnnswap.kinds.script.listing import Entries, Entry
from gnnswap.kinds.script.overlay import Overlay, error
from gnnswap.kinds.script.seeds import subclass_like

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_ASKING = ("stat", "lstat", "access", "readlink", "listxattr", "getxattr", "statvfs")
_CHANGING = ("chmod", "chown", "utime", "truncate", "setxattr")
_COMPILED = {
    "torch": {"save": (1, "f", "w"), "load": (0, "f", "r")},
    "torch.jit": {"save": (1, "f", "w"), "load": (0, "f", "r")},
    "torch._C": dict.fromkeys(("ScriptModule.save", "ScriptFunction.save"), (1, "filename", "w")),
    "pyarrow.parquet": {
        "ParquetWriter.__init__": (1, "where", "w"),
        "ParquetFile.__init__": (1, "source", "r"),
        "read_table": (0, "source", "r"),
    },
    "pyarrow.feather": {"write_feather": (1, "dest", "w"), "read_table": (0, "source", "r")},
    "safetensors.torch": {"save_file": (1, "filename", "w"), "load_file": (0, "filename", "r")},
    "sqlite3": {"connect": (0, "database", "a")},
    "sqlite3.dbapi2": {"connect": (0, "database", "a")},
    "cv2": {"imwrite": (0, "filename", "w"), "imread": (0, "filename", "r")},
    "rdkit.Chem": {
        **dict.fromkeys(("SDWriter", "SmilesWriter"), (0, "fileName", "w")),
        **dict.fromkeys(
            ("SDMolSupplier", "MolFromMolFile", "MolFromMol2File", "MolFromPDBFile"), (0, "", "r")
        ),
    },
}
"""Functions that open a file without Python: the position and name of their path, and what they do."""


class Redirect:
    def __init__(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.binary: set[str] = set()
        """The files written in binary mode, as data is and logs are not."""
        self._writers: weakref.WeakSet[Any] = weakref.WeakSet()
        self._state = threading.local()
        self._directory = os.getcwd()
        """The script's working directory, which may exist only in the overlay."""

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """In this thread, the file functions are the real ones."""
        before, self._state.suspended = getattr(self._state, "suspended", False), True
        try:
            yield
        finally:
            self._state.suspended = before

    def stop(self) -> None:
        """A worker skips the interpreter's shutdown, which would flush the files that are still open."""
        for stream in list(self._writers):
            with suppress(OSError, ValueError):
                stream.flush()
        self._state.suspended = True

    def place(self, given: Any, mode: str) -> Any:
        """The real path for code that Python's functions do not reach. `mode` is r, w or a."""
        return self._on_path(lambda path: path, given, handler=lambda _, path: self._place(path, mode))

    def install(self, repairs: Repairs) -> None:
        overlay = self.overlay
        handlers: dict[str, Callable[..., Any]] = {
            **dict.fromkeys(_ASKING, lambda real, path, *a, **k: real(overlay.find(path), *a, **k)),
            **dict.fromkeys(
                _CHANGING, lambda real, path, *a, **k: real(overlay.writable(path, True), *a, **k)
            ),
            **dict.fromkeys(("remove", "unlink"), lambda _, path, **k: overlay.remove(path, folder=False)),
            "rmdir": lambda _, path, **k: overlay.remove(path, folder=True),
            "mkdir": lambda _, path, *a, **k: overlay.make_folder(path),
            "open": self._open,
        }
        for name, handler in handlers.items():
            if hasattr(os, name):
                self._patch(os, name, partial(self._on_path, handler=handler))
        for name, wrapper in (
            ("listdir", self._list),
            ("scandir", self._scan),
            ("chdir", self._enter),
            ("getcwd", lambda real: self._directory),
            ("rename", self._rename),
            ("replace", self._rename),
            ("symlink", self._link),
            ("link", self._link),
        ):
            self._patch(os, name, wrapper)
        self._patch(glob, "iglob", self._glob)
        self._patch(builtins, "open", self._open_file)
        for owner, name in ((io, "open"), (tarfile, "bltn_open"), (bz2, "_builtin_open")):
            setattr(owner, name, builtins.open)
        np.lib._datasource._file_openers._file_openers[None] = builtins.open  # type: ignore[attr-defined]
        vars(shutil).update(_use_fd_functions=False, _rmtree_impl=vars(shutil).get("_rmtree_unsafe"))
        for module, functions in _COMPILED.items():
            for name, where in functions.items():
                repairs.when_imported(module, partial(self._patch_compiled, name, where))
        repairs.when_imported("h5py", lambda h5py: self._patch(h5py.File, "__init__", self._open_hdf))
        repairs.when_imported("pyarrow", self._patch_arrow)
        sys.addaudithook(lambda event, args: self._opened(args[0], args[2]) if event == "open" else None)

    def _patch(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        real = getattr(owner, name)

        @functools.wraps(real, updated=())
        def patched(*args: Any, **kwargs: Any) -> Any:
            is_plain = getattr(self._state, "suspended", False) or kwargs.get("dir_fd") is not None
            return real(*args, **kwargs) if is_plain else wrapper(real, *args, **kwargs)

        setattr(owner, name, patched)

    def _patch_compiled(self, name: str, where: tuple[int, str, str], module: Any) -> None:
        *owners, name = name.split(".")
        self._patch(functools.reduce(getattr, owners, module), name, partial(self._call, where))

    def _patch_arrow(self, pyarrow: Any) -> None:
        """pandas writes Parquet files through this class."""
        real = pyarrow.OSFile

        def opening(cls: type, path: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            return real(self.place(path, mode[0]), mode, *args, **kwargs)

        pyarrow.OSFile = subclass_like(real, __new__=opening)

    def path_of(self, file: Any) -> str | None:
        """`resolve`, for a path or an open file."""
        return self.resolve(
            getattr(file, "name", None) if hasattr(file, "read") or hasattr(file, "write") else file
        )

    def resolve(self, given: Any) -> str | None:
        if not isinstance(given, str | bytes | os.PathLike) or not os.fspath(given):
            return None
        with self.suspended():
            return self.overlay.resolve(os.path.join(self._directory, os.fsdecode(given)))

    def _on_path(self, real: Any, path: Any, *args: Any, handler: Any, **kwargs: Any) -> Any:
        resolved = self.resolve(path)
        with self.suspended():
            return handler(real, resolved, *args, **kwargs) if resolved else real(path, *args, **kwargs)

    def _place(self, path: str, mode: str) -> str:
        if mode == "r":
            return self.overlay.find(path, reads=True)
        self.binary.add(path)
        if mode == "a":
            self.overlay.find(path, reads=True)
        return self.overlay.writable(path, keep=mode == "a")

    def _call(self, where: tuple[int, str, str], real: Any, *args: Any, **kwargs: Any) -> Any:
        position, name, mode = where
        if len(args) > position and not (isinstance(path := args[position], str) and path.startswith(":")):
            args = (*args[:position], self.place(args[position], mode), *args[position + 1 :])
        elif name in kwargs:
            kwargs[name] = self.place(kwargs[name], mode)
        return real(*args, **kwargs)

    def _open_hdf(self, real: Any, file: Any, name: Any, mode: str = "r", *args: Any, **kwargs: Any) -> None:
        real(file, self.place(name, mode if mode in ("r", "w") else "a"), mode, *args, **kwargs)

    def _open(self, real: Any, path: str, flags: int, *args: Any, **kwargs: Any) -> int:
        if not flags & _WRITING:
            return real(self.overlay.find(path, reads=True), flags, *args, **kwargs)
        if flags & os.O_EXCL and flags & os.O_CREAT and self.overlay.holders(path):
            raise error(errno.EEXIST, path)
        keep = not flags & os.O_TRUNC
        if keep and flags & os.O_RDWR and not flags & os.O_EXCL:
            self.overlay.find(path, reads=True)
        return real(self.overlay.writable(path, keep, bool(flags & os.O_APPEND)), flags, *args, **kwargs)

    def _open_file(self, real: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        """Through an opener, so that the file object keeps the name that the script gave."""
        if path := self.resolve(file):
            if "b" in mode and "w" in mode:
                self.binary.add(path)
            if len(args) < 6 and not kwargs.get("opener"):
                kwargs["opener"] = lambda name, flags: os.open(name, flags, 0o666)
        self._state.opening = True
        try:
            stream = real(file, mode, *args, **kwargs)
        finally:
            self._state.opening = False
        if path and stream.writable():
            self._writers.add(stream)
        return stream

    def _opened(self, file: Any, flags: int) -> None:
        """Every opening that came by another way than the patches, as an import's does."""
        state = vars(self._state)
        if state.get("suspended") or state.get("opening") or not (path := self.resolve(file)):
            return
        if flags & _WRITING:
            raise GnnswapError(f"The script writes {path} in a way that cannot be kept from the real file.")
        with self.suspended():
            self.overlay.watch.read(path)

    def _list(self, real: Any, path: Any = ".") -> list[Any]:
        return self._on_path(real, path, handler=lambda _, folder: self.overlay.names(folder))

    def _scan(self, real: Any, path: Any = ".") -> Any:
        if not self.resolve(path):
            return real(path)
        return Entries(iter([Entry(os.path.join(path, name), name) for name in os.listdir(path)]))

    def _glob(self, real: Any, pathname: Any, **options: Any) -> Any:
        start = glob.escape(os.path.join(self._directory, options.get("root_dir") or ""))
        if self.resolve(pattern := os.path.join(start, os.fsdecode(pathname))):
            with self.suspended():
                self.overlay.watch.searched(os.path.normpath(pattern), is_glob=True)
        return real(pathname, **options)

    def _enter(self, real: Any, path: Any) -> None:
        folder = self.resolve(path)
        with self.suspended():
            real(self.overlay.find(folder) if folder else path)
            self._directory = folder or os.getcwd()

    def _rename(self, real: Any, src: Any, dst: Any, **options: Any) -> None:
        source, target = self.resolve(src), self.resolve(dst)
        with self.suspended():
            if source and target:
                self.overlay.rename(source, target)
            elif source:
                raise error(errno.EXDEV, source)  # on which `shutil.move` copies and removes
            elif target:
                self.overlay.make_room(target)
                shutil.move(src, self.overlay.own.place(target))
            else:
                real(src, dst, **options)

    def _link(self, real: Any, src: Any, dst: Any, *args: Any, **kwargs: Any) -> None:
        """A link would let a write through to the real file, so a copy stands for it."""
        if not self.resolve(dst):
            return real(src, dst, *args, **kwargs)
        source = os.path.join(os.path.dirname(dst), src) if real.__name__ == "symlink" else src
        if os.path.exists(source):
            (shutil.copytree if os.path.isdir(source) else shutil.copyfile)(source, dst)
        return None
