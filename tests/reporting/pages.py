"""Results written by hand, and reading a report without a browser."""

import json
from collections import defaultdict
from html.parser import HTMLParser

import optplan
from tests.support.builders import fixed, ms, problem_dict, reservation, stage

HOSTILE = [
    "</script><b>",
    "<!--<script>",
    "=1+1",
    "[red]x",
    "a b/ü",
    "\"'><img src=x onerror=alert(1)>",
    "{{ 7*7 }} &amp; ${1}",
    "__proto__",
]


def result_dict(problem, placed, status="feasible", **objective):
    """`placed` has (stage, start in steps, count) triples for each accepted id. The value is filled in."""
    asked = problem["reservations"]
    leading = [each for each in asked if each["placement"]] or asked
    value = sum(each.get("value", 1) for each in leading if each["id"] in placed)
    bound = objective.get("bound")
    gap = None if bound is None else (bound - value) / bound if bound else 0

    def outcome(name):
        if name not in placed:
            return {"id": name, "accepted": False, "reason": {"code": "crowded_out", "message": f"no room for {name}"}}
        gangs = [{"stage": number, "start": ms(start), "count": count} for number, start, count in placed[name]]
        return {"id": name, "accepted": True, "gangs": gangs}

    return {
        "version": 1,
        "status": status,
        "objective": {"name": "value", "value": value, "bound": bound, "gap": gap, **objective},
        "reservations": [outcome(each["id"]) for each in asked],
    }


def replanned():
    """Half the capacity goes at 4, and each reservation is named for what becomes of it."""
    problem = problem_dict(
        reservation("kept", 0, 10, stage(4, 2), placement=[(0, 0, 1)], user="ann", value=7),
        reservation("moved", 0, 10, stage(8, 2), placement=[(0, 4, 1)], user="ann", value=5),
        reservation("dropped", 6, 8, stage(9, 2), placement=[(0, 6, 1)], user="bob", value=3),
        reservation("added", 0, 10, stage(3, 2), user="bob", value=2),
        reservation("refused", 0, 10, stage(11), value=4),
        changes=[(4, 5)],
        fixed=[fixed(0, 10, 1)],
        now=1,
    )
    return problem, result_dict(problem, {"kept": [(0, 0, 1)], "moved": [(0, 2, 1)], "added": [(0, 8, 1)]})


def hostile():
    """Every text that a file can hold is markup. Each name is accepted once, and with a suffix rejected once."""
    size = {HOSTILE[0]: 1}
    problem = problem_dict(
        *(reservation(name + end, 0, 4, stage(size, 4), user=name) for end in ("", "!") for name in HOSTILE),
        capacity={HOSTILE[0]: len(HOSTILE)},
    )
    result = result_dict(problem, {name: [(0, 0, 1)] for name in HOSTILE})
    text = HOSTILE[5]
    result["reservations"][-1]["reason"] = {"code": text, "message": text}
    result["progress"] = [{"seconds": 0, "value": 1, "bound": None, "source": text}]
    result["prices"] = [
        {"limit": "average", "resource": HOSTILE[0], "user": text, "starts": [0], "ends": [1000], "prices": [1.0]}
    ]
    result["run"] = {"seed": 0, "workers": 1, "time_limit": 1, "seconds": 1, "versions": {text: text}}
    result["run"] |= {"engine": text, "problem_sha256": text, "warnings": [text]}
    return problem, result


class Page(HTMLParser):
    """`texts[tag]` has the text of each such element, and `rows[id]` the cells of the table in that section."""

    def __init__(self, problem, result, **options):
        super().__init__()
        self.html = optplan.report(problem, result, **options)
        self.texts, self.rows, self.attributes = defaultdict(list), defaultdict(list), []
        self._open, self._section = [], None
        self.feed(self.html)
        self.data = json.loads(self.texts["script"][0])
        self.title, self.header = self.texts["h1"][0], self.texts["header"][0]
        count = self.html.partition("</header>")[0].count("<dt>")
        numbers = self.texts["dd"][: 2 * count : 2]
        self.figures = dict(zip(self.texts["dt"][:count], numbers, strict=True))

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes
        if tag in ("tr", "td"):
            self.handle_endtag("td")
        if tag == "section":
            self._section = dict(attributes)["id"]
        if tag == "td":
            if self._is_new_row:
                self.rows[self._section].append([])
            self.rows[self._section][-1].append("")
        self._is_new_row = tag == "tr"
        self.texts[tag].append("")
        self._open.append(tag)

    def handle_endtag(self, tag):
        while tag in self._open:
            self._open.pop()

    def handle_data(self, text):
        for tag in set(self._open):
            self.texts[tag][-1] += text
        if "td" in self._open:
            self.rows[self._section][-1][-1] += text
