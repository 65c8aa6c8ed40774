"""A worker that stays between calls, and keeps an object in memory."""

import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from gnnswap.errors import GnnswapError
from gnnswap.execute.launcher import Arguments, Launcher, Returned

Kept = TypeVar("Kept")

_CALL, _ANSWER, _CALLS, _ANSWERS = "call", "answer", "calls", "answers"
_READY, _ENDED = b"r", b"e"


class Resident(Generic[Kept]):
    """Use it from one thread, and wait for each answer before the next call.

    Arguments and answers travel as files. A named pipe each way says when one is ready, so the worker ends
    when this process does.
    """

    def __init__(self, launcher: Launcher, make: Callable[[], Kept]) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=launcher.folder))
        self._failure: BaseException = GnnswapError("The worker has ended.")
        for name in (_CALLS, _ANSWERS):
            os.mkfifo(self._folder / name)
        # Opening a pipe both ways does not wait for its other end.
        self._calls, self._answers, ending = (
            open(self._folder / name, "r+b", buffering=0)  # noqa: SIM115, PTH123
            for name in (_CALLS, _ANSWERS, _ANSWERS)
        )

        def watch() -> None:
            with ending:
                try:
                    launcher.call(_serve, self._folder, make)
                except BaseException as error:
                    self._failure = error
                ending.write(_ENDED)

        threading.Thread(target=watch, daemon=True).start()

    def start(
        self, function: Callable[[Kept, *Arguments], Returned], *arguments: *Arguments
    ) -> Callable[[], Returned]:
        """Begin `function(kept, *arguments)`. The result waits for its answer. A failure ends the worker."""
        (self._folder / _CALL).write_bytes(pickle.dumps((function, arguments)))
        self._calls.write(_READY)
        return self._answer

    def close(self) -> None:
        self._calls.close()
        self._answers.close()

    def _answer(self) -> Any:
        if self._answers.read(1) == _ENDED:
            self._answers.write(_ENDED)  # for any later call
            raise self._failure
        return pickle.loads((self._folder / _ANSWER).read_bytes())


def _serve(folder: Path, make: Callable[[], object]) -> None:
    calls = os.open(folder / _CALLS, os.O_RDONLY | os.O_NONBLOCK)
    answers = os.open(folder / _ANSWERS, os.O_RDWR)
    os.set_blocking(calls, True)
    kept = make()
    while os.read(calls, 1):
        function, arguments = pickle.loads((folder / _CALL).read_bytes())
        (folder / _ANSWER).write_bytes(pickle.dumps(function(kept, *arguments)))
        os.write(answers, _READY)
