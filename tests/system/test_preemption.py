import pytest

from optplan import InputError
from optplan.system import LivePlan
from optplan.system.containers import parse_applications
from optplan.system.follower import Follower
from tests.support.builders import problem, reservation, stage

NAMES = ["gpus", "vcores", "memory"]


def enforced(containers, **options):
    """At 2 s, `etl` has 4 of 10 containers of (1024, 1), `over` has expired, and `later` has yet to arrive."""
    windows, gang = {"over": (0, 1), "etl": (1, 3), "later": (5, 6)}, {"memory": 4096, "vcores": 4}
    held = [reservation(id, a, d, stage(gang, d - a), placement=[(0, a, 1)]) for id, (a, d) in windows.items()]
    follower = Follower(LivePlan.from_problem(problem(*held, capacity={"memory": 10240, "vcores": 10})), **options)
    return follower.enforce(next(follower.forecast(2000, 2000)), containers)


def victims(containers, **options):
    queues = enforced(containers, **options).queues
    return [(each.application, each.first, each.last) for usage in queues for each in usage.preempted]


def test_the_notation():
    text = "a\t(1,2048:2,n1,,5,false) // b\n(3,1024,n2,gpu,0,TRUE,8192:8,alice)(1,0,n1,,2,no,,)(1,1:2:3,n,,1,x)\t50"
    (application,) = parse_applications(text, NAMES)
    assert (application.queue, application.user) == ("a", "user")
    assert [(each.numbers, each.resource, each.label, each.reserved) for each in application.groups] == [
        (range(1, 6), {"memory": 2048, "vcores": 2}, "", False),
        (range(6, 6), {"memory": 1024, "vcores": 1}, "gpu", True),
        (range(6, 8), {"memory": 0, "vcores": 0}, "", False),
        (range(8, 9), {"memory": 1, "vcores": 2, "gpus": 3}, "", False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a\t(1,1,n,,1,false);\r\n\r\nb\t(1,1,n,,1,false,0,ann);\r\n",
        "a\t(1,1,n,,1,false)\t50\nb\t(1,1,n,,1,false,0,ann)\n",
        "  a   (1, 1, n, , 1, false)\n  b\n  (1,1,n,,1,false,0,ann)",
    ],
)
def test_as_people_type_it(text):
    clean = "a\t(1,1,n,,1,false);b\t(1,1,n,,1,false,0,ann)"
    assert list(parse_applications(text, NAMES)) == list(parse_applications(clean, NAMES))


def test_a_queues_name_may_have_brackets_and_spaces():
    assert next(parse_applications("a b/ü (2)\t(1,1,n,,1,false)", NAMES)).queue == "a b/ü (2)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("etl\t(1,1,n,,1)", "6 to 8 fields, not 5"),
        ("etl\t(1,1,n,,1,false,0,u,x)", "6 to 8 fields, not 9"),
        ("etl\t(1,1,n,,1,false", "is missing"),
        ("etl\t(1,1,n,,1,false(1,1,n,,1,false)", "is missing"),
        ("etl\t(1,1,n,,1,false) more", "not 'more'"),
        ("etl\t(1,1,n,,1,false)\tover\t(1,1,n,,1,false)", "put ';' before 'over'"),
        ("(1,1,n,,1,false)", "expected a queue"),
        ("etl", "expected a queue"),
        ("etl\t(1,4GB,n,,1,false)", "resource takes whole numbers .* not '4GB'"),
        ("etl\t(1,1,n,,-1,false)", "repeat takes whole numbers"),
        ("etl\t(1,2147483648,n,,1,false)", "to 2147483647"),
        ("etl\t(1,1:1:1,n,,1,false)", "only those of memory:vcores"),
        ("etl\t(1,1,n,,1,false,ann)", "pending takes"),
        ("elt2\t(1,1,n,,1,false)", "unknown queue 'elt2'"),
    ],
)
def test_a_fault_names_the_application_and_the_cause(text, message):
    with pytest.raises(InputError, match=f"application 2: .*{message}"):
        enforced("default\t(1,1,n,,1,false);" + text)


@pytest.mark.parametrize(
    ("containers", "expected"),
    [
        ("etl\t(1,1024,n,,4,false)", []),
        ("etl\t(1,1024,n,,6,false)", [(1, 5, 6)]),
        ("etl\t(1,1024,n,,2000000000,false)", [(1, 5, 2_000_000_000)]),
        ("etl\t(1,3000,n,,2,false)", [(1, 2, 2)]),
        # The newest application first, but its master only when nothing else is left.
        ("etl\t(1,1024,n,,4,false);etl\t(1,1024,n,,2,false)", [(2, 2, 2), (1, 4, 4)]),
        ("etl\t(1,4096,n,,1,false);etl\t(1,1024,n,,2,false)", [(2, 2, 2), (2, 1, 1)]),
        # Those that only wait for space, then the highest number of priority.
        ("etl\t(1,1024,n,,1,false)(1,1024,n,,1,true)(9,1024,n,,1,false)(2,1024,n,,3,false)", [(1, 2, 2), (1, 3, 3)]),
        # Taking one that holds none of what is over would not help.
        ("etl\t(1,1:1,n,,5,false)(1,1:0,n,,2,false)", [(1, 5, 5)]),
        ("etl\t(1,1024,n,,4,false)(1,1024,n,gpu,9,false)", []),
        ("root.plan.etl\t(1,1024,n,,5,false);plan\t(1,1024,n,,7,false)", [(1, 5, 5), (2, 7, 7)]),
    ],
)
def test_who_is_preempted(containers, expected):
    assert victims(containers) == expected


def test_the_default_calculator_lets_vcores_pass():
    assert victims("etl\t(1,1024:4,n,,2,false)") == [(1, 2, 2)]
    assert victims("etl\t(1,1024:4,n,,2,false)", calculator="default") == []


@pytest.mark.parametrize(("moves", "fate", "used"), [(True, "moved", 8192), (False, "killed", 5120)])
def test_applications_without_a_queue(moves, fate, used):
    text = "default\t(1,1024,n,,5,false)(1,1,n,gpu,2,false);over\t(1,1024,n,,3,false);later\t(1,1024,n,,1,false)"
    enforcement = enforced(text, move_on_expiry=moves)
    assert [(each.application, each.fate) for each in enforcement.displaced] == [(2, fate), (3, "rejected")]
    assert [(usage.queue, usage.used["memory"]) for usage in enforcement.queues] == [("plan-default", used)]
    assert enforcement.labelled == 2
