"""What makes a plan valid, in plain integer arithmetic. It shares the records with the engines, and nothing else."""

from optplan.checker.claims import check_result
from optplan.checker.schedule import check_schedule
from optplan.checker.violation import Violation

__all__ = ["Violation", "check_result", "check_schedule"]
