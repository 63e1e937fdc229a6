import json
import sys
from functools import cache
from pathlib import Path

import pytest
import typer

from tests.support.manual import MODELS, exit_status

# Building the commands would take half the time of a short test.
_built_once = cache(typer.main.get_command)


@pytest.fixture(autouse=True)
def fresh_highs():
    """HiGHS fixes its number of threads once in a process, and then refuses to solve with another."""
    if highspy := sys.modules.get("highspy"):
        highspy.Highs.resetGlobalScheduler(True)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, after saving each keyword's value as KEYWORD.json there."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.main, "get_command", _built_once)

    def run(command, **files):
        for name, data in files.items():
            Path(f"{name}.json").write_text(json.dumps(data))
        return exit_status(command), *capsys.readouterr()

    return run


@pytest.fixture
def beside_the_models(tmp_path, monkeypatch):
    """Works in a folder that has `models`, as the manual's examples expect."""
    monkeypatch.chdir(tmp_path)
    Path("models").symlink_to(MODELS)
