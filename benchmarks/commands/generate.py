"""Write a seeded problem file."""

import argparse
import json
from pathlib import Path

from benchmarks.generated import FAMILY_NAMES, generate_family
from optplan.core.problem import Interpreter


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("family", choices=FAMILY_NAMES)
    parser.add_argument("size", type=int, help="the number of reservations (for outage, of requests before it)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--load", type=float, help="demand over capacity, in the scarcest resource")
    parser.add_argument(
        "--slack", type=float, nargs=2, metavar=("LEAST", "MOST"), help="a window's length over its reservation's"
    )
    parser.add_argument(
        "--interpreters",
        type=float,
        nargs=len(Interpreter),
        metavar=tuple(Interpreter),
        help="their relative frequencies",
    )
    parser.add_argument("-o", "--output", type=Path, required=True)


def execute(arguments: argparse.Namespace) -> None:
    problem = generate_family(
        arguments.family,
        arguments.size,
        seed=arguments.seed,
        load=arguments.load,
        slack=arguments.slack,
        interpreters=arguments.interpreters and dict(zip(Interpreter, arguments.interpreters, strict=True)),
    )
    arguments.output.write_text(json.dumps(problem))
