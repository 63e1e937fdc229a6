import sys
import time

import psutil

from benchmarks.process import run_watched


def run(code, seconds=60, megabytes=4096):
    return run_watched([sys.executable, "-S", "-c", code], cores=1, seconds=seconds, megabytes=megabytes)


def test_it_reports_the_status_and_the_last_error():
    usage = run("import sys; print('first', file=sys.stderr); sys.exit('last')")
    assert (usage.exit_status, usage.last_error_line, usage.killed) == (1, "last", None)


def test_an_overrun_is_killed():
    assert run("import time; time.sleep(50)", seconds=0.1).killed == "killed after 0.1 s"


def test_the_memory_of_a_child_counts_and_the_child_is_killed_too(tmp_path):
    note = tmp_path / "pid"
    child = f"import os, time; open({str(note)!r}, 'w').write(str(os.getpid())); b = b'x' * 2**27; time.sleep(500)"
    usage = run(f"import subprocess, sys; subprocess.run([sys.executable, '-S', '-c', {child!r}])", megabytes=100)
    assert usage.killed == "killed above 100 MB"
    assert usage.peak_mb > 100
    assert has_ended(int(note.read_text()))


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        for _ in range(400):
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        return True
    return False
