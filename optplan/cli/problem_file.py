"""The PROBLEM argument of a command."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument

import optplan
from optplan.cli.terminal import tell


@dataclass(frozen=True)
class ProblemFile:
    path: Annotated[str, Argument(metavar="PROBLEM", help="The problem, as JSON.")]

    def load(self) -> "optplan.Problem":
        from optplan.formats.doubts import doubts

        problem = optplan.load(self.path)
        for doubt in doubts(problem):
            tell(f"warning: {self.path}: {doubt}")
        return problem
