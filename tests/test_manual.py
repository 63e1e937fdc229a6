"""The first examples that a newcomer meets, and the links between the pages."""

import re
from pathlib import Path

import pytest

from optplan.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_readme_gives_the_plan_that_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in block("README.md", "sh").splitlines():
        with pytest.raises(SystemExit, match="0"):
            main(command.split()[1:])
    shown = re.search(r"^Status .*?\n(?=```)", (ROOT / "README.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)[0]
    assert set(shown.splitlines()) <= set(capsys.readouterr().out.splitlines())
    exec(block("README.md", "python"), {})
    assert capsys.readouterr().out == "optimal 788 788\n"


def test_the_python_page_runs():
    names = {}
    exec(block("docs/python.md", "python"), names)
    assert names["result"].objective.bound == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
