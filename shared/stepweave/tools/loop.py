"""Runs async tools for sync callers, on one event loop, so that they can keep clients between calls.

A tool may block that loop past its own timeout. Further calls then go to a spare loop, until the first is free again.
"""

import asyncio
import math
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar, cast

T = TypeVar("T")

_ANSWER_SECONDS = 1
"""A loop that takes longer than this to run a callback is blocked."""


class Overran(Exception):
    """The caller's own deadline has passed."""


class _Loop:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.deadlines: dict[object, float] = {}
        """Those of the calls that it has yet to finish."""
        self._answered, self._asked = threading.Event(), 0.0
        self._answered.set()
        threading.Thread(target=self._run, name="stepweave-async", daemon=True).start()

    def is_blocked(self) -> bool:
        now = time.monotonic()
        if min(self.deadlines.copy().values(), default=math.inf) > now:
            return False
        if self._answered.is_set():
            self._answered, self._asked = threading.Event(), now
            self.loop.call_soon_threadsafe(self._answered.set)
        return not self._answered.wait(self._asked + _ANSWER_SECONDS - now)

    def _run(self) -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # The task that raised it hands it to whoever awaits that.
                self.loop.run_forever()


_LOOPS: list[_Loop] = []
_LOCK = threading.Lock()


def awaited(awaitable: Awaitable[T], deadline: float = math.inf) -> T:
    """Raises `Overran` once `time.monotonic()` passes the deadline. What has not started by then never starts."""
    chosen, mark, limited = _free_loop(), object(), deadline < math.inf

    async def guarded() -> tuple[Any, BaseException | None]:
        limit = asyncio.timeout_at(deadline if limited else None)
        try:
            if time.monotonic() >= deadline:
                asyncio.ensure_future(awaitable).cancel()
                raise Overran
            async with limit:
                return await awaitable, None
        except BaseException as error:
            return None, Overran() if limit.expired() else error
        finally:
            del chosen.deadlines[mark]

    chosen.deadlines[mark] = deadline
    outcome = asyncio.run_coroutine_threadsafe(guarded(), chosen.loop)
    try:
        value, error = outcome.result(deadline - time.monotonic() if limited else None)
    except TimeoutError:
        raise Overran from None
    if error:
        raise error
    return cast(T, value)


def _free_loop() -> _Loop:
    with _LOCK:
        if not (found := next((one for one in _LOOPS if not one.is_blocked()), None)):
            _LOOPS.append(found := _Loop())
        return found
