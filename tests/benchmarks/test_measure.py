import json
import shutil
import sys

import pytest

from benchmarks.cases import Case
from benchmarks.contenders import CONTENDERS, Contender
from benchmarks.java import build_harness
from benchmarks.measure import Bench, measure
from benchmarks.rows import Settings, read_rows
from tests.support.builders import problem, quotas, reservation, stage

SETTINGS = Settings(seconds=30, workers=1, seed=0, megabytes=4096)
RIVALS = Case("rivals", problem(reservation("a", 0, 1, stage(10), value=3), reservation("b", 0, 1, stage(10), value=5)))


def running(code):
    return Contender("mock", lambda _, result, __: [sys.executable, "-S", "-c", code, str(result)])


def claiming(accepted, value, objective="value"):
    gangs = {"gangs": [{"stage": 0, "start": 0, "count": 1}]}
    result = {
        "version": 1,
        "status": "feasible",
        "objective": {"name": objective, "value": value, "bound": None, "gap": None},
        "reservations": [{"id": n, "accepted": n in accepted, **(gangs if n in accepted else {})} for n in "ab"],
        "run": {"seconds": 0, "versions": {}},
    }
    return running(f"import sys; open(sys.argv[1], 'w').write({json.dumps(result)!r})")


def test_a_real_peer_is_run_checked_and_saved(tmp_path):
    bench = Bench(SETTINGS, tmp_path / "rows.jsonl")
    row = bench.measure(RIVALS, CONTENDERS["plain-milp"])
    assert (row.outcome, row.value, row.bound, row.gap) == ("valid", 5, 5, 0)
    assert row.first_plan_seconds <= row.seconds_to_reach(5)
    assert row.seconds_to_reach(6) is None
    assert "highspy" in row.versions
    assert read_rows([bench.rows_path]) == [row]


@pytest.mark.parametrize(
    ("contender", "outcome", "note"),
    [
        (claiming("ab", 8), "invalid", "capacity"),
        (claiming("a", 5), "invalid", "stated as 5"),
        (running("raise SystemExit('broken')"), "failed", "broken"),
        (running("import sys; open(sys.argv[1], 'w').write('{')"), "failed", "unreadable result"),
    ],
)
def test_a_bad_answer_earns_nothing(contender, outcome, note):
    row = measure(RIVALS, contender, SETTINGS)
    assert (row.outcome, row.valid_value, row.first_plan_seconds) == (outcome, None, None)
    assert note in row.note


def test_a_plan_for_another_objective_is_scored_in_true_values():
    row = measure(RIVALS, claiming("b", 1, objective="count"), SETTINGS)
    assert (row.outcome, row.value, row.bound) == ("valid", 5, None)


@pytest.mark.parametrize(
    ("name", "keys", "rule"),
    [
        ("plain-cpsat", {"policy": quotas(50)}, "quotas"),
        ("plain-milp", {"changes": [(1, 5)]}, "changing capacity"),
        ("hadoop-greedy-late", {"capacity": {"memory": 10, "gpus": 1}}, "resources other than memory and vcores"),
        ("hadoop-aligned-early", {"now": 0}, "re-planning"),
    ],
)
def test_a_peer_declines_rules_that_it_does_not_model(name, keys, rule):
    row = measure(Case("case", problem(reservation("a", 0, 1, stage()), **keys)), CONTENDERS[name], SETTINGS)
    assert (row.outcome, row.note) == ("declined", f"does not model {rule}")


def test_hadoop_is_skipped_without_java(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    build_harness.cache_clear()
    row = measure(RIVALS, CONTENDERS["hadoop-aligned-early"], SETTINGS)
    assert row.outcome == "skipped"
    assert "needs Java" in row.note
