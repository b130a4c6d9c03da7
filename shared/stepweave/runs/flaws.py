"""Finds failures inside work that finished: recovered nodes and items, and sub-flows that failed under an agent."""

from stepweave.db.session import Queries
from stepweave.runs.place import Place


def under(db: Queries, place: Place) -> bool:
    """Whether there is one among a node's iterations and sub-flows."""
    return bool(db.one("retries.flawed", **place._asdict(), under=place.under).flawed)


def in_run(db: Queries, run: str) -> bool:
    return bool(db.one("retries.flawed", run=run, path="", node="", under="").flawed)


def in_sub_flow(db: Queries, key: str) -> bool:
    """Whether the latest sub-flow that was called under an idempotency key has failed, or has one."""
    latest = db.one("retries.attempts", origin=key)
    return bool(latest) and (latest.status == "failed" or in_run(db, latest.id))
