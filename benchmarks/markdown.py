"""Figures and tables as Markdown."""

import re
from collections.abc import Iterable, Sequence

from benchmarks.rows import Row

NOTHING = "-"


def number(amount: int | None) -> str:
    return NOTHING if amount is None else f"{amount:,}"


def percent(share: float | None) -> str:
    """Only nothing at all is shown as 0."""
    if share is None:
        return NOTHING
    return (
        "0 %" if share == 0 else "<0.01 %" if 0 < share < 1e-4 else f"{100 * share:.{2 if abs(share) < 0.01 else 1}f} %"
    )


def seconds(time: float | None) -> str:
    return NOTHING if time is None else f"{time:.{2 if time < 1 else 1}f}"


def times(factor: float | None) -> str:
    return NOTHING if factor is None else f"{factor:.2f}x"


def ratio(part: float | None, whole: float | None) -> float | None:
    return None if part is None or not whole else part / whole


def value_or_outcome(row: Row) -> str:
    return {"valid": number(row.value), "invalid": f"{number(row.value)} (invalid)"}.get(row.outcome, row.outcome)


def text(words: str) -> str:
    """Names and messages come from files, and must not become markup."""
    return re.sub(r"[\\`*_|<>\[\]&]", r"\\\g<0>", " ".join(words.split()))


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """The first column is a name, and the others hold figures."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    body = ([text(name), *figures] for name, *figures in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def section(title: str, *blocks: str) -> str:
    return "\n\n".join((f"### {title}", *blocks))


def conditions(rows: Sequence[Row]) -> str:
    """Where and with what the rows were measured."""
    versions = sorted({f"{name} {version}" for row in rows for name, version in row.versions.items()})
    return text(f"Hardware: {'; '.join(sorted({row.hardware for row in rows}))}. Versions: {', '.join(versions)}.")
