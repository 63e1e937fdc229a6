"""Results with the gangs that a test chooses, for a problem that was pulled to `p.json`."""

import json
from pathlib import Path

from tests.support.mock_manager import ORIGIN
from tests.support.yarn_calls import MINUTE


def read(path):
    return json.loads(Path(path).read_text())


def choose(run, starts):
    """Write `r.json`. By id, `starts` has the minute of each gang of stage 0; one with none is rejected."""
    problem = read("p.json")
    for each in problem["reservations"]:
        if each["id"] in starts:
            each["placement"] = [{"stage": 0, "start": ORIGIN + at * MINUTE, "count": 1} for at in starts[each["id"]]]
        if not each.get("placement"):
            each["deadline"] = each["arrival"] + 1
    # An agent keeps every placement that is valid.
    assert run("solve chosen.json -o chosen-result.json --engine greedy-early", chosen=problem)[0] == 0
    outcomes = read("chosen-result.json")["reservations"]
    value = sum(outcome["accepted"] for outcome in outcomes)
    promised = {each["id"] for each in read("p.json")["reservations"] if each.get("placement")}
    if promised:
        value = sum(outcome["accepted"] for outcome in outcomes if outcome["id"] in promised)
    objective = read("chosen-result.json")["objective"] | {"value": value, "bound": None, "gap": None}
    Path("r.json").write_text(
        json.dumps({"version": 1, "status": "feasible", "objective": objective, "reservations": outcomes})
    )
