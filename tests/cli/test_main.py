import subprocess
import sys

import optplan


def test_version(run):
    assert run("--version") == (0, f"optplan {optplan.__version__}\n", "")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "optplan", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in process.stderr.splitlines()}
    assert "solve" in process.stdout
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "ortools", "pulp", "pydantic", "rich"}
