import optplan
from optplan.portfolio import vicinity
from tests.support.builders import problem, quotas, reservation, stage


def row(count, slack=1):
    """Promises that fill the cluster from step 0 on, and may each start `slack` steps later."""
    return [reservation(f"r{n}", n, n + 1 + slack, stage(10), placement=[(0, n, 1)]) for n in range(count)]


def solved(case, **options):
    result = optplan.solve(case, **{"work_limit": 5} | options)
    assert (optplan.check(case, result), result.run.warnings) == ([], ())
    return result


def test_a_large_plan_is_mended_where_it_is_disturbed():
    result = solved(problem(*row(300), changes=[(298, 0), (299, 10)]))
    assert (result.status, [move.id for move in result.changes.moved]) == ("optimal", ["r298", "r299"])
    assert result.progress[-1].source == "the vicinity"


def test_the_search_widens_if_the_vicinity_has_no_more_to_give():
    """The only room is at the end of the row."""
    result = solved(problem(*row(220), changes=[(200, 0), (201, 10)]), engine="cpsat")
    assert (result.status, len(result.changes.moved), result.changes.dropped) == ("optimal", 20, ())


def test_far_load_counts_toward_the_average_quota():
    """One gang in any 10 steps. `late` has lost its place, and may start from 3004, far from the last one's window."""
    promises = [reservation(f"r{n}", 10 * n, 10 * n + 1, stage(10), placement=[(0, 10 * n, 1)]) for n in range(301)]
    late = reservation("late", 3004, 3011, stage(10), placement=[(0, 3020, 1)])
    result = solved(problem(*promises, late, policy=quotas(average=10, window=10)))
    assert [move.after[0].start for move in result.changes.moved] == [3_010_000]


def test_the_bound_from_the_vicinity_allows_for_moves_beyond_it(monkeypatch):
    """With no time to plan the vicinity, only its bound is sought. The whole row could shift to keep one more."""
    monkeypatch.setattr(vicinity, "_PLANNING_SHARE", 0)
    extra = [reservation(f"x{n}", 100, 101, stage(10), placement=[(0, 100, 1)]) for n in range(2)]
    result = solved(problem(*row(300), *extra), engine="cpsat")
    assert (result.status, result.objective.value, result.objective.bound) == ("feasible", 300, 301)
