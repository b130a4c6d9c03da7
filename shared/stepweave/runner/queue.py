"""The local counterpart of the FIFO queue: Postgres says which conversations are due, and threads do their work."""

import logging
import threading
from functools import lru_cache

from stepweave.conversations import worker
from stepweave.errors import Unavailable
from stepweave.runner.fair_threads import FairThreads
from stepweave.runner.scheduler import Scheduler
from stepweave.runs.services import Services

log = logging.getLogger(__name__)

_THREADS = 112
"""One channel gets 64 of them."""


class Queue:
    def __init__(self, services: Services, scheduler: Scheduler) -> None:
        self._services, self._scheduler = services, scheduler
        self._threads = FairThreads("stepweave-turn", _THREADS)
        self._channel_of = lru_cache(10_000)(self._read_channel)
        self._busy: dict[str, bool] = {}
        """The conversations in hand, and whether each was woken again meanwhile."""
        self._lock = threading.Lock()
        self._closed = False

    def wake(self, conversation: str) -> None:
        with self._lock:
            again = self._busy[conversation] = conversation in self._busy
        if not again:
            self._threads.submit(lambda: self._channel_of(conversation), lambda: self._work(conversation))

    def wake_due(self, *, adopt: bool) -> None:
        """Without `adopt`, only those that this runner has begun."""
        mine = None if adopt else self._services.backend.owner
        for row in self._services.db.all("conversations.due", before=self._services.clock(), worker=mine):
            if row.id not in self._busy:
                self.wake(row.id)

    def close(self, grace_seconds: float) -> None:
        self._closed = True
        self._threads.drain(grace_seconds)

    def _read_channel(self, conversation: str) -> str:
        row = self._services.db.one("conversations.get", id=conversation)
        return row.channel if row else ""

    def _work(self, conversation: str) -> None:
        services, again = self._services, True
        while again:
            try:
                claim = {"id": conversation, "worker": services.backend.owner}
                with self._scheduler.urgent():
                    if not self._closed and services.db.one("conversations.claim", **claim):
                        worker.advance(services, conversation, _died)
            except Exception as error:  # It is still due, so it will be woken again.
                log.log(
                    logging.DEBUG if isinstance(error, Unavailable) else logging.ERROR, "A turn waits.", exc_info=True
                )
            with self._lock:
                if again := self._busy.pop(conversation):
                    self._busy[conversation] = False


def _died(turn: str, why: str) -> None:
    log.warning("Turn %s has gone to the dead letters: %s", turn, why)
