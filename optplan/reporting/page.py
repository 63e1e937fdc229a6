"""Filling the templates. The styles, the scripts and the data all go inside the page."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from optplan.core.skyline import Span
from optplan.core.version import __version__
from optplan.core.words import clock, duration
from optplan.reporting import headline, tables
from optplan.reporting.chart_data import chart_data
from optplan.reporting.review import Review

# They become one script, so each may use the names of those before it.
_SCRIPTS = (
    *("words", "curves", "model", "tooltip", "plot", "timeline"),
    *("overview", "load", "details", "gantt", "prices", "progress", "tables", "main"),
)


def page(review: Review, title: str) -> str:
    data = chart_data(review)
    script = "\n".join(files(__package__).joinpath("scripts", f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    template = _environment().get_template("page.html")
    return template.render(
        title=title,
        review=review,
        headline=headline,
        tables=tables,
        data=data,
        interval=lambda span: _interval(span, data["hasDates"]),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["number"] = "{:,}".format
    return environment


def _interval(span: Span, has_dates: bool) -> str:
    """The day is said once."""
    first, last = (clock([instant])(instant) if has_dates else duration(instant) for instant in span)
    return f"{first} to {last.removeprefix(first.split()[0] + ' ')}"
