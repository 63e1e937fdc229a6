"""optplan's families of problems, and one more that needs YARN's agent to make its promises."""

from typing import Any

from optplan.workloads.families import FAMILIES
from optplan.workloads.generator import generate

FAMILY_NAMES = (*FAMILIES,)


def generate_family(family: str, size: int, **options: Any) -> dict[str, Any]:
    """Takes the options of `optplan.workloads.generator.generate`."""
    return generate(family, size, **options)
