"""The one entry to the handlers, for a Lambda function and the local runner alike."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import assert_never

from stepweave.calls import Suspended
from stepweave.compiler.cursor import Broken, Cursor, Event, Halted, Signal
from stepweave.errors import NotFound, Unavailable
from stepweave.nodes import finish, lane, park, stretch
from stepweave.nodes.pace import Pace
from stepweave.runs import facts
from stepweave.runs.services import Redelivery, Services
from stepweave.tools.watch import watched

log = logging.getLogger(__name__)


def handle(services: Services, event: Event) -> Cursor:
    """Gives the next cursor. Raises a `Signal`, `Unavailable`, which the definition retries, or `Suspended`."""
    if event.get("retries"):
        services = replace(services, redelivery=Redelivery())
    return _guarded(event, partial(_handle, services, event))


def _guarded(event: Event, work: Callable[[], Cursor]) -> Cursor:
    try:
        return work()
    except Suspended as suspended:
        suspended.within(partial(_guarded, event))
        raise
    except (Signal, Unavailable):
        raise
    except NotFound:
        raise Halted from None  # The run has been deleted.
    except Exception:
        log.exception("A handler of run %s failed.", event["cursor"]["run"])
        # The execution's history records the error's text, which might quote a user's data.
        raise Broken from None


def _handle(services: Services, event: Event) -> Cursor:
    cursor, station = event["cursor"], event.get("at", "tool")
    nodes = [event["node"], *event.get("then", ())] if "node" in event else []
    match event["op"]:
        case "node":
            last = event.get("finish", False)
            return _paced(services, cursor, lambda pace: stretch.run(services, cursor, nodes, station, pace, last=last))
        case "item":
            return _paced(services, cursor, lambda pace: lane.map_items(services, cursor, station, pace))
        case "next":
            return lane.next_iteration(services, cursor)
        case "wait":
            park.wait(services, cursor, nodes, event["token"])
        case "finish":
            finish.succeed(services, cursor["run"])
        case "fail":
            return finish.fail(services, cursor, station)
        case "batch":
            from stepweave.nodes.agent import batch_keeper

            return batch_keeper.look_after(services, cursor)
        case _:
            assert_never(event["op"])
    return cursor


def _paced(services: Services, cursor: Cursor, work: Callable[[Pace], Cursor]) -> Cursor:
    """Work that starts again after a Python tool has overrun gets no more time."""
    paced = partial(work, Pace(services, cursor["run"]))
    in_process = facts.run_facts(services, cursor["run"]).tools and not services.tools.in_workers
    return _watched(paced, paced) if in_process else paced()


def _watched(anew: Callable[[], Cursor], work: Callable[[], Cursor]) -> Cursor:
    tries = iter([work])
    try:
        return watched(lambda: next(tries, anew)())
    except Suspended as suspended:
        suspended.within(partial(_watched, anew))
        raise
