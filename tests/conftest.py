import sys

import pytest


@pytest.fixture(autouse=True)
def fresh_highs():
    """HiGHS fixes its number of threads once in a process, and then refuses to solve with another."""
    if highspy := sys.modules.get("highspy"):
        highspy.Highs.resetGlobalScheduler(True)
