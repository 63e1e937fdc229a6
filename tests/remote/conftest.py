import json
import shlex
from pathlib import Path

import pytest

from optplan.cli import main
from tests.support.mock_manager import MockManager


@pytest.fixture
def server(monkeypatch):
    return MockManager(monkeypatch)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, after saving each keyword's value as KEYWORD.json there."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, data in files.items():
            Path(f"{name}.json").write_text(json.dumps(data))
        with pytest.raises(SystemExit) as caught:
            main(shlex.split(command))
        return caught.value.code, *capsys.readouterr()

    return run
