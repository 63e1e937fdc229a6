"""Builds the Java programs in `hadoop/`, which drive Hadoop's own classes."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from benchmarks.places import OUTPUT

_SOURCES = Path(__file__).parent / "hadoop"
_BUILD = OUTPUT / "hadoop"
_LIST_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


def harness_command(main_class: str = "Harness", folder: str = "") -> list[str]:
    """Call `build_harness` first. Options for the JVM go after the first word."""
    return ["java", "-cp", f"{_classes(folder)}{os.pathsep}{_jar_list(folder).read_text()}", main_class]


@cache
def build_harness(folder: str = "") -> str | None:
    """Fetch Hadoop's jars and compile, unless that is up to date. Returns why it cannot be done, if so.

    A `folder` within `hadoop/` has programs and a `pom.xml` of its own.
    """
    if missing := [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]:
        return f"needs Java 17 and Maven, and finds no {', '.join(missing)}"
    _BUILD.mkdir(parents=True, exist_ok=True)
    with (_BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _fetch(folder) or _compile(folder)


def _fetch(folder: str) -> str | None:
    listed = _jar_list(folder)
    if listed.exists() and all(Path(jar).is_file() for jar in listed.read_text().split(os.pathsep)):
        return None
    return _step("mvn", "-B", "-q", "-f", str(_pom(folder)), _LIST_JARS, f"-Dmdep.outputFile={listed}")


def _compile(folder: str) -> str | None:
    if _classes(folder).exists():
        return None
    draft = _BUILD / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    options = ["--release", "17", "-proc:none", "-cp", _jar_list(folder).read_text(), "-d", str(draft)]
    if fault := _step("javac", *options, *map(str, _programs(folder))):
        return fault
    draft.rename(_classes(folder))
    return None


@cache
def _jar_list(folder: str) -> Path:
    return _BUILD / f"jars-{_digest(_pom(folder))}.txt"


@cache
def _classes(folder: str) -> Path:
    """Named for its sources, so that a build never changes the classes of a program that is running."""
    return _BUILD / f"classes-{_digest(_pom(folder), *_programs(folder))}"


def _pom(folder: str) -> Path:
    return _SOURCES / folder / "pom.xml"


def _programs(folder: str) -> list[Path]:
    return sorted((_SOURCES / folder).glob("*.java"))


def _digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _step(*command: str) -> str | None:
    with (_BUILD / "build.log").open("w") as log:
        failed = subprocess.run(command, stdout=log, stderr=subprocess.STDOUT, check=False).returncode
    return f"{command[0]} failed; see build/bench/hadoop/build.log" if failed else None
