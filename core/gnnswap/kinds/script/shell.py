"""The commands that a script gives to a shell, which knows nothing of the overlay.

Those that only make, copy, move or remove files are done in Python. Others that would change files are
refused.
"""

import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

from gnnswap.compat.repairs import Repairs
from gnnswap.errors import HopelessScript
from gnnswap.kinds.script.redirect import Redirect

_IN_PYTHON = ("mkdir", "rm", "cp", "mv", "touch")
_CHANGES_FILES = re.compile(
    r"(^|[;&|(]|\bxargs|-exec)\s*(\S*/)?"
    r"(rm|rmdir|cp|mv|mkdir|touch|ln|rsync|tee|wget|curl|tar|unzip|zip|g(un)?zip|pip3?|conda|sed -i|"
    r"git (-C \S+ )?(add|apply|checkout|clean|clone|commit|init|merge|pull|push|reset|restore|rm|switch))\b"
)
_HARMLESS = re.compile(r"(\S*/)?(python[\d.]*|git|nvidia-smi|uname|lscpu|echo|ls|cat|clear|fc-list|file)\b")
_OUTPUT = re.compile(r"(>>?)\s*([^\s&|;>]+)")


class Shell:
    def __init__(self, redirect: Redirect, note: Callable[[str], None], startup: Path) -> None:
        """`startup` is the folder that sets up a new interpreter which has it on its path."""
        self._redirect, self._note, self._startup = redirect, note, str(startup)

    def install(self, repairs: Repairs) -> None:
        def starting(real: Any, process: Any, args: Any, *more: Any, **options: Any) -> None:
            words = [os.fsdecode(word) for word in (args if isinstance(args, list | tuple) else [args])]
            text = words[0] if options.get("shell") else shlex.join(words)
            safe = self._safe(text, bool(options.get("shell")))
            if safe != text:
                args, options["shell"], options["executable"] = safe, True, None
            if options.get("cwd"):
                options["cwd"] = self._redirect.place(options["cwd"], "r")
            self.keep_startup(os.environ)
            if options.get("env") is not None:
                self.keep_startup(environment := dict(options["env"]))
                options["env"] = environment
            real(process, args, *more, **options)

        def system(real: Any, command: str) -> int:
            self.keep_startup(os.environ)
            return real(self._safe(command, True))

        repairs.wrap(os, "system", system)
        repairs.wrap(subprocess.Popen, "__init__", starting)

    def keep_startup(self, environment: MutableMapping[str, str]) -> None:
        """Put the startup folder on PYTHONPATH, which a script may replace for its children."""
        path = os.fspath(environment.get("PYTHONPATH", ""))
        if self._startup not in path.split(os.pathsep):
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [self._startup, path]))

    def _safe(self, text: str, in_shell: bool) -> str:
        """The command to run in place of `text`."""
        name = Path(next(iter(text.split()), "")).name
        if name in _IN_PYTHON and not re.search(r"[;&|<>`$]", text):
            try:
                _do(name, shlex.split(text)[1:])
            except (OSError, ValueError):
                return "exit 1"
            return "exit 0"
        if re.match(r"python[\d.]*$", name):
            with self._redirect.suspended():
                program = shutil.which(text.split()[0])
            if program and Path(program).parent.resolve() != Path(sys.executable).parent.resolve():
                self._note(f"The script starts {program}, whose files are neither redirected nor tracked.")
            if not in_shell:
                return text
        if _CHANGES_FILES.search(text):
            raise HopelessScript(
                f"The script runs `{text}`, which would change real files. If that prepares its data, do "
                "that step by hand first."
            )
        if not _HARMLESS.match(text) and "ldconfig" not in name:
            self._note(f"The script starts {name}, whose files are neither redirected nor tracked.")
        return _OUTPUT.sub(self._output, text) if in_shell else text

    def _output(self, match: re.Match[str]) -> str:
        path = self._redirect.place(match[2].strip("'\""), "a" if match[1] == ">>" else "w")
        return f"{match[1]} {shlex.quote(path)}"


def _do(name: str, words: list[str]) -> None:
    flags = "".join(word for word in words if word.startswith("-"))
    given = [os.path.expanduser(word) for word in words if not word.startswith("-")]
    paths = [path for word in given for path in sorted(glob.glob(word)) or [word]]
    for path in paths[:-1] if name in ("cp", "mv") else paths:
        if name == "mkdir":
            Path(path).mkdir(parents="p" in flags, exist_ok="p" in flags)
        elif name == "touch":
            Path(path).touch()
        elif name == "rm":
            if os.path.isdir(path) and "r" in flags.lower():
                shutil.rmtree(path)
            else:
                Path(path).unlink(missing_ok="f" in flags)
        elif name == "mv":
            shutil.move(path, paths[-1])
        elif not os.path.isdir(path):
            shutil.copy(path, paths[-1])
        elif re.search("[rRa]", flags):
            inside = os.path.basename(path.rstrip("/")) if os.path.isdir(paths[-1]) else ""
            shutil.copytree(path, os.path.join(paths[-1], inside), dirs_exist_ok=True)
