"""Division and rounding as Hadoop does them: toward zero, and in single precision where it uses floats."""

from math import ceil, copysign, inf, nan
from numbers import Integral

from optplan.agents.calculators import single


def whole_quotient(dividend: int, divisor: int) -> int:
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size


def quotient(dividend: float, divisor: float) -> float:
    """Infinite or NaN where the divisor is 0."""
    if divisor:
        return single(dividend / divisor)
    return copysign(inf, dividend) if dividend else nan


def safe_quotient(dividend: int, divisor: int) -> float:
    """0 over 0 is 0."""
    return quotient(single(dividend), single(divisor)) if dividend or divisor else 0.0


def divide_and_ceil(dividend: int, divisor: float) -> int:
    """Anything over 0 is 0."""
    if not divisor:
        return 0
    if isinstance(divisor, Integral):
        return whole_quotient(dividend + int(divisor) - 1, int(divisor))
    return ceil(quotient(single(dividend), single(divisor)))


def round_up(amount: int, step: int) -> int:
    return divide_and_ceil(amount, step) * step


def round_down(amount: int, step: int) -> int:
    return whole_quotient(amount, step) * step
