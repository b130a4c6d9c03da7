"""The local counterpart of the notice queue: Postgres says which notices are due, and threads send them."""

import threading
from contextlib import suppress

from stepweave.errors import Unavailable
from stepweave.notices import worker
from stepweave.runner.fair_threads import FairThreads
from stepweave.runs.services import Services

_THREADS = 28
"""One webhook, or the collector, gets 16 of them."""


class Notices:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._threads = FairThreads("stepweave-notice", _THREADS)
        self._busy: set[str] = set()
        self._lock = threading.Lock()
        self._closed = False

    def wake(self, notice: str) -> None:
        with self._lock:
            if notice in self._busy:
                return
            self._busy.add(notice)
        self._threads.submit(lambda: self._webhook_of(notice), lambda: self._work(notice))

    def wake_due(self, *, adopt: bool) -> None:
        """Without `adopt`, only those of this runner's runs. Traces are left to a runner that has a collector."""
        services = self._services
        which = {"owner": None if adopt else services.backend.owner, "traces": services.settings.collector is not None}
        for row in services.db.all("notices.due", before=services.clock(), **which):
            self.wake(row.id)

    def close(self, grace_seconds: float) -> None:
        """A program often leaves the moment that its run has ended."""
        self._threads.drain(grace_seconds)
        self._closed = True

    def _webhook_of(self, notice: str) -> str:
        row = self._services.db.one("notices.get", id=notice)
        return (row and row.webhook) or ""

    def _work(self, notice: str) -> None:
        try:
            with suppress(Unavailable):  # It stays due, so it will be woken again.
                due: float | None = 0
                while not self._closed and due is not None and due <= self._services.clock():
                    due = worker.attempt(self._services, notice)
        finally:
            with self._lock:
                self._busy.discard(notice)
