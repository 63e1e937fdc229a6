"""The real command, while it or one of its Dask workers is killed."""

import csv
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.processes import have_ended, wait_until

pytestmark = pytest.mark.slow

SPEC = """
engines = {engines}
work_limit = 0.3
time_limit = 600
seeds = 3
[parameters]
load = [1, 2]
[[workloads]]
family = "mix"
size = 70
"""
# It waits for as long as the file `hold` exists, and leaves its process's id.
AGENT = """
import os, pathlib, time
def agent(request, cluster):
    while os.path.exists("hold"):
        pathlib.Path(f"held-{os.getpid()}").touch()
        time.sleep(0.05)
"""
QUIET = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json"


@pytest.fixture
def start(tmp_path):
    """Starts a module in the folder, and ends it with the test."""
    started = []
    (tmp_path / "slow.py").write_text(AGENT)

    def start(command):
        started.append(subprocess.Popen([sys.executable, "-m", *command.split()], cwd=tmp_path, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def held(folder):
    return [psutil.Process(int(path.name.removeprefix("held-"))) for path in folder.glob("held-*")]


def saved(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("runs/*.json")}


def rows(folder):
    with (folder / "runs.csv").open(newline="") as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_sweep_leaves_no_process_and_resumes_without_repeating(sign, status, start, tmp_path):
    spec = SPEC.format(engines=["greedy-early", "aligned-early", "slow.py:agent"]).replace("seeds = 3", "seeds = 1")
    (tmp_path / "spec.toml").write_text(spec)
    (tmp_path / "hold").touch()
    sweep, out = start("optplan experiment spec.toml -o out --jobs 1"), tmp_path / "out"
    wait_until(lambda: held(tmp_path) and len(saved(out)) == 2)
    family, before = psutil.Process(sweep.pid).children(recursive=True), saved(out)
    os.killpg(sweep.pid, sign)
    assert (sweep.wait(), len(family), saved(out)) == (status, 2, before)
    wait_until(lambda: have_ended(family))
    (tmp_path / "hold").unlink()
    assert start("optplan experiment spec.toml -o out").wait() == 0
    assert before.items() < saved(out).items()
    assert [row["status"] for row in rows(out)] == ["feasible"] * 6


def test_dask_gives_the_same_rows_although_a_worker_is_killed(start, tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC.format(engines=["auto", "online-exact", "slow.py:agent"]))
    start(f"distributed.cli.dask_scheduler --port 0 {QUIET}")
    workers = [
        start(f"distributed.cli.dask_worker --no-nanny --nthreads 1 --local-directory . {QUIET}") for _ in range(2)
    ]
    assert start("optplan experiment spec.toml -o local").wait() == 0
    wait_until((tmp_path / "scheduler.json").exists)
    address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
    (tmp_path / "hold").touch()
    sweep = start(f"optplan experiment spec.toml -o dask --scheduler {address}")
    wait_until(lambda: len(held(tmp_path)) == 2 and saved(tmp_path / "dask"))  # both are in the middle of a run
    families = [psutil.Process(worker.pid).children(recursive=True) for worker in workers]
    os.kill(workers[0].pid, signal.SIGKILL)
    wait_until(lambda: have_ended(families[0]))
    (tmp_path / "hold").unlink()
    assert sweep.wait() == 0
    assert rows(tmp_path / "dask") == rows(tmp_path / "local")
    assert len(rows(tmp_path / "dask")) == 18
    assert not psutil.Process(workers[1].pid).children()


def test_a_scheduler_that_is_not_there_is_named(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC.format(engines=["greedy-early"]))
    command = [sys.executable, "-m", "optplan", "experiment", "spec.toml", "--scheduler", "nonsense://127.0.0.1"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (process.returncode, "Traceback" in process.stderr) == (2, False)
    assert "cannot connect to the scheduler" in process.stderr
