"""Waits for a run to end or to come to rest."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from stepweave.runs import views
from stepweave.runs.services import Services

T = TypeVar("T")
U = TypeVar("U")

POLL_SECONDS = 0.2
LONGEST_WAIT = 25
"""For a request. API Gateway gives up on one after 30 seconds."""


@dataclass(frozen=True)
class Later(Generic[T]):
    """Stands for an answer that is to be read once the run has ended or is waiting, or after `seconds`."""

    run: str
    seconds: float
    read: Callable[[], T]


def then(answer: T | Later[T], change: Callable[[T], U]) -> U | Later[U]:
    """Applies `change` to an answer, now or when it is read."""
    if isinstance(answer, Later):
        return Later(answer.run, answer.seconds, lambda: change(answer.read()))
    return change(answer)


def until_settled(services: Services, run: str, seconds: float | None = None, *, ended: bool = False) -> None:
    """Returns once the run has ended or, unless `ended`, is waiting; or when `seconds` are up."""
    deadline = float("inf") if seconds is None else time.monotonic() + seconds
    busy = ("running", "waiting") if ended else ("running",)
    with services.backend.watching(run, passing_over=busy) as changed:
        while views.status_of(services, run) in busy and (left := deadline - time.monotonic()) > 0:
            changed.wait(min(left, POLL_SECONDS))
            changed.clear()


@contextmanager
def listening(services: Services, run: str) -> Iterator[Callable[[], bool]]:
    """Whoever listens before setting a run off need not ask after it. The call says whether it soon settles."""
    with services.backend.watching(run, passing_over=("running",)) as changed:
        yield lambda: changed.wait(POLL_SECONDS)
