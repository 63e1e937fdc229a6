"""Render the saved rows of one or more runs as tables and plots."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commands.options import add_output_option
from benchmarks.measure import say
from benchmarks.plot import plot
from benchmarks.rows import Row, read_rows
from benchmarks.tables import comparison, contests
from optplan.core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", nargs="*", type=Path, help="(default: every run-*.jsonl in the output folder)")
    parser.add_argument("--plot", nargs="+", default=(), metavar="PROBLEM", help="plot only these")
    add_output_option(parser)


def execute(arguments: argparse.Namespace) -> None:
    rows = read_rows(arguments.rows or arguments.output.glob("run-*.jsonl"))
    if not rows:
        raise InputError("there are no saved rows; run the benchmark first")
    if unknown := set(arguments.plot) - {row.problem for row in rows}:
        raise InputError(f"there are no rows of {', '.join(sorted(unknown))}")
    render(rows, arguments.output, arguments.plot)


def render(rows: Sequence[Row], folder: Path, plotted: Sequence[str] = ()) -> None:
    """Rows with different settings are not compared: each such group gets its own tables and plot."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = []
    for settings in dict.fromkeys(row.settings for row in rows):
        group = [row for row in rows if row.settings == settings]
        parts.append(comparison(group))
        picture = f"progress-{settings.seconds:g}s-{settings.workers}w-seed{settings.seed}.png"
        if plot(contests(row for row in group if not plotted or row.problem in plotted), folder / picture):
            parts.append(f"![Value and bound over time]({picture})")
    markdown = "\n\n".join(parts)
    (folder / "tables.md").write_text(markdown + "\n", encoding="utf-8")
    print(markdown)
    say(f"Wrote tables.md and its plots to {folder}")
