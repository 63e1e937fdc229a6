"""Labelled rows of inert text, wrapped to the terminal."""

import shutil
import sys
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from optplan.cli.terminal import inert

WIDTH_IN_A_FILE = 200

Row = tuple[str, str]


def render(table: Table) -> str:
    width = None if sys.stdout.isatty() else WIDTH_IN_A_FILE
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(table)
    return "".join(line.rstrip() + "\n" for line in capture.get().splitlines())


def two_columns(rows: list[Row], title: str | None = None) -> Table:
    table = Table(box=None, pad_edge=False, show_header=False, title=title, title_justify="left", title_style="bold")
    table.min_width = len(title or "")
    table.add_column(overflow="fold", style=None if title else "bold")
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(inert, row))
    return table


def figures(rows: Sequence[Sequence[str]]) -> str:
    """A name and its figures on each line. Figures are never cut or wrapped: a narrow terminal gets narrower gaps."""
    rows = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    is_narrow = sys.stdout.isatty() and sum(widths) + 2 * (len(widths) - 1) > shutil.get_terminal_size().columns
    lines = []
    for row in rows:
        name, *rest = ((cell, " " * (width - cell_len(cell))) for cell, width in zip(row, widths, strict=True))
        lines.append((" " if is_narrow else "  ").join(["".join(name), *(padding + cell for cell, padding in rest)]))
    return "".join(line.rstrip() + "\n" for line in lines)
