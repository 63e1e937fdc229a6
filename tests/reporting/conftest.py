import shutil

import pytest

import optplan

# Left to itself, Chromium calls its maker's servers.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. The test fails if the page logs anything, raises, opens a dialog or makes a request."""
    troubles, pages = [], []

    def show(problem, result, **options):
        path = tmp_path / f"report-{len(pages)}.html"
        optplan.report(problem, result, path)
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 1400}, "offline": True, **options})
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(str(trouble)))
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        page.goto(path.as_uri())
        return page

    yield show
    for page in pages:
        page.context.close()
    assert troubles == []
