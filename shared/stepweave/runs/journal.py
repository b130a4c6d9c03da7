"""A node's row in the journal, without its values, which can be large and are read apart."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypedDict

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.flow.barrier import ENDED, Status

Park: TypeAlias = Literal["gate", "step", "backoff", "ask", "sleep", "flow", "loop", "batch", "budget"]


@dataclass(frozen=True)
class Release:
    """What a node could see when its barrier released."""

    arrived: list[str]
    late: list[str]
    """Ancestors that it reads and that had no output yet."""
    gave_up: bool = False


@dataclass(frozen=True)
class Progress:
    """How far a node's own work has come. Rows outlive releases, so every field needs a default."""

    let_go: bool = False
    """In a stepped run: the node has had its step."""
    handling: bool = False
    """The node has failed, and the fields below are about its handler."""
    settled: bool = False
    """Condition and arguments are stored, and are not evaluated again."""
    attempt: int = 1
    awaiting: str | None = None
    """The ask or sub-flow that the current attempt parked on, or that it overran."""
    turn: int = 0
    """The step of an agent's conversation that `awaiting` is about."""


@dataclass(frozen=True)
class Entry:
    status: Status = "pending"
    step: int = 0
    park: Park | None = None
    deadline: float | None = None
    token: str | None = None
    routes: tuple[str, ...] = ()
    release: Release | None = None
    doomed: bool = False
    progress: Progress = Progress()

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    def advanced(self, status: Status) -> "Entry":
        """The next step, out of any park."""
        return replace(self, status=status, step=self.step + 1, park=None, deadline=None, token=None)


ABSENT = Entry()


class Values(TypedDict, total=False):
    """What a write may store beside an entry. Each string but `key` is JSON text."""

    input: str
    handler_input: str
    key: str
    output: str
    result: str
    """What the call gave, unless that is `output` itself."""
    handler_result: str
    flawed: bool
    """It was taken from an earlier attempt, and something had failed inside it."""
    error: str
    started: float


def entry_of(row: Row) -> Entry:
    return Entry(
        row.status,
        row.step,
        row.park,
        row.deadline,
        row.token,
        tuple(row.routes),
        Release(**jsonio.loads(row.release)) if row.release else None,
        row.doomed,
        Progress(**jsonio.loads(row.progress)) if row.progress else ABSENT.progress,
    )


def columns(entry: Entry) -> dict[str, object]:
    return vars(entry) | {
        "routes": list(entry.routes),
        "release": jsonio.dumps(vars(entry.release)) if entry.release else None,
        "progress": jsonio.dumps(vars(entry.progress)),
        "ended": entry.ended,
    }
