"""How much of the machine the exact solvers deserve, judged by an instance's structure."""

from dataclasses import dataclass

from optplan.exact.request import Backend
from optplan.exact.size import MAX_ENTRIES, Census
from optplan.grid.instance import Instance


@dataclass(frozen=True, slots=True)
class Advice:
    """The runs to start on the whole instance, as (backend, workers). The search keeps the other cores."""

    runs: tuple[tuple[Backend, int], ...]


def advise(instance: Instance, cores: int) -> Advice:
    census = Census.of(instance)
    if census.entries("cpsat") > MAX_ENTRIES:
        return Advice(())
    if census.starts == census.tasks:
        return Advice((("milp", 1), ("cpsat", cores - 1)) if cores > 1 else (("milp", 1),))
    return Advice((("cpsat", cores),) if len(instance.jobs) <= 60 else ())
