"""Saying why a script failed: its own last frames, the cause and the remedy."""

import ast
import errno
import gc
import importlib.util
import os
import re
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from contextlib import suppress

import torch
from torch import nn

from gnnswap.errors import GnnswapError
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.found import TRACEBACK
from gnnswap.kinds.script.site import CHILD, swapped_in
from gnnswap.kinds.script.sources import local_sources
from gnnswap.plugins.sources import is_local
from gnnswap.swap.swapped import Swapped

_FRAMES = 3
_EXHAUSTED = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EIO)
_KILLED = re.compile(
    r"can't allocate memory|out of memory|killed by signal|exited unexpectedly|"
    r"terminated abruptly|SIGKILL|SIGTERM"
)
"""How torch, process pools and `subprocess` say that memory ran out or that a process was killed."""
_DISTRIBUTIONS = {
    "Bio": "biopython",
    "PIL": "pillow",
    "community": "python-louvain",
    "cv2": "opencv-python",
    "dotenv": "python-dotenv",
    "hydra": "hydra-core",
    "igraph": "python-igraph",
    "IPython": "ipython",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}


def describe_failure(error: BaseException, command: ScriptCommand) -> str:
    print(f"\n{TRACEBACK}", file=sys.__stderr__, flush=True)
    traceback.print_exception(error, file=sys.__stderr__)
    if isinstance(error, SystemExit):
        if error.__context__:  # as Hydra leaves it
            return describe_failure(error.__context__, command)
        reason = f"status {error.code}" if isinstance(error.code, int) else repr(str(error.code))
        frames = traceback.extract_tb(error.__traceback__)
        usage = " It does not take these arguments." if frames[-1].filename.endswith("argparse.py") else ""
        return f"The script exited with {reason}.{usage}"
    causes = list(_chain(error))
    missing = next((each for each in causes if isinstance(each, ModuleNotFoundError)), None)
    if missing and (text := _missing_packages(missing, command)):
        return text
    error = next((each for each in causes if isinstance(each, GnnswapError)), error)
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_own(frame.filename)]
    lines = [f"  {_short(frame.filename)}:{frame.lineno}: {frame.line}" for frame in own[-_FRAMES:]]
    cause = str(error) if isinstance(error, GnnswapError) else f"{type(error).__name__}: {error}"
    return "\n".join([f"The script failed: {cause.strip()}", *lines, *_remedy(error), ""])


def is_machines_fault(error: BaseException) -> bool:
    """Whether memory, the disk or the network gave out, or a process was killed."""
    if isinstance(error, SystemExit) and error.__context__:
        return is_machines_fault(error.__context__)
    return any(
        isinstance(each, MemoryError | torch.OutOfMemoryError | ConnectionError | KeyboardInterrupt)
        or (isinstance(each, OSError) and (each.errno in _EXHAUSTED or _is_of_download(each)))
        or _KILLED.search(str(each))
        for each in _chain(error)
    )


def _is_of_download(error: OSError) -> bool:
    return type(error).__module__.startswith(("urllib", "aiohttp", "requests"))


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _remedy(error: BaseException) -> Iterator[str]:
    last = traceback.extract_tb(error.__traceback__)[-1].filename
    if isinstance(error, AttributeError) and isinstance(error.obj, nn.Module) and swapped_in(error.obj):
        yield "It reaches into a layer that was replaced, and the new layer has other attributes."
    elif isinstance(error, FileNotFoundError):
        yield "Prepare the data as the repository says, and start exec in the directory that it names."
    elif isinstance(error, OSError) and _is_of_download(error):
        yield "It could not download its data. Put the files where it expects them."
    elif isinstance(error, ImportError) and error.name and error.path and not _is_own(error.path):
        yield f"The installed {error.name} lacks that name. Install the release that the repository asks for."
    elif "gnnswap/layers" in last:
        yield "The error arose inside the new layer."
    elif isinstance(error, KeyError | RuntimeError | AssertionError) and _handles_weights(error):
        yield (
            "A layer gets its new weights at its first call, so a copy or a list of the weights from before "
            "that, as for a moving average, no longer fits. Call the model once before copying it."
        )


def _handles_weights(error: BaseException) -> bool:
    """Whether it arose in a loop over weights, outside any model's call, once a layer had been replaced."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if any(frame.f_code.co_name in ("_call_impl", "backward", "step") for frame in frames):
        return False
    if isinstance(error, KeyError):
        is_about_weights = str(error).endswith(("weight'", "bias'")) or f"{CHILD}." in str(error)
    elif isinstance(error, AssertionError):
        is_about_weights = any(f"{CHILD}.layer." in v for v in frames[-1].f_locals.values() if type(v) is str)
    else:
        has_weight = any(isinstance(value, nn.Parameter) for value in frames[-1].f_locals.values())
        is_about_weights = has_weight and ("shape" in str(error) or "size" in str(error))
    return is_about_weights and any(type(each) is Swapped for each in gc.get_objects())


def _missing_packages(error: ModuleNotFoundError, command: ScriptCommand) -> str | None:
    """None if a package is there, and only lacks the module."""
    first = (error.name or "").partition(".")[0]
    if not first or _is_importable(first):
        return None
    sources = local_sources(command)
    folders = {folder for path in sources for folder in path.parents[:2]}
    names = {first: None}
    for source in sources.values():
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            names |= dict.fromkeys(_required(ast.parse(source)))
    missing = [name for name in names if not _is_importable(name)]
    local = {
        name: folder
        for name in missing
        for folder in folders
        if (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py"))
    }
    if first in local:
        return f"The script imports its own {first}, which is not on its path. Set PYTHONPATH={local[first]}"
    missing = [name for name in missing if name not in local]
    packages = " ".join(_DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in missing)
    return (
        f"The script imports packages that are not installed: {', '.join(missing)}. Check their names "
        f"against the repository's requirements, then:\n  pip install {packages}\n"
    )


def _required(node: ast.AST) -> Iterator[str]:
    """The top-level names imported under `node`, other than within `try`."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0]
    elif not isinstance(node, ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from _required(child)


def _is_importable(name: str) -> bool:
    return name in sys.modules or importlib.util.find_spec(name) is not None


def _is_own(file: str) -> bool:
    return is_local(file) and not file.startswith(tempfile.gettempdir())  # where PyG generates code


def _short(file: str) -> str:
    return min(file, os.path.relpath(file), key=len)
