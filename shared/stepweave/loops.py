"""Runs the engine's own network calls on event loops that no user's code shares."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import TypeVar

from stepweave.calls import Call
from stepweave.threads import Threads

T = TypeVar("T")

_LOCK = threading.Lock()
_TASKS: set[asyncio.Task[None]] = set()
"""A loop holds its tasks only weakly."""
_WAITING = Threads("stepweave-lookup", 4096)
"""So many that no look-up queues behind those that hang."""
_SMALL_BYTES = 16_384


class Overran(Exception):
    """The call's own deadline has passed."""


def started(work: Awaitable[T], seconds: float, *, urgent: bool = False) -> Call[T]:
    """Starts the work, which fails with `Overran` after `seconds`.

    Urgent work has a loop of its own, so that it never queues behind bulk work. A client belongs to one of the two.
    """
    call: Call[T] = Call()
    call.set_running_or_notify_cancel()
    limits: list[asyncio.Timeout] = []
    aborted = threading.Event()

    async def run() -> None:
        limit = asyncio.timeout(0 if aborted.is_set() else seconds)
        try:
            async with limit:
                limits.append(limit)
                result = await work
        except BaseException as error:
            call.set_exception(CancelledError() if aborted.is_set() else Overran() if limit.expired() else error)
        else:
            call.set_result(result)

    def begin() -> None:
        _TASKS.add(task := loop.create_task(run()))
        task.add_done_callback(_TASKS.discard)

    def end() -> None:
        aborted.set()
        if limits and not call.done() and not limits[0].expired():
            limits[0].reschedule(0)

    with _LOCK:
        loop = _event_loop(urgent)
    call.on_abort = lambda: loop.call_soon_threadsafe(end)
    loop.call_soon_threadsafe(begin)
    return call


def awaited(work: Awaitable[T], seconds: float, *, urgent: bool = False) -> T:
    """Holds this thread until the work has ended."""
    return started(work, seconds, urgent=urgent).result()


def looked_up(work: Callable[[], T]) -> asyncio.Future[T]:
    """Does work that may block, such as asking for a secret or an address, on a thread of its own."""
    return _on(_WAITING, work)


async def computed(work: Callable[[], T], size: int) -> T:
    """Does work on `size` bytes, off the loop unless they are few."""
    return work() if size <= _SMALL_BYTES else await _on(_computing(asyncio.get_running_loop()), work)


def _on(threads: Threads, work: Callable[[], T]) -> asyncio.Future[T]:
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    threads.submit(run)
    return asyncio.wrap_future(outcome)


@cache
def _computing(_: asyncio.AbstractEventLoop) -> Threads:
    """Gives a loop's own threads. More would only keep the interpreter lock from it."""
    return Threads("stepweave-parse", 2)


@cache
def _event_loop(urgent: bool) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="stepweave-io", daemon=True).start()
    return loop
