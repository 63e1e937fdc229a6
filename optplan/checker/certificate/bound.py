"""What the limits are worth at the prices, plus the most that each reservation could gain at them."""

from optplan.checker.certificate.cheapest import least_cost
from optplan.checker.certificate.needs import need_of
from optplan.checker.certificate.supply import Supply
from optplan.checker.certificate.tariff import Tariff
from optplan.checker.worth import worth
from optplan.core.problem import Problem
from optplan.core.result import Result


def certified_bound(problem: Problem, result: Result) -> int:
    """No valid plan on the grid beats this on the leading criterion, whatever the result's prices are.

    A price on anything but a limit of this problem counts for nothing.
    """
    plan, supply = problem.plan, Supply(problem)
    tariff = Tariff(supply, result.prices)
    replanning = any(reservation.placement for reservation in problem.reservations)
    everything, priced = 0, tariff.revenue
    for reservation in problem.reservations:
        value = worth(plan, reservation, result.objective) if reservation.placement or not replanning else 0
        if (value or reservation.mandatory) and (need := need_of(supply, reservation)):
            profit = value * tariff.scale - least_cost(need, tariff.rates(reservation), plan.step)
            priced += profit if reservation.mandatory else max(profit, 0)
            everything += value
    return min(everything, priced // tariff.scale)
