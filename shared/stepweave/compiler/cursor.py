"""What a definition and its handlers say to each other.

Parked runs resume on newer code, so these shapes and error names may gain optional parts but never change. None of
them holds a user's value.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from stepweave import limits

Function: TypeAlias = Literal["transform", "conditional", "tool", "agent", "router", "loop", "map", "park", "finish"]
"""The Lambda functions that a definition calls, one per file of `functions/`."""

MAP_ENTRY = "(map)"
"""The entry of the lanes that every `map` shares. A `loop` has its own, named by its id."""

AGENT_MAP_ENTRY = "(agent map)"
"""That of the maps whose tool is `agent`."""
BATCH_ENTRY = "(batch)"
"""That of the execution which looks after one provider batch."""

Station: TypeAlias = Literal["tool", "agent"]
"""Where a call can be made. Users' code and flows' secrets are in one function, and models' keys in others."""

RUN_FAILED = "RunFailed"
"""The error of an execution that has recorded its run's failure."""


class Timer(TypedDict):
    seconds: int
    """The timeout of the next wait."""
    until: Any
    """The deadline that `seconds` was worked out for. A timeout overwrites it, so it is never trusted twice."""


class Cursor(TypedDict):
    run: str
    path: str
    """The iteration, such as `outer:3/inner:7`; empty at the top level."""
    timer: Timer
    entry: NotRequired[str]
    fired: NotRequired[dict[str, dict[str, bool]]]
    """The routes that earlier conditionals fired, for `Choice` states."""
    turns: NotRequired[int]
    """How many more times this lane may go round in this execution."""
    more: NotRequired[bool]
    """Whether the lane has claimed another item."""
    error: NotRequired[dict[str, str]]
    batch: NotRequired[str]


class Event(TypedDict):
    op: Literal["node", "item", "next", "wait", "finish", "fail", "batch"]
    cursor: Cursor
    node: NotRequired[str]
    then: NotRequired[list[str]]
    """The nodes that follow it in its stretch."""
    finish: NotRequired[bool]
    """Whether the stretch also ends the run."""
    token: NotRequired[str]
    at: NotRequired[Station]
    """By default `tool`."""
    retries: NotRequired[int]
    """How often the task has been delivered before. Only the function that runs users' code is told."""


class Signal(Exception):
    """Step Functions matches a handler's error by its class name."""


class Parked(Signal):
    """The node cannot go on yet: wait on a task token, then visit it again."""


class Halted(Signal):
    """The run, or the loop around the node, is over: start nothing more."""


class Broken(Signal):
    """The handler met something that another attempt would not mend."""


class Again(Signal):
    """The stretch goes on in a new invocation, which has its whole time."""


class ToTool(Signal):
    """The node goes on at the station `tool`."""


class ToAgent(Signal):
    """Likewise, at the station `agent`."""


HOPS: dict[Station, type[Signal]] = {"tool": ToTool, "agent": ToAgent}


def no_timer() -> Timer:
    return {"seconds": limits.RUN_SECONDS, "until": None}


def at(run: str, path: str = "") -> Cursor:
    return {"run": run, "path": path, "timer": no_timer()}


def first(run: str) -> Cursor:
    """The input of the execution that runs the top level."""
    return {**at(run), "entry": ""}


def of_batch(root: str, batch: str) -> Cursor:
    return {**at(root), "entry": BATCH_ENTRY, "batch": batch}
