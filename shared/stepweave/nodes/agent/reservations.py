"""Keeps a run within one call of its budget, however many calls it makes at once.

A call reserves the most that it can cost, and starts only while what is spent and reserved is under the budget.
So all calls but the last to start fit. One that must wait parks, and the commit that makes room wakes it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from stepweave import limits
from stepweave.compiler.cursor import Halted
from stepweave.errors import Fault
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.visit import Moved
from stepweave.runs import budgets, parks
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit

_LIVE_SECONDS = limits.CALL_SECONDS + 60
_BATCH_SECONDS = 31 * 3600
"""A reservation that nobody gives back lapses once its call cannot be under way."""


@contextmanager
def reserving(attempt: Attempt, step: str, budget: float, usd: float, *, batch: bool) -> Iterator[None]:
    """Holds `usd` of the budget for the call that is made and costed inside. Parks if there is no room yet."""
    visit, root = attempt.visit, attempt.visit.facts.root
    at, seconds = visit.place._asdict(), _BATCH_SECONDS if batch else _LIVE_SECONDS

    def request(commit: Commit) -> float | None:
        """Gives None once the call may start, and otherwise the latest time at which there will be room."""
        wanted = {"step": step, "usd": usd, "seconds": seconds, "budget": budget}
        commit.db.all("reservations.request", **at, **wanted, root=root, now=commit.now)
        until = budgets.grant(commit, root, budget)
        return None if commit.db.one("reservations.get", **at).expires_at else until

    def wait(commit: Commit) -> None:
        if request(commit) is None and commit.entry(visit.place).park:  # Room was made just now.
            parks.unpark(commit, visit.place)

    def release() -> None:
        with changing(visit.services, root) as commit:
            commit.db.all("reservations.release", **at, step=step)
            budgets.grant(commit, root, budget)

    over, until = False, None
    if not visit.calls:  # Otherwise the handler has been resumed, and has its reservation.
        with changing(visit.services, root) as commit:
            over = commit.halted(visit.place) or commit.entry(visit.place).ended
            until = None if over else request(commit)
            if not over and until is None and not batch:
                commit.db.all("reservations.start", **at)
    try:
        if over:
            visit.load()
            raise Moved
        if until is not None:
            # Those that wait for a batch's results let their run rest, so that the batch is submitted.
            waiting = replace(attempt, progress=replace(attempt.progress, turn=0))  # No tool call is step 0.
            waiting.park("batch" if batch else "budget", step, deadline=until, then=wait)
        yield
    except (Fault, Halted, Moved) as stop:
        if not isinstance(stop, Moved) or visit.halted or visit.entry.ended:  # A node that has parked needs it still.
            release()
        raise
    release()
