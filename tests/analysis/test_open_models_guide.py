import re
from pathlib import Path

import pytest

from optplan.cli import main

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "open-models.md").read_text()


@pytest.fixture(autouse=True)
def beside_the_models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").symlink_to(ROOT / "models")


def test_the_commands(capsys):
    commands = re.findall(r"^\$ optplan (.*)\n(.*)$", GUIDE, re.MULTILINE)
    assert len(commands) == 2
    for command, shown in commands:
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
        assert capsys.readouterr().out.startswith(shown.removesuffix("..."))


@pytest.mark.parametrize("number", [0, 1])
def test_the_python(number):
    names = {}
    exec(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[number], names)
    assert names["accepted"]
