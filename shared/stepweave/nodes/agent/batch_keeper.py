"""The task that gathers, submits and polls one batch, in an execution of its own, so that no node's end orphans it."""

import logging
import time
from contextlib import suppress

from stepweave.compiler.cursor import Cursor
from stepweave.db.session import Queries, Row
from stepweave.errors import Fault
from stepweave.llm import batches
from stepweave.llm.messages import Encoded, Prompt, Request, Submission, Undecided
from stepweave.runs import budgets, parks
from stepweave.runs.change import changing
from stepweave.runs.commit import RUN_ENDED
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place
from stepweave.runs.services import Services

log = logging.getLogger(__name__)

_QUIET_SECONDS, _GATHERING_SECONDS = 30, 900
"""While other parts of the run execute, more requests may come."""
_SUBMITTING_SECONDS = 180
"""After this long, whoever was submitting has died."""
_SUBMISSIONS = 5
_NEIGHBOUR_SECONDS = 3600
"""Batches that were submitted this long before a lost one are ruled out by their handles."""
_LONGEST_PAUSE = 300
_PATIENCE_SECONDS = 30 * 3600
"""Both providers end a batch after 24 hours."""
_WAKING_SECONDS, _WOKEN_AT_ONCE = 60, 50
_MISSING = Failure("upstream_error", "The provider's batch ended without a result for this request.")


def look_after(services: Services, cursor: Cursor) -> Cursor:
    while (batch := services.db.one("batches.get", id=cursor["batch"])) and batch.status != "over":
        if seconds := _step(services, batch):
            return {**cursor, "more": True, "timer": {"seconds": seconds, "until": None}}
    return {**cursor, "more": False}


def _step(services: Services, batch: Row) -> int:
    """The seconds to pause, or 0 to look again at once."""
    idle, age = services.clock() - batch.changed_at, services.clock() - batch.created_at
    if batch.run_status in RUN_ENDED:
        if batch.status == "submitted":
            with suppress(Fault):
                batches.cancel(services.providers, batch.model, batch.handle)
        _advance(services, services.db, batch, "over")
    elif batch.status == "ended":
        return _wake(services, batch)
    elif batch.status == "submitted":
        return _poll(services, batch, idle)
    elif batch.status == "submitting":
        return _submit(services, batch) if idle > _SUBMITTING_SECONDS else 10
    elif batch.faults or batch.run_status == "waiting" or idle > _QUIET_SECONDS or age > _GATHERING_SECONDS:
        return _submit(services, batch)
    else:
        return 1
    return 0


def _submit(services: Services, batch: Row) -> int:
    try:
        handle = _find(services, batch) if batch.faults or batch.status == "submitting" else None
    except Undecided:
        return _pause(services.clock() - batch.changed_at)
    except Fault as fault:
        return _failed_to_submit(services, batch, fault)
    with changing(services, batch.root) as commit:  # Requests join under this lock.
        if not _advance(services, commit.db, batch, "submitting"):
            return 0
        claimed = commit.db.one("batches.get", id=batch.id)
    if not (rows := services.db.all("batches.wanted", batch=batch.id)):
        return _end(services, claimed, {})
    try:
        requests = [Encoded(row.id, batch.group, row.body) for row in rows]
        handle = handle or batches.submit(services.providers, batch.model, batch.id, requests)
    except Fault as fault:
        return _failed_to_submit(services, claimed, fault)
    _advance(services, services.db, claimed, "submitted", handle=handle)
    return 1


def _find(services: Services, batch: Row) -> str | None:
    """Looks for what an earlier attempt submitted, so that it is not paid for twice."""
    if not (wanted := frozenset(row.id for row in services.db.all("batches.wanted", batch=batch.id))):
        return None
    known = services.db.all("batches.handles", since=batch.created_at - _NEIGHBOUR_SECONDS)
    others = frozenset(batches.provider_id(row.handle) for row in known)
    submission = Submission(batch.id, wanted, batch.requests, batch.created_at, batch.changed_at, others)
    return batches.find(services.providers, batch.model, submission)


def _failed_to_submit(services: Services, batch: Row, fault: Fault) -> int:
    if fault.kind not in ("unavailable", "timed_out") or batch.faults + 1 >= _SUBMISSIONS:
        return _end(services, batch, {}, Failure.of(fault))
    _advance(services, services.db, batch, "gathering", faults=1)
    return int(min(max(fault.retry_after or 0, 2**batch.faults), _LONGEST_PAUSE))


def _poll(services: Services, batch: Row, seconds: float) -> int:
    if not services.db.one("batches.is_wanted", batch=batch.id):  # What has run by then is still charged.
        with suppress(Fault):
            batches.cancel(services.providers, batch.model, batch.handle)
    try:
        if (results := batches.results(services.providers, batch.model, batch.handle)) is not None:
            return _end(services, batch, results)
    except Fault as fault:
        if fault.kind not in ("unavailable", "timed_out"):
            return _end(services, batch, {}, Failure.of(fault))
        log.warning("Batch %s could not be polled: %s", batch.id, fault.message)
    if seconds > _PATIENCE_SECONDS:
        return _end(services, batch, {}, Failure("timed_out", "The provider's batch has not ended after 30 hours."))
    return _pause(seconds)


def _pause(waited: float) -> int:
    return int(min(1 + waited / 4, _LONGEST_PAUSE))


def _end(services: Services, batch: Row, results: dict[str, str], otherwise: Failure = _MISSING) -> int:
    with services.db.transaction() as db:
        if _advance(services, db, batch, "ended"):
            db.all("batches.set_results", batch=batch.id, ids=list(results), results=list(results.values()))
            db.all("batches.close_requests", batch=batch.id, error=otherwise.text())
    return 0


def _wake(services: Services, batch: Row) -> int:
    until = time.monotonic() + _WAKING_SECONDS
    while time.monotonic() < until:
        if abandoned := services.db.all("reservations.abandoned", batch=batch.id, limit=_WOKEN_AT_ONCE):
            _charge(services, batch, abandoned)
            continue
        with changing(services, batch.root) as commit:
            if not (rows := commit.db.all("batches.wake", batch=batch.id, limit=_WOKEN_AT_ONCE)):
                _advance(services, commit.db, batch, "over")
                return 0
            for row in rows:
                entry = commit.entry(place := Place(row.run, row.path, row.node))
                commit.frees_budget |= entry.status == "cancelled"
                if entry.park == "batch" and entry.progress.awaiting == row.id:
                    parks.unpark(commit, place)
    return 1


def _charge(services: Services, batch: Row, abandoned: list[Row]) -> None:
    """Counts towards the run's budget the results that no node will read."""
    costs = [_cost(services, batch.model, row.result) for row in abandoned]
    with changing(services, batch.root) as commit:
        for row, cost in zip(abandoned, costs, strict=True):
            if charged := commit.db.one(
                "reservations.charge", run=row.run, path=row.path, node=row.node, cost_usd=cost
            ):
                budgets.grant(commit, batch.root, charged.budget)


def _cost(services: Services, model: str, result: str) -> float | None:
    try:
        return batches.decode(services.providers, Request(model, [Prompt("")]), result).cost_usd
    except Fault:  # The request failed, or did not run.
        return 0.0


def _advance(
    services: Services, db: Queries, batch: Row, to: str, *, handle: str | None = None, faults: int = 0
) -> bool:
    was = {"id": batch.id, "status": batch.status, "changed_at": batch.changed_at}
    return bool(db.one("batches.advance", **was, to=to, now=services.clock(), handle=handle, faults=faults))
