"""Delivers handlers' events as Step Functions and Lambda may: twice in turn, twice at once, or again much later.

The runner suspends and resumes its own deliveries, and those in turn. The other twins wait on threads of their own.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random
from typing import Any, TypeVar

from benchmarks.chaos.breaks import around
from benchmarks.chaos.ledger import Began, Ended, Ledger, Paused
from benchmarks.chaos.shapes import TOOL
from stepweave import Unavailable
from stepweave.calls import Suspended, blocking
from stepweave.compiler.cursor import Cursor, Event, Signal
from stepweave.llm import live
from stepweave.llm.messages import Request
from stepweave.llm.providers import Providers
from stepweave.nodes import perform
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.dispatch import handle
from stepweave.runs.services import Services

T = TypeVar("T")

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
        own, twin = (partial(self._deliver, services, event, why) for why in (None, mishap))
        if mishap == in_turn:
            return _after_unheard(own, twin)
        if mishap:
            delay = 0 if mishap == at_once else _LATEST_SECONDS * self._random.random() ** 2
            timer = threading.Timer(delay, _after_unheard, (lambda: None, partial(blocking, twin)))
            timer.daemon = True
            timer.start()
        return own()

    def label_calls(self) -> None:
        """Tells the tool, in an argument, and the model, in the system prompt, which delivery calls them."""

        def call_tool(original: Callable[[Attempt], Any], attempt: Attempt) -> Any:
            label = {"delivery": self._current.get()} if attempt.node.tool == TOOL else {}
            return original(replace(attempt, arguments=attempt.arguments | label))

        def ask(original: Callable[..., Any], providers: Providers, request: Request, *rest: Any, **named: Any) -> Any:
            return original(providers, replace(request, system=self._current.get()), *rest, **named)

        around(perform, "_perform", call_tool)
        around(live, "ask", ask)

    def _deliver(self, services: Services, event: Event, mishap: str | None) -> Cursor:
        delivery = f"{self._server}.{next(self._numbers)}"
        self._ledger.add(Began(delivery, time.monotonic(), self._server, mishap))
        return self._as_part_of(delivery, partial(handle, services, event))

    def _as_part_of(self, delivery: str, work: Callable[[], Cursor]) -> Cursor:
        self._current.set(delivery)
        try:
            cursor = work()
        except Suspended as suspended:
            self._ledger.add(Paused(delivery, time.monotonic(), "call" if suspended.call else "commit"))
            suspended.within(partial(self._as_part_of, delivery))
            raise
        except Exception as error:
            self._ledger.add(Ended(delivery, time.monotonic(), type(error).__name__))
            raise
        self._ledger.add(Ended(delivery, time.monotonic(), "a cursor"))
        return cursor


def _after_unheard(then: Callable[[], T], first: Callable[[], Cursor]) -> T:
    """Does `first`, whose outcome nobody hears, and gives that of `then`."""
    try:
        with suppress(Signal, Unavailable):
            first()
    except Suspended as suspended:
        suspended.within(partial(_after_unheard, then))
        raise
    return then()
