"""Random operations on both calculators, here and in Hadoop 3.4.1."""

from random import Random

import pytest

from optplan.system import DefaultCalculator, DominantCalculator, ResourceCalculator
from tests.support.hadoop_classes import HadoopError, hadoop_classes

pytestmark = pytest.mark.hadoop

CALCULATORS = {"default": DefaultCalculator, "dominant": DominantCalculator}
ROUNDS = 300


def amounts(random, signs=(1, 1, 1, -1)):
    """Often 0 or alike, and often past what single precision holds exactly."""
    memory = random.choice([0, 1024, 1024 * random.randint(1, 8), random.randint(1, 10**5), random.randint(1, 10**9)])
    vcores = random.choice([0, 1, random.randint(1, 8), random.randint(1, 10**5)])
    return {"memory": memory * random.choice(signs), "vcores": vcores * random.choice(signs)}


def size(random):
    return amounts(random, signs=(1,))


def factor(random):
    return random.choice([0.0, 0.1, 0.5, 0.7, 1.0, 1.1, random.uniform(0.01, 4)])


def factors(random):
    return random.choice([factor(random), {"memory": factor(random), "vcores": factor(random)}])


def divisor(random):
    return random.choice([factor(random), random.randint(-3, 9)])


def flag(random):
    return random.random() < 0.5


OPERATIONS = {
    "compare": (amounts, amounts, flag),
    "min": (amounts, amounts),
    "available_containers": (amounts, size),
    "divide": (amounts, amounts),
    "ratio": (amounts, amounts),
    "divide_and_ceil": (amounts, divisor),
    "fits_in": (amounts, amounts),
    "insufficient": (amounts, amounts),
    "is_invalid_divisor": (amounts,),
    "is_all_invalid_divisor": (amounts,),
    "is_any_zero_or_negative": (amounts,),
    "is_any_above_zero": (amounts,),
    "round_up": (amounts, size),
    "round_down": (amounts, size),
    "normalize_down": (amounts, size),
    "normalize": (amounts, size, size, size),
    "multiply_and_normalize_up": (amounts, factors, size),
    "multiply_and_normalize_down": (amounts, factor, size),
}


@pytest.fixture(scope="module")
def hadoop():
    with hadoop_classes() as call:
        yield call


def comparable(answer):
    """JSON has no sets, and spells NaN and the infinities as text."""
    if isinstance(answer, list):
        return {name.removesuffix("-mb") for name in answer}
    return repr(float(answer)) if isinstance(answer, float | str) else answer


@pytest.mark.parametrize("kind", CALCULATORS)
def test_every_operation_agrees(hadoop, kind):
    assert set(OPERATIONS) == {name for name in dir(ResourceCalculator) if not name.startswith("_")}
    random, differences = Random(kind), []
    for name, makers in list(OPERATIONS.items()) * ROUNDS:
        cluster, arguments = size(random), [make(random) for make in makers]
        try:
            theirs = comparable(hadoop(name, calculator=kind, cluster=cluster, arguments=arguments))
        except HadoopError as error:
            theirs = "no answer" if "by zero" in str(error) else error
        try:
            ours = comparable(getattr(CALCULATORS[kind](cluster), name)(*arguments))
        except ZeroDivisionError:
            ours = "no answer"
        if ours != theirs:
            differences.append((name, cluster, arguments, ours, theirs))
    assert differences == []
