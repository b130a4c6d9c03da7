"""The errors that Stepweave raises on purpose: faults inside a run, and refusals at a door."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

Kind = Literal[
    "bad_input",
    "not_found",
    "unauthorized",
    "conflict",
    "timed_out",
    "unavailable",
    "upstream_error",
    "cancelled",
    "limit",
    "unknown",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Fault(Exception):
    """A failure of one node's work. Its kind decides whether the work is tried again."""

    def __init__(self, message: str, kind: Kind = "unknown", payload: Any = None) -> None:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no error kind. Use one of: {', '.join(KINDS)}.")
        super().__init__(message)
        self.message = str(message)
        self.kind = kind
        self.payload = payload
        self.type = type(self).__name__
        self.path: str | None = None
        """The iteration in which it arose, once it has left that."""
        self.traceback: str | None = None
        self.retry_after: float | None = None
        """The seconds that whoever refused asked to be left alone."""


class ToolError(Fault):
    """Raised by a tool to fail with a chosen `kind`. An error handler reads `payload` as `error`."""


class Crashed(Fault):
    """A call ended its process each time that it was tried. No `retry` tries it again."""


@dataclass(frozen=True)
class Finding:
    """One thing wrong with a flow. The message gives the place and the remedy."""

    code: str
    message: str
    node: str | None = None


@dataclass(frozen=True, kw_only=True)
class FieldFinding(Finding):
    """One thing wrong with the answer to a form. `path` leads to the field, and `problem` can be shown beside it."""

    path: list[str | int]
    problem: str


class StepweaveError(Exception):
    """A request that cannot be served. The message is written for the user."""

    reason = "error"


class Invalid(StepweaveError):
    reason = "invalid"

    def __init__(self, message: str, errors: Sequence[Finding] = ()) -> None:
        super().__init__("\n".join([message, *(f"  {error.code}: {error.message}" for error in errors)]))
        self.summary = message
        self.errors = list(errors)


class TooLarge(Invalid):
    reason = "too_large"


class Unauthorized(StepweaveError):
    reason = "unauthorized"


class Forbidden(StepweaveError):
    reason = "forbidden"


class NotFound(StepweaveError):
    reason = "not_found"


class Conflict(StepweaveError):
    reason = "conflict"


class Overtaken(Conflict):
    """Someone else has saved since."""

    reason = "overtaken"


class Unavailable(StepweaveError):
    """Postgres or another part that Stepweave needs cannot be reached or started."""

    reason = "unavailable"


class StatesOff(Unavailable):
    reason = "states_unavailable"


class Stale(Conflict):
    """A write's `If-Match` does not hold."""

    reason = "stale"
