"""Waits for an attempt's network call without holding a thread."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from stepweave.loops import Overran, started
from stepweave.nodes.attempt import Attempt
from stepweave.tools.invoke import timed_out

T = TypeVar("T")


def result_of(attempt: Attempt, call: Callable[[], Awaitable[T]]) -> T:
    """Makes the call once, however often the handler is resumed. The attempt's timeout or an abort ends it."""
    urgent = attempt.share.urgent
    try:
        return attempt.wait_for(lambda: started(call(), attempt.seconds, urgent=urgent))
    except Overran:
        raise timed_out(attempt.node.tool, attempt.seconds) from None
