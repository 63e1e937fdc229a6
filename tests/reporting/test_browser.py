import pytest

from tests.reporting.pages import HOSTILE, hostile, replanned, result_dict
from tests.support.builders import fixed, problem_dict, reservation, stage
from tests.support.results import first_rival_wins, two_rivals

pytestmark = pytest.mark.slow

LEFT, RIGHT, ROW = 56, 16, 22
YEAR = 365 * 86_400
BLUE, RED = [47, 111, 222], [212, 61, 79]


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def text(page, selector):
    settle(page)
    return page.text_content(selector)


def names(page):
    settle(page)
    return page.locator(".names button:visible").all_text_contents()


def x_of(page, share):
    return LEFT + share * (page.locator("#axis").bounding_box()["width"] - LEFT - RIGHT)


def hover(page, chart, share, y=10):
    """The tooltip, with the pointer at this share of the view."""
    page.locator(chart).first.hover(position={"x": x_of(page, share), "y": y})
    labels, values = (page.locator(f"#tooltip {tag}").all_text_contents() for tag in ("dt", "dd"))
    assert page.is_visible("#tooltip")
    return {"title": page.text_content("#tooltip b"), **dict(zip(labels, values, strict=True))}


def has_colour(page, chart, colour):
    settle(page)
    return page.locator(chart).first.evaluate(
        """(canvas, colour) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
            .some((_, at, pixels) => at % 4 === 0 && colour.every((part, index) => pixels[at + index] === part))""",
        colour,
    )


def test_a_replan_tells_load_and_reservations_on_hover(show):
    page = show(*replanned())
    assert names(page) == ["kept", "refused", "moved", "dropped", "added"]
    load = {"title": "memory at 4s", "Capacity": "5 MB", "Fixed": "1 MB", "Planned": "0 MB", "Free": "4 MB"}
    assert hover(page, ".load canvas", 0.45) == load | {"As promised": "8 MB"}
    moved = hover(page, "#gantt canvas", 0.25, 2.5 * ROW)
    expected = {"title": "moved", "User": "ann", "Window": "0 to 10s", "Promised": "4s to 6s", "Runs": "2s to 4s"}
    assert moved.items() >= (expected | {"Containers here": "1 of stage 0"}).items()
    assert hover(page, "#gantt canvas", 0.5, 1.5 * ROW)["Reason"] == "crowded out: no room for refused"
    assert has_colour(page, ".load canvas", BLUE)
    assert not page.is_visible("#excess")


def test_filters_reach_the_chart_the_load_and_the_tables(show):
    page = show(*replanned())
    page.select_option("#user", "bob")
    assert names(page) == ["dropped", "added"]
    assert page.locator("#rejections tbody button").all_text_contents() == ["dropped"]
    assert [hover(page, ".load canvas", share)["of it, matching"] for share in (0.25, 0.85)] == ["0 MB", "3 MB"]
    page.select_option("#fate", "added")
    assert names(page) == ["added"]
    page.fill("#search", "nobody")
    assert (names(page), text(page, "#count")) == ([], "0 in view, of 0 that match")


def test_zooming_and_sorting(show):
    page = show(*replanned())
    box = page.locator(".load canvas").bounding_box()
    page.mouse.move(box["x"] + x_of(page, 0.21), box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + x_of(page, 0.49), box["y"] + 20)
    page.mouse.up()
    assert text(page, "#range") == "2s to 5s"
    assert "dropped" not in names(page)
    page.click("#later")
    assert text(page, "#range") == "3s to 7s"
    page.click("#changes tbody button")
    assert text(page, "#range") == "5s to 9s"
    page.click("#whole")
    assert text(page, "#range") == "0 to 10s"
    for order in (["moved", "dropped", "added"], ["added", "dropped", "moved"]):
        page.click("#changes th:nth-child(3) button")
        assert page.locator("#changes tbody button").all_text_contents() == order


def test_series_repeat_in_the_load_and_the_chart(show):
    """Periods of 4 and 6 steps; the second series crosses a multiple of its period."""
    problem = problem_dict(
        reservation("four", 0, 2, stage(1), period=4),
        reservation("six", 5, 8, stage(2, duration=2), period=6),
        reservation("once", 0, 24, stage(4, duration=24)),
        fixed=[fixed(12, 24, 3)],
        max_period=12,
    )
    page = show(problem, result_dict(problem, {"four": [(0, 0, 1)], "six": [(0, 5, 1)], "once": [(0, 0, 1)]}))
    for step in (0, 1, 4, 5, 6, 7, 12, 23):
        planned = 4 + (step % 4 == 0) + 2 * (step % 6 in (5, 0))
        assert hover(page, ".load canvas", (step + 0.5) / 24)["Planned"] == f"{planned} MB"
    assert hover(page, "#gantt canvas", 18.5 / 24, 2.5 * ROW)["Containers here"] == "1 of stage 0"
    # The mean is 4 + 1/4 + 4/6, and 1.5 of fixed load.
    assert text(page, ".load .note") == "64% used, peak 10 MB"


def test_a_year_of_idle_time_hides_neither_a_peak_nor_a_reservation(show):
    problem = problem_dict(
        reservation("first", 0, 2, stage(3)),
        reservation("last", YEAR, YEAR + 2, stage(9)),
        reservation("pulse", 0, 2, stage(1), period=2),
    )
    page = show(problem, result_dict(problem, {"first": [(0, 0, 1)], "last": [(0, YEAR, 1)], "pulse": [(0, 0, 1)]}))
    assert names(page) == ["first", "pulse", "last"]
    assert text(page, ".load .note") == "5% used, peak 10 MB"
    assert has_colour(page, "#gantt canvas", BLUE)
    page.click(".names button >> text=last")
    assert hover(page, ".load canvas", 0.3)["Planned"] == "10 MB"


def test_an_overload_is_drawn_in_red(show):
    page = show(two_rivals(), result_dict(two_rivals(), {"a": [(0, 0, 2)], "b": [(0, 0, 1)]}))
    assert hover(page, ".load canvas", 0.25)["Over by"] == "3 MB"
    assert hover(page, "#gantt canvas", 0.25)["Outcome"] == "at fault"
    assert has_colour(page, ".load canvas", RED)
    assert page.is_visible("#excess")


def test_prices_and_progress_on_hover(show):
    prices = [{"limit": "capacity", "resource": "memory", "starts": [0], "ends": [1000], "prices": [1e-6]}]
    progress = [
        {"seconds": at, "value": value, "bound": 5, "source": "search"} for at, value in enumerate((None, 2, 3))
    ]
    page = show(two_rivals(), first_rival_wins() | {"prices": prices, "progress": progress})
    assert [hover(page, "#prices canvas", share)["memory"] for share in (0.25, 0.75)] == ["0.36", "0"]
    assert hover(page, "#progress", 0.6) == {
        "title": "From 1 s",
        "Value": "2",
        "Bound": "5",
        "Last improved by": "search",
    }


def test_text_stays_text(show):
    page = show(*hostile())
    assert names(page) == [name + end for end in ("", "!") for name in HOSTILE]
    for row, name in enumerate(HOSTILE):
        assert hover(page, "#gantt canvas", 0.5, (row + 0.5) * ROW).items() >= {"title": name, "User": name}.items()
        assert page.locator("img, #tooltip b *, .names button *").count() == 0
    page.select_option("#user", HOSTILE[5])
    assert names(page) == [HOSTILE[5], HOSTILE[5] + "!"]


@pytest.mark.parametrize(
    ("problem", "status"),
    [
        (problem_dict(), "feasible"),
        (problem_dict(reservation("a", 5, 5, stage()), capacity=0), "feasible"),
        (problem_dict(reservation("a", -1e12, 1e12, stage(), period=7), now=1e12), "feasible"),
        (replanned()[0], "infeasible"),
    ],
)
def test_a_page_with_nothing_placed_still_works(show, problem, status):
    page = show(problem, result_dict(problem, {}, status), viewport={"width": 400, "height": 800}, color_scheme="dark")
    for button in ("#zoom-in", "#earlier", "#zoom-out", "#whole"):
        page.click(button)
    assert len(names(page)) == len(problem["reservations"])
    assert hover(page, ".load canvas", 0.5)["Planned"] == "0 MB"
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_without_scripts_the_tables_are_whole(show):
    problem = problem_dict(*(reservation(f"r{number}", 0, 2, stage()) for number in range(20)))
    page = show(problem, result_dict(problem, {}), java_script_enabled=False)
    assert page.locator("#rejections tbody tr:visible").count() == 20


def test_ten_thousand_reservations(show):
    asked = [reservation(f"r{at}", at, at + 4, stage(1, 2), stage(2), user=f"u{at % 50}") for at in range(10_000)]
    problem = problem_dict(*asked)
    page = show(problem, result_dict(problem, {f"r{at}": [(0, at, 1), (1, at, 1)] for at in range(0, 10_000, 2)}))
    assert text(page, "#count") == "40 in view, of 10,000"
    assert page.locator("*").count() < 1500
    page.fill("#search", "R7654")
    assert names(page) == ["r7654"]
    assert hover(page, "#gantt canvas", 0.31)["Runs"] == "2h7m34s to 2h7m36s"
    page.fill("#search", "")
    page.click("#whole")
    assert text(page, "#count") == "10,000 in view, of 10,000"
    page.evaluate("document.getElementById('gantt').scrollTop = 1e9")
    assert names(page)[-1] == "r9999"
    page.click("#rejections .more button")
    assert text(page, "#rejections .more span") == "212 of 5,000"
