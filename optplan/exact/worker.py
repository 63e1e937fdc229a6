"""A child process that solves one request after another, and the pool of idle ones."""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from optplan.core.processes import IMPORT_ROOT, kill_group
from optplan.exact.request import Backend, Finding

# The child imports this very copy of optplan, and nothing else from the folder around it.
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); import optplan; del sys.path[0]; "
    "from optplan.exact.child import serve; serve(*sys.argv[2:])"
)

_idle: list["Worker"] = []


class Worker:
    """The parent's end of a child. The child leads its own process group, out of reach of Ctrl-C."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # For the child's errors and its solver's files. CP-SAT and HiGHS can do without, on a full or read-only disk.
        self._folder, self._errors = "", Path(os.devnull)
        with suppress(OSError):
            self._folder = tempfile.mkdtemp(prefix="optplan-")
            (errors_file := Path(self._folder, "errors")).touch()
            self._errors = errors_file
        with self._errors.open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, IMPORT_ROOT, backend, self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | {"TMPDIR": self._folder, "TMP": self._folder, "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self._orders = cast(IO[bytes], self._process.stdin)
        self._findings = cast(IO[bytes], self._process.stdout)

    @classmethod
    def hire(cls, backend: Backend) -> "Worker":
        """An idle worker, by preference one that began with this backend, or else a new one."""
        for worker in sorted(_idle, key=lambda worker: worker._backend != backend):
            with suppress(ValueError):  # another thread was quicker
                _idle.remove(worker)
                if worker._process.poll() is None:
                    return worker
                worker.close()
        return cls(backend)

    def rest(self) -> None:
        _idle.append(self)

    def send(self, order: bytes) -> None:
        self._orders.write(order)
        self._orders.flush()

    def receive(self) -> Finding | None:
        """The next finding, or None at the end of a solve."""
        finding: Finding | None = pickle.load(self._findings)
        return finding

    def last_words(self) -> str:
        """Why the child ended, once its pipe has broken."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2)
        status, lines = self._process.returncode, []
        with suppress(OSError):
            lines = self._errors.read_text(errors="replace").strip().splitlines()
        cause = f"killed by signal {-status}" if status and status < 0 else f"exit status {status}"
        if status == -9:
            cause += ", as when memory runs out"
        return "; ".join([cause, *lines[-1:]])

    def kill(self) -> None:
        kill_group(self._process.pid)

    def close(self) -> None:
        """Clear up after a child that has ended or been killed."""
        self._process.wait()
        self._findings.close()
        with suppress(OSError):  # part of an order was never read
            self._orders.close()
        shutil.rmtree(self._folder, ignore_errors=True)


@atexit.register
def _dismiss_idle() -> None:
    while _idle:
        worker = _idle.pop()
        worker.kill()
        worker.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes must not talk to one child
