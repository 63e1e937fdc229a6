"""The programs that are measured, and the rules that some of them do not know."""

import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.java import build_harness, harness_command
from benchmarks.rows import Settings
from optplan.agents import AGENTS
from optplan.core.problem import Problem

OPTPLAN = str(Path(sysconfig.get_path("scripts")) / "optplan")
ENGINES = ("auto", "search", "cpsat", "milp")

_RULES: dict[str, Callable[[Problem], bool]] = {
    "resources other than memory and vcores": lambda p: {*p.plan.capacity} - {"vcores"} != {"memory"},
    "required reservations": lambda p: any(r.required for r in p.reservations),
    "quotas": lambda p: p.plan.policy.has_quotas,
    "periods": lambda p: any(r.period for r in p.reservations),
    "fixed load": lambda p: bool(p.fixed),
    "changing capacity": lambda p: bool(p.plan.capacity_changes),
    "re-planning": lambda p: p.plan.now is not None or any(r.placement or r.pinned for r in p.reservations),
}


@dataclass(frozen=True)
class Contender:
    name: str
    command: Callable[[Path, Path, Settings], list[str]]  # from the problem's path and the result's
    unknown_rules: frozenset[str] = frozenset()
    prepare: Callable[[], str | None] = lambda: None  # returns why it cannot run on this machine, if so

    def declines(self, problem: Problem) -> str | None:
        met = [rule for rule, is_used in _RULES.items() if rule in self.unknown_rules and is_used(problem)]
        return f"does not model {' or '.join(met)}" if met else None


def optplan(name: str, *flags: str) -> Contender:
    """`optplan solve` with these flags."""
    return Contender(name, _with_usual_flags(OPTPLAN, "solve", *flags))


def hadoop(agent: str, rehearsals: int = 0) -> Contender:
    def command(problem: Path, result: Path, settings: Settings) -> list[str]:
        return [*harness_command(), agent, str(problem), str(result), str(settings.seconds), str(rehearsals)]

    name = f"hadoop-{agent}-warm" if rehearsals else f"hadoop-{agent}"
    return Contender(name, command, frozenset(_RULES) - {"quotas", "periods"}, build_harness)


def _plain(name: str, module: str) -> Contender:
    known = {"resources other than memory and vcores", "required reservations"}
    command = _with_usual_flags(sys.executable, "-m", f"benchmarks.peers.{module}")
    return Contender(name, command, frozenset(_RULES) - known)


def _with_usual_flags(*program: str) -> Callable[[Path, Path, Settings], list[str]]:
    def command(problem: Path, result: Path, settings: Settings) -> list[str]:
        limits = [f"--time-limit={settings.seconds}", f"--workers={settings.workers}", f"--seed={settings.seed}"]
        return [*program, str(problem), "-o", str(result), *limits]

    return command


_OURS = [optplan(engine, "--engine", engine) for engine in (*ENGINES, *AGENTS)]
_PEERS = [_plain("plain-cpsat", "interval"), _plain("plain-milp", "time_indexed"), *map(hadoop, AGENTS)]
CONTENDERS = {contender.name: contender for contender in (*_OURS, *_PEERS)}
PEERS = tuple(peer.name for peer in _PEERS)
GROUPS = {
    "engines": ENGINES,
    "agents": AGENTS,
    "peers": PEERS,
    "hadoop": tuple(name for name in PEERS if name.startswith("hadoop")),
}
