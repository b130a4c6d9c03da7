"""Folds, erases and prunes records. Each holds the whole state's lock for a moment, because aliases change."""

import time
from dataclasses import dataclass
from typing import Literal

from stepweave import etags, jsonio
from stepweave.db.session import Queries
from stepweave.errors import Conflict, Invalid
from stepweave.runs.retention import cutoff
from stepweave.runs.services import Services
from stepweave.settings import STATES_RETENTION
from stepweave.states import catalog, reading
from stepweave.states.model import Subject
from stepweave.states.records import Author, Locked, Written

_BATCH = 200


@dataclass(frozen=True)
class Erased:
    records: int
    aliases: int


@dataclass(frozen=True)
class PrunedRecords:
    pruned: int
    states: dict[str, int]
    """How many went from each state that has a retention."""
    reason: str | None
    more: bool
    """The time ran out. Prune again."""


def fold(
    services: Services, state: str, subject: Subject, into: Subject, mode: Literal["switch", "merge"], author: Author
) -> Written:
    """Gives the survivor's record. Repeating it changes nothing."""
    if subject == into:
        raise Invalid("A subject cannot be folded into itself.")
    with services.db.transaction() as db:
        _lock(services, db, state)
        source, survivor = Locked(services, db, state, subject), Locked(services, db, state, into)
        data, seq = survivor.read()
        if source.subject != subject:
            if source.id != survivor.id:
                raise Conflict(f"{subject} is already folded into {source.subject}. Fold that subject instead.")
            return Written(False, data, seq, [])
        if source.id == survivor.id:
            raise Conflict(f"{into} is already folded into {subject}.")
        added = {key: value for key, value in source.read()[0].items() if key not in data and mode == "merge"}
        if added or seq:
            seq = survivor.store(data := data | added, [(key,) for key in added], author)
        names = {"subject": jsonio.dumps(subject), "survivor": jsonio.dumps(survivor.subject)}
        db.all("records.fold", state=state, source=source.id, record=survivor.id, **names)
    survivor.catch_up()
    return Written(True, data, seq, [])


def erase(services: Services, state: str, subject: Subject, if_match: etags.IfMatch | None = None) -> Erased:
    """With the record go its aliases and its audit trail."""
    with services.db.transaction() as db:
        _lock(services, db, state)
        record = Locked(services, db, state, subject)
        record.require(if_match)
        erased = Erased(*db.one("records.erase", ids=[record.id]))
    if not erased.records and not erased.aliases:
        raise reading.no_such_record(state, subject)
    return erased


def prune(services: Services, *, seconds: float) -> PrunedRecords:
    """Erases the records that nothing has written during their state's retention."""
    stop, counts, more = time.monotonic() + seconds, {}, False
    for state in services.db.all("states.retained", default=services.settings.states_retention_days):
        counts[state.name] = 0
        while not more and (gone := _prune_batch(services, state.name, cutoff(services, state.days))):
            counts[state.name] += gone
            more = time.monotonic() > stop
    reason = "No record is older than its state's retention."
    if not counts:
        reason = f"No state has `retention_days`, and {STATES_RETENTION} is not set."
    return PrunedRecords(total := sum(counts.values()), counts, None if total else reason, more)


def _prune_batch(services: Services, state: str, before: float) -> int:
    with services.db.transaction() as db:
        db.all("states.lock", state=state)
        ids = [row.id for row in db.all("records.older", state=state, before=before, limit=_BATCH)]
        return int(db.one("records.erase", ids=ids).records)


def _lock(services: Services, db: Queries, state: str) -> None:
    db.all("states.lock", state=catalog.find(services, state, db).name)
