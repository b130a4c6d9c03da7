"""Schedules in Postgres, which is the truth. The back end has a timer for each one that is enabled."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pydantic import Field

from stepweave import etags, jsonio, limits, paging
from stepweave.access.principal import ADMIN, Principal
from stepweave.db.session import Queries, Row
from stepweave.documents import Document
from stepweave.errors import Conflict, Invalid, NotFound, TooLarge, Unavailable
from stepweave.flow.model import NAME, NAME_RULE, Object
from stepweave.paging import Page
from stepweave.runs import facts, start
from stepweave.runs.backend import Timing
from stepweave.runs.commit import RunStatus
from stepweave.runs.services import Services
from stepweave.schedules.cron import Cron
from stepweave.store import flows

_TICKS_SHOWN = 5


class ScheduleDocument(Document):
    flow: str
    cron: str
    """Minute, hour, day of the month, month and day of the week."""
    timezone: str = "UTC"
    """An IANA name, such as Europe/Paris."""
    input: dict[str, Any] = Field(default_factory=dict)
    enabled: bool = True

    def when(self) -> Cron:
        return Cron.read(self.cron, self.timezone)


@dataclass(frozen=True)
class LastTick:
    at: datetime
    run: str | None
    status: RunStatus | None
    """The run's. None once the run has been deleted."""
    refused: str | None
    """Why it started no run."""


@dataclass(frozen=True)
class Forecast:
    description: str
    """The cron expression in English."""
    next_ticks: list[datetime]


@dataclass(frozen=True)
class Schedule(Forecast):
    name: str
    flow: str
    cron: str
    timezone: str
    input: Object
    enabled: bool
    last_tick: LastTick | None
    etag: str
    """For `If-Match`. A tick does not change it."""


def save(
    services: Services,
    name: str,
    document: dict[str, Any],
    *,
    new: bool = False,
    if_match: etags.IfMatch | None = None,
    check_input: bool = True,
    who: Principal = ADMIN,
) -> Schedule:
    """With `new` it never replaces a schedule. If the back end refuses the timer, nothing is stored.

    A flow can change under its schedule, so what was once stored may fail `check_input`.
    """
    if not NAME.fullmatch(name):
        raise Invalid(f"{jsonio.dumps(name[:80])} cannot name a schedule: {NAME_RULE}.")
    given = ScheduleDocument.read(document, "The schedule")
    who.require_flow(given.flow)
    cron = given.when()
    text = jsonio.dumps_within_limits(given.written() | {"timezone": cron.timezone}, "The schedule")
    if len(text.encode(errors="replace")) > limits.SCHEDULE_BYTES:
        raise TooLarge(f"A schedule has at most {limits.SCHEDULE_BYTES:,} bytes. Have the flow fetch larger input.")
    try:
        flow = facts.version(services, flows.find(services, given.flow).id).plan.flow
    except NotFound as error:
        raise Invalid(f"`flow`: {error}") from None
    if given.enabled and check_input:  # One that no longer fits its flow can still be paused.
        start.checked_input(flow, given.input)

    with services.db.transaction() as db:
        if not db.one("schedules.hold_flow", flow=given.flow):
            raise Conflict(f'The flow "{given.flow}" was deleted or renamed just now. Nothing was saved.')
        due = _due(services, given)
        if row := _locked(db, name):
            if new:
                raise Conflict(f'There is already a schedule "{name}". Choose another name.')
            who.require_flow(row.flow)
            if (old := read(row.document)).enabled and given.enabled and old.when() == cron:
                due = row.due_at or due  # A tick that is just due is not lost.
        elif db.one("schedules.count").count >= limits.SCHEDULES:
            raise Conflict(f"There are {limits.SCHEDULES:,} schedules, which is the limit. Delete one first.")
        _require_match(if_match, name, row)
        db.all("schedules.save", name=name, flow=given.flow, document=text, due=due)
        services.backend.set_timer(name, _timing(services, given))
        row = db.one("schedules.get", name=name)
    return _view(services, row)


def find(services: Services, name: str, who: Principal = ADMIN) -> Schedule:
    return _view(services, _allowed(NAME.fullmatch(name) and services.db.one("schedules.get", name=name), name, who))


def list_schedules(
    services: Services,
    *,
    flow: str | None = None,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
    who: Principal = ADMIN,
) -> Page[Schedule]:
    wanted = who.flows if flow is None else {flow} if NAME.fullmatch(flow) and who.may_use(flow) else set()
    only = None if wanted is None else list(wanted)
    rows = services.db.all("schedules.list", flows=only, after=paging.text_cursor(cursor), limit=limit + 1)
    return paging.page(rows, limit, lambda row: _view(services, row), lambda row: row.name, lambda r: len(r.document))


def delete(services: Services, name: str, who: Principal = ADMIN, if_match: etags.IfMatch | None = None) -> Schedule:
    """Its runs stay."""
    with services.db.transaction() as db:
        row = _allowed(NAME.fullmatch(name) and _locked(db, name), name, who)
        _require_match(if_match, name, row)
        db.all("schedules.delete", name=name)
        services.backend.set_timer(name, None)
    return _view(services, row)


def reconcile(services: Services) -> None:
    """Makes the back end's timers match Postgres. One that cannot be mended does not hold up the others."""
    failures = []
    for name in sorted({row.name for row in services.db.all("schedules.names")} | {*services.backend.timers()}):
        try:
            align(services, name)
        except Unavailable as error:
            failures.append(error)
    if failures:
        raise failures[0]


def align(services: Services, name: str) -> None:
    with services.db.transaction() as db:
        stored = read(row.document) if (row := _locked(db, name)) else None
        if stored and stored.enabled and row.due_at is None:
            db.all("schedules.move_due", name=name, was=None, due=_due(services, stored))
        services.backend.set_timer(name, _timing(services, stored) if stored else None)


def forecast(services: Services, cron: Cron) -> Forecast:
    return Forecast(cron.in_words(), list(islice(cron.after(services.clock()), _TICKS_SHOWN)))


def read(text: str) -> ScheduleDocument:
    return ScheduleDocument.model_validate(jsonio.loads(text))


def _locked(db: Queries, name: str) -> Row:
    """The lock is held while the back end is told, so that it hears of changes in the order of their commits."""
    db.all("schedules.lock", name=name)
    return db.one("schedules.get", name=name)


def _allowed(row: Row, name: str, who: Principal) -> Row:
    if not row:
        raise NotFound(f"There is no schedule {jsonio.dumps(name[:80])}.")
    who.require_flow(row.flow)
    return row


def _require_match(if_match: etags.IfMatch | None, name: str, row: Row) -> None:
    if if_match:
        if_match.require(etags.of_text(row.document) if row else etags.ABSENT, f'The schedule "{name}"')


def _timing(services: Services, document: ScheduleDocument) -> Timing | None:
    if not document.enabled:
        return None
    cron = document.when()
    return Timing(cron.for_aws(), cron.timezone, cron.for_aws_at_clock_change(services.clock()))


def _due(services: Services, document: ScheduleDocument) -> float | None:
    tick = next(document.when().after(services.clock()), None) if document.enabled else None
    return tick.timestamp() if tick else None


def _view(services: Services, row: Row) -> Schedule:
    stored, last = read(row.document), None
    ahead = forecast(services, stored.when())
    if row.tick is not None:
        last = LastTick(datetime.fromtimestamp(row.tick, UTC), row.run, row.status, jsonio.loads(row.refused))
    ticks = ahead.next_ticks if stored.enabled else []
    return Schedule(
        ahead.description, ticks, name=row.name, last_tick=last, etag=etags.of_text(row.document), **dict(stored)
    )
