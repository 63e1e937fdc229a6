"""Hadoop's own plan and calculators, in one JVM that answers a call at a time."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.java import build_harness, harness_command


class HadoopError(Exception):
    """What a call raised in Java."""


@contextmanager
def hadoop_classes():
    """A function that makes a call, such as `call("delete", id="a")`, and returns Hadoop's answer."""
    if fault := build_harness():
        pytest.fail(fault)
    with subprocess.Popen(harness_command("Driver"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:

        def call(name, **arguments):
            print(json.dumps({"call": name, **arguments}), file=java.stdin, flush=True)
            reply = json.loads(java.stdout.readline())
            if "error" in reply:
                raise HadoopError(reply["error"])
            return reply["answer"]

        yield call
