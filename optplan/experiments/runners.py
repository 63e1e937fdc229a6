"""Processes that make one call after another, so that a crash costs one run and nothing else."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, TypeVar, cast

from optplan.core.processes import follow_parent, kill_group, serving_command

Answer = TypeVar("Answer")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class CallError(Exception):
    """The function raised, or its process ended."""


class ClosedError(Exception):
    """The call was given up on purpose, which says nothing about it."""


class Runners:
    """As many processes as there are calls at once. They are out of reach of Ctrl-C, and end with their parent."""

    def __init__(self) -> None:
        self._lock, self._is_closed = Lock(), False
        self._idle: list[_Runner] = []
        self._all: list[_Runner] = []

    def call(self, function: Callable[..., Answer], *arguments: object) -> Answer:
        runner = self._hire()
        try:
            answer, fault = runner.ask((function, arguments))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if self._is_closed:
                raise ClosedError from None
            raise CallError(f"its process ended with exit status {runner.close()}") from None
        self._idle.append(runner)
        if fault:
            raise CallError(fault)
        return cast(Answer, answer)

    def _hire(self) -> "_Runner":
        with self._lock:
            if self._is_closed:
                raise ClosedError
            while self._idle:
                if (runner := self._idle.pop()).process.poll() is None:
                    return runner
            self._all.append(_Runner())
            return self._all[-1]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for runner in self._all:
            runner.close()


class _Runner:
    def __init__(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="optplan-")  # for whatever it leaves when it is killed
        self.process = subprocess.Popen(
            serving_command(__name__, self._scratch),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"TMPDIR": self._scratch},
            start_new_session=True,
        )
        self._calls, self._answers = cast(tuple[IO[bytes], IO[bytes]], (self.process.stdin, self.process.stdout))

    def ask(self, call: object) -> Any:
        pickle.dump(call, self._calls)
        self._calls.flush()
        return pickle.load(self._answers)

    def close(self) -> int:
        if self.process.returncode is None:
            kill_group(self.process.pid)
        status = self.process.wait()
        self._answers.close()
        with suppress(OSError):  # part of a call may be unread
            self._calls.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return status


def serve(scratch_folder: str) -> None:
    """The child's end. What it prints goes to standard error, away from its answers."""
    calls: SimpleQueue[tuple[Callable[..., object], tuple[object, ...]]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            follow_parent(scratch_folder)

    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        try:
            reply: tuple[object, str | None] = function(*arguments), None
        except Exception as error:
            reply = None, f"{type(error).__name__}: {error}"
        pickle.dump(reply, answers)
        answers.flush()
