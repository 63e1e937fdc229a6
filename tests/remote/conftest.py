import json
import shlex
from functools import cache
from pathlib import Path

import pytest
import typer

from optplan.cli import main
from tests.support.mock_manager import MockManager

# Building the commands would take half the time of these tests.
_built_once = cache(typer.main.get_command)


@pytest.fixture
def server(monkeypatch):
    return MockManager(monkeypatch)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, after saving each keyword's value as KEYWORD.json there."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.main, "get_command", _built_once)

    def run(command, **files):
        for name, data in files.items():
            Path(f"{name}.json").write_text(json.dumps(data))
        with pytest.raises(SystemExit) as caught:
            main(shlex.split(command))
        return caught.value.code, *capsys.readouterr()

    return run
