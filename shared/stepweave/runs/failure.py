"""A fault as it is stored."""

from contextlib import suppress
from dataclasses import dataclass, replace

from stepweave import jsonio, limits
from stepweave.errors import Fault, Invalid, Kind
from stepweave.jsonio import Json

_MESSAGE_CHARACTERS = 2000
_TRACEBACK_CHARACTERS = 4000


@dataclass(frozen=True)
class Failure:
    kind: Kind
    message: str
    type: str = "Fault"
    payload: Json = None
    node: str | None = None
    """On a run's failure: the top-level node that failed."""
    path: str | None = None
    """The iteration in which it arose. It is empty at the top level, and None outside the nodes."""
    traceback: str | None = None

    @classmethod
    def of(cls, fault: Fault) -> "Failure":
        """A payload that is not JSON, or is too large, gives way to the message."""
        payload = None
        with suppress(Invalid):
            text = jsonio.dumps_within_limits(fault.payload, "The payload")
            payload = jsonio.loads(text) if len(text) <= limits.INLINE_BYTES else None
        traceback = fault.traceback and fault.traceback[-_TRACEBACK_CHARACTERS:]
        return cls(fault.kind, fault.message[:_MESSAGE_CHARACTERS], fault.type, payload, None, fault.path, traceback)

    def at(self, path: str) -> "Failure":
        """Notes where it arose, unless it has come from further in."""
        return self if self.path is not None else replace(self, path=path)

    @classmethod
    def read(cls, text: str) -> "Failure":
        return cls(**jsonio.loads(text))

    def text(self) -> str:
        return jsonio.dumps(vars(self))

    def fault(self, prefix: str = "") -> Fault:
        fault = Fault(prefix + self.message, self.kind, self.payload)
        fault.type, fault.path, fault.traceback = self.type, self.path, self.traceback
        return fault
