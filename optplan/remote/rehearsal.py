"""What a server would answer to a call, by its own agent and policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from optplan.agents.admission import decide
from optplan.agents.availability import availability
from optplan.agents.average import breaks_yarn_average
from optplan.agents.load import Load
from optplan.agents.plan import PlanState
from optplan.agents.refusal import RefusalError
from optplan.agents.request import Request, request_for
from optplan.agents.steps import cut, minus
from optplan.core.problem import Plan
from optplan.core.result import Reason
from optplan.remote.server import Call
from optplan.remote.wire import Entry


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A queue as its server has it at the instant `now`. The `plan` has no `now`, as YARN's agents know no past."""

    plan: Plan
    agent: str
    entries: Mapping[str, Entry]
    now: int


class Rehearsal:
    """Like a `LivePlan`, but it holds skylines that have no gangs, and its updates are as strict as YARN's."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.entries, self.calls = dict(snapshot.entries), list[Call]()
        self._agent, self._now = snapshot.agent, snapshot.now
        self._state = PlanState(snapshot.plan, ())
        for entry in self.entries.values():
            self._add(entry)

    def delete(self, identifier: str) -> None:
        self._remove(entry := self.entries.pop(identifier))
        self.calls.append(Call("delete", entry))

    def put(self, entry: Entry) -> str | None:
        """Submit or update, if that would give exactly this entry. If not, change nothing and return the cause."""
        old = self.entries.get(entry.id)
        if entry.definition.deadline <= self._now:  # a series too
            return "its deadline has passed"
        try:
            self._try(entry, old)
        except RefusalError as refusal:
            return refusal.reason.message
        if old:
            self._remove(old)
        self._add(entry)
        self.entries[entry.id] = entry
        self.calls.append(Call("update" if old else "submit", entry))
        return None

    def _try(self, entry: Entry, old: Entry | None) -> None:
        state, wanted = self._state, entry.request
        if old:
            request = request_for(state, wanted, early=True, snap=False)
            availability(state, request)  # an overloaded instant refuses even the update that would relieve it
            if state.plan.policy.has_quotas and self._breaks_average_counted_twice(request, entry, old):
                raise RefusalError("user_quota", "YARN counts the old skyline too, and finds its user over the average")
            self._remove(old)
        verdict = decide(state, wanted, self._agent)
        if not isinstance(verdict, Reason):
            state.remove(wanted, state.held(wanted, verdict))
        if old:
            self._add(old)
        if isinstance(verdict, Reason):
            raise RefusalError(verdict.code, verdict.message)
        if state.held(wanted, verdict) != state.skyline(entry.runs):
            raise RefusalError("refused", "the agent would place it elsewhere")

    def _breaks_average_counted_twice(self, request: Request, entry: Entry, old: Entry) -> bool:
        """YARN first tests an update with the old skyline still in the plan, and adds it once more."""
        state, window = self._state, self._state.plan.policy.window
        start, end, user = request.start - window, request.end + window, state.users[entry.user]
        user.add(state.skyline(old.runs), old.definition.period)
        try:
            seen = cut(user.over(start, end), start, end)
        finally:
            user.add(state.skyline(old.runs), old.definition.period, minus)
        doubled = PlanState(state.plan, ())
        doubled.users[entry.user] = Load(seen)
        return breaks_yarn_average(doubled, request, state.skyline(entry.runs))

    def _add(self, entry: Entry) -> None:
        self._state.add(entry.request, self._state.skyline(entry.runs))

    def _remove(self, entry: Entry) -> None:
        self._state.remove(entry.request, self._state.skyline(entry.runs))
