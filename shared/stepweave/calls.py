"""Calls that are under way outside a handler, and how a handler waits for one without holding its thread."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from stepweave.errors import Unavailable

T = TypeVar("T")


class Call(Future[T]):
    """`cancel` withdraws it while it is queued, and `abort` also ends it once it runs."""

    def __init__(self) -> None:
        super().__init__()
        self.on_abort: Callable[[], object] = lambda: None
        """Set by whoever runs the call. It must end the call, and then set `CancelledError` as its exception."""

    def abort(self) -> None:
        if not self.cancel() and not self.done():
            self.on_abort()


class Suspended(Exception):
    """Raised by a handler that waits for a call, or for the database to take a result. It has committed nothing.

    Once `call` is done or `seconds` have passed, `resume` goes on in its place, on any thread.
    """

    resume: Callable[[], Any]

    def __init__(self, call: Call[Any] | None = None, seconds: float = 0) -> None:
        super().__init__()
        self.call, self.seconds = call, seconds

    def within(self, outer: Callable[[Callable[[], Any]], Any]) -> None:
        """Has the resumed work run inside `outer`, as the work so far did."""
        self.resume = partial(outer, self.resume)


def blocking(work: Callable[[], T], patience: float = float("inf")) -> T:
    """Waits on this thread whenever the work suspends. After `patience` seconds it stops waiting for the database."""
    until = time.monotonic() + patience
    while True:
        try:
            return work()
        except Suspended as suspended:
            work = suspended.resume
            if suspended.call:
                with suppress(CancelledError):
                    suspended.call.exception()
            elif time.monotonic() < until:
                time.sleep(suspended.seconds)
            else:
                raise Unavailable("Postgres has not taken a call's result.") from None
