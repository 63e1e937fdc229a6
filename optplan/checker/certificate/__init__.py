"""The bound that a result's prices prove, recomputed in integers. docs/bounds.md has the mathematics."""

from optplan.checker.certificate.bound import certified_bound

__all__ = ["certified_bound"]
