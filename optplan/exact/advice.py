"""How much of the machine the exact solvers deserve, judged by an instance's structure."""

from dataclasses import dataclass

from optplan.exact.request import Backend
from optplan.exact.size import MAX_ENTRIES, Census
from optplan.grid.instance import Instance

_TINY_JOBS = 20
_SMALL_JOBS = 60
_FEW_GANGS = 300
_SMALL_ENTRIES = 150_000


@dataclass(frozen=True, slots=True)
class Advice:
    """The runs to start side by side on the whole instance, as (backend, workers). The search keeps the other cores."""

    runs: tuple[tuple[Backend, int], ...]


def advise(instance: Instance, cores: int) -> Advice:
    """CP-SAT finds the better plans and HiGHS the better bounds, so where both can help they run side by side."""
    census, jobs = Census.of(instance), len(instance.jobs)
    if census.entries("cpsat") > MAX_ENTRIES:
        return Advice(())
    is_small = census.entries("milp") <= _SMALL_ENTRIES
    if census.uses_intervals("cpsat") and census.gangs <= _FEW_GANGS and jobs <= _SMALL_JOBS:
        return Advice((("cpsat", cores if jobs <= _TINY_JOBS else max(cores // 2, 1)),))
    if is_small and (census.is_rigid or jobs <= _SMALL_JOBS):
        return Advice((("cpsat", cores - 1), ("milp", 1)) if cores > 1 else (("cpsat", 1),))
    return Advice((("cpsat", 1),) if cores > 1 and (census.is_rigid or jobs <= _TINY_JOBS) else ())
