"""The first examples that a newcomer meets, and the links between the pages."""

import re

import pytest

from tests.support import manual
from tests.support.manual import ROOT, blocks, exit_status

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_readme_gives_the_plan_that_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in blocks(README, "sh")[0].splitlines():
        assert exit_status(command.removeprefix("optplan ")) == 0
    shown = re.search(r"^Status .*?\n(?=```)", README, re.DOTALL | re.MULTILINE)[0]
    assert set(shown.splitlines()) <= set(capsys.readouterr().out.splitlines())
    exec(blocks(README, "python")[0], {})
    assert capsys.readouterr().out == "optimal 788 788\n"


def test_the_python_page_runs():
    names = {}
    exec(blocks(manual.page("python"), "python")[0], names)
    assert names["result"].objective.bound == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
