"""Names for a model's columns that any solver can read, and that lead back to the reservations."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from optplan.exact.formulation import Formulation

# CBC takes names of up to 100 characters, and some readers lines of up to 255.
_LONGEST_HINT, _LEGEND_WIDTH = 24, 100


def column_names(formulation: Formulation, ids: Sequence[str]) -> list[tuple[str, str | None]]:
    """For each column: a name such as `r3_orders_import__accepted`, and the id of its reservation."""
    found: dict[int, tuple[str, str]] = {}
    for admission, timings in formulation.jobs:
        # Of two meanings for one column, the later one names it.
        meanings = {column: f"s{each.stage}_{meaning}" for each in timings for column, meaning in each.meanings()}
        meanings |= {column: f"s{stage}_chosen" for stage, column in admission.placed.items()}
        meanings[admission.accepted] = "accepted"
        if admission.at_home is not None:
            meanings[admission.at_home] = "unmoved"
        index = admission.job.index
        hint = "_".join(re.findall("[A-Za-z0-9]+", ids[index]))[:_LONGEST_HINT]
        prefix = f"r{index}_{hint}".rstrip("_")
        for column, meaning in meanings.items():
            found[column] = f"{prefix}__{meaning.replace('-', 'm')}", ids[index]
    return [*(found[column] for column in range(len(formulation.model.upper) - 1)), ("zero", None)]


def legend(ids: Sequence[str]) -> Iterator[str]:
    """Lines such as `r3 a%20b`. A long id goes on in further lines with the same number."""
    for index, name in enumerate(ids):
        encoded = quote(name, safe="")
        for start in range(0, len(encoded), _LEGEND_WIDTH):
            yield f"r{index} {encoded[start : start + _LEGEND_WIDTH]}"
