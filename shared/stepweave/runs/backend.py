"""All that the engine asks of whatever executes its definitions: AWS Step Functions, or the local runner."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from stepweave.compiler.cursor import Timer
from stepweave.jsonio import Json


class Backend(Protocol):
    """`start`, `wake` and `stop` may each be repeated, and may come for something that is already over."""

    owner: int | None
    """Which local runner this is; None on AWS. A back end is told only about the runs that it owns."""

    closing: bool
    """This process is about to stop, so a handler should start no further node or item."""
    receipts: list[str] | None
    """Where to note sent letters, if the back end strikes them off the outbox itself, many at a time."""

    @property
    def crowded(self) -> bool:
        """Whether tasks are known to be waiting for those under way to end."""

    def install(self, machine: str, definition: str) -> None:
        """Makes a definition ready to be started."""

    def remove(self, machine: str) -> None:
        """Undoes `install`, for a definition that nothing needs."""

    def start(self, machine: str, execution: str, input: Json) -> None: ...

    def wake(self, token: str, timer: Timer) -> None: ...

    def stop(self, machine: str, execution: str) -> None: ...

    def enqueue(self, conversation: str, delay: float = 0) -> None:
        """Has `conversations.worker.advance` called, never twice at once for one conversation."""

    def announce(self, notice: str, delay: float = 0) -> None:
        """Has `notices.worker.attempt` called, and again for as long as that asks."""

    def set_timer(self, schedule: str, timing: "Timing | None") -> None:
        """Has `schedules.ticks.deliver` called at these times, or at none."""

    def timers(self) -> list[str]:
        """The schedules that have one."""

    def expect_letters(self) -> None:
        """Called before a commit that fills the outbox, so that a relay comes even if this process then dies."""

    def notice(self, run: str, status: str) -> None:
        """A hint that the run's status has changed."""

    def watching(
        self, run: str, *, passing_over: Collection[str] = (), on_hint: Callable[[], object] | None = None
    ) -> AbstractContextManager[threading.Event]:
        """Gives an event that such hints set, if they can reach this process and are not of a status to pass over.

        With `on_hint`, they call that instead. It must not block.
        """


@dataclass(frozen=True)
class Timing:
    expression: str
    """In EventBridge Scheduler's dialect."""
    timezone: str
    at_clock_change: str | None = None
    """An expression in UTC, for the ticks that Scheduler leaves out of `expression` when the clocks next change."""


@dataclass(frozen=True)
class Start:
    machine: str
    execution: str
    input: Json


@dataclass(frozen=True)
class Wake:
    token: str
    deadline: float | None = None
    """If the node will park again: until when."""


@dataclass(frozen=True)
class Stop:
    machine: str
    execution: str


@dataclass(frozen=True)
class Nudge:
    conversation: str


@dataclass(frozen=True)
class Announce:
    notice: str


Effect: TypeAlias = Start | Wake | Stop | Nudge | Announce
