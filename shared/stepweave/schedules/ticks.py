"""Starts one run for a tick, however often and wherever it is delivered."""

import math
from datetime import datetime

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.errors import StepweaveError, Unavailable
from stepweave.ids import new_id
from stepweave.runs import start
from stepweave.runs.services import Services
from stepweave.schedules import store

_LATE_SECONDS = 3600
_REMEMBERED_SECONDS = 16 * 86_400
"""Longer than AWS's retries and the 14 days of a dead letter together."""


def deliver(services: Services, name: str, at: datetime) -> None:
    """Takes a tick from the back end. One that Postgres does not expect starts nothing, and has its timer mended."""
    tick, row = int(at.timestamp()) // 60 * 60, services.db.one("schedules.get", name=name)
    stored = store.read(row.document) if row else None
    expected = stored.when().latest(tick) if stored and stored.enabled else None
    if not expected or expected.timestamp() != tick:
        store.align(services, name)
    elif tick >= max(row.created_at.timestamp(), services.clock() - _REMEMBERED_SECONDS):
        _fire(services, row, tick)


def fire_due(services: Services) -> None:
    """The local runner's timer. Of the ticks that passed while no runner was up, only the latest can still run."""
    now, failures = services.clock(), []
    for row in services.db.all("schedules.due", now=now):
        try:
            cron = store.read(row.document).when()
            if tick := cron.latest(now):
                _fire(services, row, int(tick.timestamp()), missed=now - tick.timestamp() > _LATE_SECONDS)
            following = next(cron.after(now), None)
            services.db.all(
                "schedules.move_due", name=row.name, was=row.due_at, due=following and following.timestamp()
            )
        except Exception as error:  # It stays due, and must not hold up the others.
            failures.append(error)
    if failures:
        raise failures[0]


def mend_due(services: Services) -> None:
    """Brings forward each due time that passes over a tick, having been worked out by other rules for its zone."""
    now = services.clock()
    for row in services.db.all("schedules.due", now=math.inf):
        tick = next(store.read(row.document).when().after(now), None)
        if tick and tick.timestamp() < row.due_at:
            services.db.all("schedules.move_due", name=row.name, was=row.due_at, due=tick.timestamp())


def _fire(services: Services, row: Row, tick: int, *, missed: bool = False) -> None:
    """The first delivery fixes the flow, the input and an idempotency key, so a later one makes the same request."""
    claim = services.db.one("schedules.claim", name=row.name, tick=tick, key=new_id(), document=row.document)
    if not claim or claim.document is None:
        return
    stored, run, refused = store.read(claim.document), None, None
    if missed:
        refused = "No runner was up at the time, or in the hour after it."
    else:
        try:
            labels = {"schedule": row.name}
            run = start.start_run(services, stored.flow, stored.input, idempotency_key=claim.key, labels=labels)
        except Unavailable:
            raise
        except StepweaveError as error:
            refused = str(error)[:2000]
    outcome = {"run": run, "refused": refused and jsonio.dumps(refused)}
    services.db.all("schedules.settle", name=row.name, tick=tick, forget=tick - _REMEMBERED_SECONDS, **outcome)
