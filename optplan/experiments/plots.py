"""One measure against one axis: a line for each engine, and a panel for each value of the other axes."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from itertools import cycle
from typing import Any

from optplan.core.extras import needing_extra
from optplan.experiments.spec import Plot
from optplan.experiments.summary import BOUND, Summary

with needing_extra("plots", "drawing the plots"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

# Okabe and Ito's colours. There is one more marker, so that the pairs repeat late.
_COLOURS = ("#D55E00", "#E69F00", "#CC79A7", "#56B4E9", "#009E73", "#0072B2", "#777777")
_MARKERS = "v^<>soDP"
_SHARES = ("share", "gap", "utilisation", "peak")
_NAMES = {"auto": "optplan (auto)", BOUND: "proven bound"}
_TITLES = {
    "load": "load: demand over capacity",
    "share": "accepted {objective}, of all that is requested",
    "score": "accepted {objective}",
    "gap": "gap to the proven bound",
    "mean_wait": "mean wait (ms)",
}
_COLUMNS, _MOST_PANELS = 3, 60


def picture(plot: Plot, summaries: Sequence[Summary], objective: str) -> bytes | None:
    """A PNG file's content, or None if there is nothing to show, or too much."""
    panels: dict[str, list[Summary]] = defaultdict(list)
    for summary in summaries:
        if plot.y in summary.estimates:
            panels[", ".join(f"{axis} {value}" for axis, value in summary.point.items() if axis != plot.x)].append(
                summary
            )
    if not 0 < len(panels) <= _MOST_PANELS:
        return None
    columns, content = min(len(panels), _COLUMNS), BytesIO()
    lines, styles = math.ceil(len(panels) / columns), _styles(summaries)
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(3.4 + 4.2 * columns, 1.2 + 3.4 * lines), layout="constrained")
        handles: dict[str, Any] = {}
        for place, (title, shown) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(lines, columns, place, title=title)
            handles |= _panel(axes, plot, shown, styles)
            across, up = (_TITLES.get(name, name).format(objective=objective) for name in (plot.x, plot.y))
            axes.set(xlabel=across, ylabel=up)
        engines = [engine for engine in reversed(styles) if engine in handles]
        names = [_NAMES.get(engine, engine) for engine in engines]
        figure.legend([handles[engine] for engine in engines], names, loc="outside right center", frameon=False)
        # Matplotlib's warning about a letter that its font lacks would print that letter, even an escape.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            figure.savefig(content, format="png", dpi=120)
    return content.getvalue()


def _styles(summaries: Sequence[Summary]) -> dict[str, dict[str, Any]]:
    engines = dict.fromkeys(summary.engine for summary in summaries if summary.engine != BOUND)
    looks = zip(engines, cycle(_COLOURS), cycle(_MARKERS))
    styles = {engine: {"color": colour, "marker": marker, "linestyle": "-"} for engine, colour, marker in looks}
    return styles | {BOUND: {"color": "black", "marker": "_", "linestyle": "--"}}


def _panel(axes: Axes, plot: Plot, summaries: list[Summary], styles: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Numbers get lines with bands. Names get error bars side by side. Returns what the legend shows."""
    values, handles = list(dict.fromkeys(summary.point[plot.x] for summary in summaries)), dict[str, Any]()
    are_names = any(isinstance(value, str) for value in values)
    for rank, (engine, style) in enumerate(styles.items()):
        aside = 0.6 * ((rank + 0.5) / len(styles) - 0.5)
        points = [
            (values.index(x) + aside if are_names else x, each.mean, math.nan if each.margin is None else each.margin)
            for summary in summaries
            if summary.engine == engine
            for x, each in [(summary.point[plot.x], summary.estimates[plot.y])]
        ]
        if not points:
            continue
        xs, means, margins = zip(*sorted(points), strict=True)
        if are_names or len(values) == 1:
            unjoined: dict[str, Any] = style | {"linestyle": "none"}
            handles[engine] = axes.errorbar(xs, means, margins, capsize=2, **unjoined)
        else:
            [handles[engine]] = axes.plot(xs, means, linewidth=1.4, markersize=4.5, **style)
            low, high = (
                [mean + sign * margin for mean, margin in zip(means, margins, strict=True)] for sign in (-1, 1)
            )
            axes.fill_between(xs, low, high, color=style["color"], alpha=0.1, linewidth=0)
    if are_names:
        axes.set_xticks(range(len(values)), map(str, values))
    if plot.y in _SHARES:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.25)
    return handles
