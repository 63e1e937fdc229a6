from tests.support.results import first_rival_wins, two_rivals


def test_a_valid_plan_passes(run):
    status, out, err = run("check p.json r.json", p=two_rivals(), r=first_rival_wins())
    assert (status, err) == (0, "")
    assert out.startswith("The plan is valid: 1 of 2 reservations accepted, value 3.\n")


def test_a_broken_rule_fails(run):
    problem = two_rivals()
    problem["plan"]["capacity"]["memory"] = 7
    status, out, _ = run("check p.json r.json", p=problem, r=first_rival_wins())
    assert status == 1
    assert out == "capacity: 'a': 8 of 'memory' is held at 0, and the capacity is 7\nCheck failed: 1 violation.\n"


def test_swapped_files_are_bad_input(run):
    outcome = run("check r.json p.json", p=two_rivals(), r=first_rival_wins())
    assert outcome == (2, "", "error: r.json: this is a result, and a problem is expected here\n")
