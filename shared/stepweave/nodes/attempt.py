"""One attempt at a call, as the tool's side sees it."""

from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn, TypeVar

from stepweave import limits
from stepweave.calls import Call, Suspended
from stepweave.compiler.cursor import Halted
from stepweave.errors import Fault
from stepweave.fairness import Share
from stepweave.flow.model import Object, ToolNode
from stepweave.ids import derived_id
from stepweave.nodes import earlier
from stepweave.nodes.visit import Moved, Visit
from stepweave.runs import facts
from stepweave.runs.commit import Commit
from stepweave.runs.journal import Park, Progress
from stepweave.tools.context import ToolContext

T = TypeVar("T")

OVERRAN = "overran"
"""In `awaiting`: the attempt has passed its timeout, and has still to be failed."""


@dataclass(slots=True)
class Attempt:
    visit: Visit
    node: ToolNode
    arguments: Object
    """A copy of its own."""
    progress: Progress
    """Once the attempt has parked and been woken, `awaiting` says on what."""
    key: str | None = None
    """The idempotency key of an agent's tool call, or of a call in a retry."""
    whole: bool = False
    """Whether it is the call of the node or its handler, and not one that an agent makes."""

    @property
    def context(self) -> ToolContext:
        visit = self.visit
        # What a handler is told depends on the failure, so each attempt at the work has its own key.
        handling = self.progress.handling and derived_id(visit.place.run, visit.place.key, "handler")
        key = self.key or handling or earlier.first_key(visit.facts.origin, visit.place)
        return ToolContext(key, self.progress.attempt, visit.place.run, visit.label)

    @property
    def seconds(self) -> float:
        return self.node.timeout_seconds or limits.CALL_SECONDS_DEFAULT

    @property
    def share(self) -> Share:
        return facts.share(self.visit.services, self.visit.facts)

    def wait_for(self, start: Callable[[], Call[T]], name: Hashable = None) -> T:
        """Starts a call once, and gives its result. Until there is one, the handler is suspended and comes here again.

        `name` tells several calls apart that are made for one result.
        """
        if (call := self.visit.calls.get(name)) is None:
            call = self.visit.calls[name] = start()
        if not call.done():
            raise Suspended(call)
        try:
            result: T = call.result()
        except CancelledError:
            raise Halted from None
        return result

    def once(self, work: Callable[[], T]) -> T:
        """Makes a call on this thread. Its outcome is kept, in case it cannot be committed at once."""

        def made() -> Call[T]:
            call: Call[T] = Call()
            try:
                call.set_result(work())
            except Fault as fault:
                call.set_exception(fault)
            return call

        return self.wait_for(made)

    def note_overrun(self) -> None:
        """The thread that made the call is lost, so the journal carries the attempt to the next."""
        with suppress(Moved, Halted):
            self.visit.advance(replace(self.progress, awaiting=OVERRAN))

    def park(
        self, kind: Park, awaiting: str, *, deadline: float | None = None, then: Callable[[Commit], None] | None = None
    ) -> NoReturn:
        self.visit.park(kind, replace(self.progress, awaiting=awaiting), deadline=deadline, then=then)
