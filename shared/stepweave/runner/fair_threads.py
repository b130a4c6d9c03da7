"""Threads that are shared between receivers, so that one which hangs cannot take them all."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stepweave.errors import Unavailable
from stepweave.fairness import FairQueue, Share
from stepweave.threads import Threads

_SORTING = 4
"""Threads beyond the slots, so that a new job's receiver is found out even while every slot is held."""


class FairThreads:
    """Receivers take turns, and one gets a little over half of the slots that the others leave."""

    def __init__(self, name: str, slots: int) -> None:
        self._threads = Threads(name, slots + _SORTING)
        self._queue: FairQueue[Callable[[], object]] = FairQueue(slots)
        self._lock = threading.Lock()

    def submit(self, receiver: Callable[[], str], job: Callable[[], object]) -> None:
        """`receiver` may ask the database. The job is done even if that fails."""
        self._threads.submit(partial(self._sort, receiver, job))

    def drain(self, seconds: float) -> bool:
        return self._threads.drain(seconds)

    def _sort(self, receiver: Callable[[], str], job: Callable[[], object]) -> None:
        name = ""
        try:
            with suppress(Unavailable):
                name = receiver()
        finally:
            with self._lock:
                self._queue.put(Share(name, name, urgent=True), job)
                self._dispatch()

    def _dispatch(self) -> None:
        while taken := self._queue.take():
            self._threads.submit(partial(self._work, *taken))

    def _work(self, share: Share, job: Callable[[], object]) -> None:
        try:
            job()
        finally:
            with self._lock:
                self._queue.release(share)
                self._dispatch()
