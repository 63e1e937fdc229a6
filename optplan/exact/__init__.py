"""The exact engines, CP-SAT and MILP. They run in a child process, so importing this package loads no solver."""

from optplan.exact.advice import Advice, advise
from optplan.exact.request import Backend, Finding, Request, check_solver
from optplan.exact.run import ExactRun, warm_up
from optplan.exact.size import model_size

__all__ = ["Advice", "Backend", "ExactRun", "Finding", "Request", "advise", "check_solver", "model_size", "warm_up"]
