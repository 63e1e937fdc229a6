"""Compare optplan's engines with the peers, and render the result."""

import argparse

from benchmarks.cases import STANDARD, find_cases
from benchmarks.commands.options import PROBLEMS_HELP, add_bench_options, open_bench
from benchmarks.commands.render import render
from benchmarks.contenders import CONTENDERS, GROUPS
from optplan.core.errors import InputError

_SECONDS = 15
_QUICK_SECONDS = 2
_QUICK_PROBLEMS = ("small-15", "mix-200")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problems", nargs="*", help=f"{PROBLEMS_HELP} (default: {' '.join(STANDARD)})")
    parser.add_argument("--contenders", help=f"with commas between, from: {', '.join((*GROUPS, *CONTENDERS))}")
    parser.add_argument("--quick", action="store_true", help=f"{' and '.join(_QUICK_PROBLEMS)}, {_QUICK_SECONDS} s")
    add_bench_options(parser, str(_SECONDS))


def execute(arguments: argparse.Namespace) -> None:
    names = chosen_contenders(arguments.contenders)
    cases = find_cases(arguments.problems or (_QUICK_PROBLEMS if arguments.quick else STANDARD), arguments.seed)
    bench = open_bench(arguments, "run", _QUICK_SECONDS if arguments.quick else _SECONDS)
    rows = [bench.measure(case, CONTENDERS[name]) for case in cases for name in names]
    render(rows, arguments.output)


def chosen_contenders(listed: str | None) -> list[str]:
    words = (listed or "").replace(",", " ").split() or CONTENDERS
    names = list(dict.fromkeys(name for word in words for name in GROUPS.get(word, (word,))))
    if unknown := [name for name in names if name not in CONTENDERS]:
        raise InputError(f"unknown contender {unknown[0]!r}; choose from {', '.join((*GROUPS, *CONTENDERS))}")
    return names
