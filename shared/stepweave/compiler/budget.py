"""Sizes a loop's executions so that none can reach Step Functions' limit of 25,000 history events.

A loop runs in executions of its own, so nested loops add up instead of multiplying.
"""

from dataclasses import dataclass

from stepweave import limits
from stepweave.flow.lowering import AGENT, agent_tools, literal_arguments
from stepweave.flow.model import ToolNode

HISTORY_EVENTS = 25_000
MAP_WIDTH = 40
"""How many iterations an inline `Map` state runs at once."""
DEFAULT_ATTEMPTS = 3
CORRECTIONS = 2
"""How often a reply that misses its schema goes back to the model."""

_BUDGET = 12_000
"""The rest of the history is left for retrying lost or throttled invocations."""
_TASK, _TOKEN_TASK, _CHOICE, _PARALLEL = 5, 6, 2, 4
_PARK = 2 * (_TOKEN_TASK + _TASK)
"""A park with a deadline waits twice: first to learn its seconds, then on them."""


@dataclass(frozen=True)
class Allowance:
    iterations: int
    """How many iterations one execution may run, whatever they do."""

    @property
    def lanes(self) -> int:
        return min(MAP_WIDTH, self.iterations)


def allowance(body_events: int) -> Allowance:
    return Allowance(max(1, _BUDGET // (_TASK + _CHOICE + body_events)))


def node_events(calls: list[ToolNode], *, gated: bool, loops: bool) -> int:
    """The most that one visit to a node can cost, with the jump and the fork that may surround it."""
    return _TASK + 2 * _CHOICE + _PARALLEL + (sum(map(_parks, calls)) + gated + loops) * _PARK


def _parks(call: ToolNode) -> int:
    """Every attempt may park, and there is a pause between attempts. No tool that parks is retried by default."""
    if call.tool == AGENT:  # Each turn may wait for room in the budget, and for a batch. A hop costs less than a park.
        with_tools = agent_tools(AGENT, literal_arguments(call))
        attempts = call.retry.max_attempts if call.retry else DEFAULT_ATTEMPTS
        return attempts * (2 * CORRECTIONS + 3) + (
            2 * limits.AGENT_TURNS + limits.AGENT_TOOL_CALLS if with_tools else 0
        )
    return 2 * call.retry.max_attempts - 1 if call.retry else DEFAULT_ATTEMPTS - 1
