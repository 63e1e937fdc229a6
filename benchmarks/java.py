"""Builds the harness around Hadoop's agents."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from benchmarks.places import OUTPUT

_SOURCES = Path(__file__).parent / "hadoop"
_BUILD = OUTPUT / "hadoop"
_JARS = _BUILD / "classpath.txt"
_LIST_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


def harness_command() -> list[str]:
    """Call `build_harness` first."""
    return ["java", "-cp", f"{_BUILD}{os.pathsep}{_JARS.read_text()}", "Harness"]


@cache
def build_harness() -> str | None:
    """Fetch Hadoop's jars and compile, unless that is up to date. Returns why it cannot be done, if so."""
    if missing := [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]:
        return f"needs Java 17 and Maven, and finds no {', '.join(missing)}"
    if _is_built():
        return None
    _BUILD.mkdir(parents=True, exist_ok=True)
    sources = map(str, _SOURCES.glob("*.java"))
    return _step("mvn", "-B", "-q", "-f", str(_SOURCES / "pom.xml"), _LIST_JARS, f"-Dmdep.outputFile={_JARS}") or _step(
        "javac", "--release", "17", "-proc:none", "-cp", _JARS.read_text(), "-d", str(_BUILD), *sources
    )


def _is_built() -> bool:
    compiled = _BUILD / "Harness.class"
    return (
        compiled.exists()
        and all(source.stat().st_mtime < compiled.stat().st_mtime for source in _SOURCES.iterdir())
        and all(Path(jar).exists() for jar in _JARS.read_text().split(os.pathsep))
    )


def _step(*command: str) -> str | None:
    with (_BUILD / "build.log").open("w") as log:
        failed = subprocess.run(command, stdout=log, stderr=subprocess.STDOUT, check=False).returncode
    return f"{command[0]} failed; see build/bench/hadoop/build.log" if failed else None
