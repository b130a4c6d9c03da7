"""Runs coroutines for sync callers."""

import asyncio
import threading
from collections.abc import Awaitable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

T = TypeVar("T")

_LOCK = threading.Lock()


class Overran(Exception):
    """The caller's own deadline has passed."""


def awaited(awaitable: Awaitable[T], seconds: float | None) -> T:
    async def guarded() -> tuple[Any, BaseException | None]:
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                return await awaitable, None
        except BaseException as error:  # Left to the loop, `sys.exit` would stop it for every tool.
            return None, Overran() if limit.expired() else error

    with _LOCK:
        loop = _event_loop()
    value, error = asyncio.run_coroutine_threadsafe(guarded(), loop).result()
    if error:
        raise error
    return cast(T, value)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop serves every async tool and model call, so that they can keep clients between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_run, args=(loop,), name="stepweave-async", daemon=True).start()
    return loop


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # The task that raised it hands it to whoever awaits that task.
            loop.run_forever()
