"""Whatever a file holds, a reader gives a record or an `InputError` that can be printed."""

import json
import random
import re

import pytest

import optplan
from optplan.formats.problem_file import problem_text
from optplan.formats.result_file import load_result, result_text
from tests.support.builders import fixed, problem_dict, quotas, reservation, stage
from tests.support.files import CSV, SETTINGS, YAML, saved
from tests.support.results import first_rival_wins

ROUNDS = 200
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'#%&*,-.:;<>?[]{}|!\\\x1b\x85\xff"),
    *b'null NaN -1 0 1e999 1e-99 1.5 true [] {} [[]] "" "\\ud800" *a &a <<: --- !!binary !!set 1h -1h 1:30'.split(),
    *b'"0001-01-01T00:00+23:59" "9999-12-31T23:59-23:59" 31/02/2027 0/0/0000 P 1e99GiB 0.0000001ms vCores'.split(),
    *b'"source" "stages" "capability" "plan" "fixed" stage period required {"a":{"b":[1]}}'.split(),
    *(text.encode() for text in ("٣", "²", "\u2028", "\ufeff", "9" * 5000, "1h" * 40, "[" * 200)),
]


def full_problem():
    request = reservation("a", 0, 4, stage(), placement=[(0, 0, 1)], user="u", pinned=True) | {"deadline": "4s"}
    data = problem_dict(request, fixed=[fixed(1, 2, 3)], changes=[(1, 5)], policy=quotas(), now=0)
    return json.dumps(data | {"source": {"trace": ["a", 1]}})


def full_result():
    prices = {"limit": "capacity", "resource": "memory", "starts": [0], "ends": [1], "prices": [0.5]}
    return json.dumps(first_rival_wins() | {"prices": [prices]})


def mutated(text, rng):
    tokens = re.findall(rb'"[^"]*"|[\w:.-]*\w|.', text.encode(), re.DOTALL)
    words = [index for index, token in enumerate(tokens) if len(token) > 1 or token.isalnum()]
    for _ in range(rng.choice((1, 1, 2, 4))):
        index = rng.choice(words) if rng.random() < 0.8 else rng.randrange(len(tokens))
        piece = rng.choice(rng.choice((PIECES, PIECES, tokens)))
        tokens[index] = rng.choice((piece, piece, piece, tokens[index] + piece, b""))
    return b"".join(tokens)


READERS = {
    "p.json": (full_problem(), lambda path: problem_text(optplan.load(path))),
    "p.yaml": (YAML + "source: {seed: 1}\n", lambda path: problem_text(optplan.load(path))),
    "p.csv": (CSV, lambda path: problem_text(optplan.load(path, **SETTINGS))),
    "plan.yaml": (
        "step: 1m\ncapacity: {memory: 1GiB}\npolicy: {kind: no_overcommit}\nfixed: [{id: f, allocation: []}]\n",
        lambda path: problem_text(optplan.load(problem_dict(), plan=path)),
    ),
    "result.json": (full_result(), lambda path: result_text(load_result(path))),
}


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file(tmp_path, name):
    (text, read), rng, refused = READERS[name], random.Random(name), 0
    for _ in range(ROUNDS):
        try:
            assert json.loads(read(saved(tmp_path, name, mutated(text, rng))))["version"] == 1
        except optplan.InputError as error:
            assert all(line.isprintable() and len(line) < 1000 for line in str(error).split("\n"))
            refused += 1
    assert 0 < refused < ROUNDS
