"""One command, run alone on given cores, with the wall time and the memory of its whole process tree."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.places import ROOT

MEGABYTE = 2**20
_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Usage:
    launched: float  # seconds since the Unix epoch
    wall_seconds: float
    peak_mb: int  # the largest sampled sum of resident memory; pages that processes share count in each
    exit_status: int
    last_error_line: str
    killed: str | None  # why


class _Watch(threading.Thread):
    """Samples a process tree, and ends it when it breaks a limit."""

    def __init__(self, pid: int, seconds: float, megabytes: float) -> None:
        super().__init__()
        self.root, self.seconds, self.megabytes = psutil.Process(pid), seconds, megabytes
        self.seen = {self.root}  # a child stays ours after its parent has gone
        self.finished = threading.Event()
        self.peak_mb = 0
        self.killed: str | None = None

    def run(self) -> None:
        deadline = time.monotonic() + self.seconds
        while not self.killed and not self.finished.wait(_SAMPLE_SECONDS):
            self.peak_mb = max(self.peak_mb, sum(map(_resident, self._tree())) // MEGABYTE)
            if self.peak_mb > self.megabytes:
                self.killed = f"killed above {self.megabytes:,.0f} MB"
            elif time.monotonic() > deadline:
                self.killed = f"killed after {self.seconds:g} s"
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def _tree(self) -> set[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            self.seen.update(self.root.children(recursive=True))
        self.seen = {process for process in self.seen if process.is_running()}
        return self.seen


def run_watched(command: Sequence[str], *, cores: int, seconds: float, megabytes: float) -> Usage:
    """Nothing that was seen to descend from the command outlives this call."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        launched, began = time.time(), time.monotonic()
        with _only_cores(cores):
            child = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=errors)
        watch = _Watch(child.pid, seconds, megabytes)
        watch.start()
        try:
            status = child.wait()
            wall_seconds = time.monotonic() - began
        finally:
            watch.finished.set()
            watch.join()
        errors.seek(0)
        last_line = errors.read().strip().rpartition("\n")[2]
    return Usage(launched, wall_seconds, watch.peak_mb, status, last_line, watch.killed)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _only_cores(count: int) -> Iterator[None]:
    """A child inherits the restriction. It holds a JVM's compiler and collector to the same cores as the rest."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0
