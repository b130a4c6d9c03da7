"""Delivers handlers' events as Step Functions and Lambda may: twice in turn, twice at once, or again much later."""

import threading
import time
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from random import Random
from typing import Any

from benchmarks.chaos.ledger import Began, Ended, Ledger
from stepweave import Unavailable
from stepweave.calls import blocking
from stepweave.compiler.cursor import Cursor, Event, Signal
from stepweave.nodes.dispatch import handle
from stepweave.runs.services import Services
from stepweave.tools.invoke import invoke

MISHAPS = ("delivered twice in turn", "delivered twice at once", "delivered again late")
_SHARE = 0.05
"""Of the deliveries, for each mishap."""
_LATEST_SECONDS = 3


class Deliveries:
    def __init__(self, ledger: Ledger, server: int, random: Random) -> None:
        self._ledger, self._server, self._random = ledger, server, random
        self._numbers, self._current = count(), ContextVar[str]("delivery")

    def __call__(self, services: Services, event: Event) -> Cursor:
        in_turn, at_once, _ = MISHAPS
        (mishap,) = self._random.choices([*MISHAPS, None], [_SHARE] * 3 + [1 - 3 * _SHARE])
        if mishap == in_turn:
            self._unheard(services, event, in_turn)
        elif mishap:
            delay = 0 if mishap == at_once else _LATEST_SECONDS * self._random.random() ** 2
            twin = threading.Timer(delay, self._unheard, (services, event, mishap))
            twin.daemon = True
            twin.start()
        return self._deliver(services, event, None)

    def invoke(self, tool: Any, arguments: dict[str, Any], *rest: Any) -> Any:
        """Tells the tool which delivery calls it."""
        return invoke(tool, arguments | {"delivery": self._current.get()}, *rest)

    def _unheard(self, services: Services, event: Event, mishap: str) -> None:
        with suppress(Signal, Unavailable):
            self._deliver(services, event, mishap)

    def _deliver(self, services: Services, event: Event, mishap: str | None) -> Cursor:
        self._current.set(delivery := f"{self._server}.{next(self._numbers)}")
        self._ledger.add(Began(delivery, time.monotonic(), self._server, mishap))
        try:
            return blocking(lambda: handle(services, event))
        finally:
            self._ledger.add(Ended(delivery, time.monotonic()))
