"""Waiting for other processes."""

import time
from contextlib import suppress

import psutil

PATIENCE = 600  # seconds: the search may have to be compiled first


def wait_until(condition):
    """Its first true answer."""
    give_up = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return answer


def have_ended(processes):
    return not any(map(_is_running, processes))


def _is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
