"""Limits how many requests of one sort have a child at once."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from stepweave.fairness import FairQueue, Share


class Lane:
    """Programs take turns, and none gets every slot of four or more. Favoured ones go first, and have `kept` slots."""

    def __init__(self, slots: int, kept: int = 0) -> None:
        self._queue: FairQueue[threading.Event] = FairQueue(slots)
        self._open = slots - kept
        self._held: Counter[bool] = Counter()
        """The slots in use, by whether their programs are favoured."""
        self._lock = threading.Lock()

    @contextmanager
    def joined(self, program: str, *, favoured: bool = False) -> Iterator[threading.Event]:
        """Gives an event that is set once the caller has a slot. Leaving gives up the slot, or the place in line."""
        share, turn = Share(program, program, favoured), threading.Event()
        with self._lock:
            self._queue.put(share, turn)
            self._admit()
        try:
            yield turn
        finally:
            with self._lock:
                if turn.is_set():
                    self._release(share)
                    self._admit()
                turn.set()

    def _admit(self) -> None:
        while self._queue.queued and (taken := self._queue.take(bulk=self._held[False] < self._open)):
            share, turn = taken
            self._held[share.urgent] += 1
            if turn.is_set():  # Its caller has left.
                self._release(share)
            turn.set()

    def _release(self, share: Share) -> None:
        self._held[share.urgent] -= 1
        self._queue.release(share)
