"""The package as a stranger gets it: built, installed in a new environment, and run far from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from optplan.cli.example import EXAMPLES

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("installed")


@pytest.fixture(scope="module")
def installed(folder):
    """Runs a program of the new environment, which has the wheel and none of the extras."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, status=0):
        process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        return process.stdout + process.stderr

    run(sys.executable, "-m", "venv", "env")
    pip = folder / "env" / "bin" / "pip"
    run(pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    run(pip, "install", "--no-compile", *folder.glob("dist/*.whl"))
    return lambda program, *arguments, **options: run(folder / "env" / "bin" / program, *arguments, **options)


def test_an_example_is_written_solved_and_reported(installed, folder):
    installed("optplan", "example")
    # The exact solver needs no compiling, which would take longer than all the rest.
    installed("optplan", "solve", "etl-night.json", "-o", "result.json", "--engine", "cpsat", "--time-limit", "3")
    installed("optplan", "report", "etl-night.json", "result.json", "-o", "report.html")  # which checks the plan
    assert "billing-close" in (folder / "report.html").read_text("utf-8")


def test_the_package_has_its_types_and_every_example(installed, folder):
    package = Path(installed("python", "-c", "import optplan; print(optplan.__path__[0])").strip())
    assert package.is_relative_to(folder)
    assert (package / "py.typed").is_file()
    assert {path.stem for path in package.glob("models/*.json")} == EXAMPLES.keys()


def test_a_missing_extra_says_what_to_install(installed, folder):
    (folder / "sweep.toml").write_text('engines = ["greedy-early"]\n[[workloads]]\nfamily = "mix"\nsize = 5\n')
    said = installed("optplan", "experiment", "sweep.toml", "--scheduler", "tcp://127.0.0.1:1", status=2)
    assert "pip install '.[cluster]'" in said
