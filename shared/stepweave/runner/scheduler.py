"""The local runner's threads, shared fairly between runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

from stepweave.fairness import FairQueue, Share
from stepweave.threads import Threads

log = logging.getLogger(__name__)

Job: TypeAlias = Callable[[], object]

_THREADS = 256
_WIDTH = 4
"""How many quick jobs of one class run at once. More would only contend for the interpreter lock."""
_SLOW_SECONDS = 0.2
"""A job that has run for this long is waiting for something, and no longer counts towards the width."""


class Scheduler:
    def __init__(self, *, narrow: bool) -> None:
        """`narrow` suits jobs that seldom block. It runs few at once, and one bulk job while conversations are busy."""
        self._narrow = narrow
        self._queue: FairQueue[Job] = FairQueue(_THREADS)
        self._threads = Threads("stepweave-runner", _THREADS + 1)
        self._lock = threading.Lock()
        self._began: dict[bool, dict[object, float]] = {True: {}, False: {}}
        """When each running job began, oldest first, by whether it is urgent."""
        self._running, self._watching = 0, False

    @property
    def crowded(self) -> bool:
        """Whether jobs are queued for want of a thread."""
        return self._queue.queued > 0

    @property
    def busy(self) -> int:
        return self._running

    @property
    def queued(self) -> int:
        return self._queue.queued

    def submit(self, share: Share, job: Job) -> None:
        with self._lock:
            self._queue.put(share, job)
            self._dispatch()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        """Holds bulk work back for a conversation's work that is done on some other thread."""
        with self._lock:
            self._began[True][mark := object()] = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                del self._began[True][mark]
                self._dispatch()

    def drain(self, seconds: float) -> bool:
        return self._threads.drain(seconds)

    def _dispatch(self) -> None:
        while taken := self._next():
            self._threads.submit(partial(self._work, *taken))
        if self._narrow and self._queue.queued and not self._watching:
            self._watching = True
            self._threads.submit(self._watch)

    def _next(self) -> tuple[Share, Job] | None:
        if not self._queue.queued:
            return None
        urgent, bulk = (self._quick(True), self._quick(False)) if self._narrow else (0, 0)
        if taken := self._queue.take(urgent=urgent < 2 * _WIDTH, bulk=bulk < (1 if urgent else _WIDTH)):
            self._began[taken[0].urgent][taken[1]] = time.monotonic()
            self._running += 1
        return taken

    def _quick(self, urgent: bool) -> int:
        recently, count = time.monotonic() - _SLOW_SECONDS, 0
        for began in reversed(self._began[urgent].values()):
            if began < recently:
                break
            count += 1
        return count

    def _work(self, share: Share, job: Job) -> None:
        while True:
            try:
                job()
            except Exception:
                log.exception("A job of the runner failed.")
            with self._lock:
                del self._began[share.urgent][job]
                self._running -= 1
                self._queue.release(share)
                taken = self._next()
                self._dispatch()
            if not taken:
                return
            share, job = taken

    def _watch(self) -> None:
        """Starts queued jobs as running ones turn out to be slow."""
        while True:
            time.sleep(_SLOW_SECONDS / 4)
            with self._lock:
                self._dispatch()
                if not self._queue.queued:
                    self._watching = False
                    return
