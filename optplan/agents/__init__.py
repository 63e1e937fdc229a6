"""YARN's reservation agents: they take requests one at a time, and never move what they have placed."""

from optplan.agents.admission import AGENTS, DEFAULT_AGENT, admit

__all__ = ["AGENTS", "DEFAULT_AGENT", "admit"]
