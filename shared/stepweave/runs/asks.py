"""Asks: opened by a node, listed in the inbox, and closed by an answer, a deadline or a withdrawal."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from stepweave import jsonio, paging
from stepweave.db.session import Row
from stepweave.errors import Conflict, Forbidden, Invalid, NotFound
from stepweave.flow.lowering import written_id
from stepweave.flow.model import Object
from stepweave.ids import is_id
from stepweave.jsonio import Json
from stepweave.paging import Page
from stepweave.runs import facts, parks, quiet_answer
from stepweave.runs.backend import Nudge
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.tools.question import Format, Question

AskStatus: TypeAlias = Literal["open", "answered", "exhausted", "expired", "withdrawn"]


@dataclass(frozen=True)
class Ask:
    id: str
    run: str
    node: str
    path: str
    """The iteration that asked; empty at the top level."""
    status: AskStatus
    question: str
    format: Format
    options: list[str] | None
    schema: Object | None
    """What a form's answer must fit, with this ask's `data.options` in place."""
    data: Object | None
    pages: list[Object] | None
    media: list[Object] | None
    link: str | None
    """Where an `external` ask is completed, or the hosted page of a form."""
    channel: str | None
    recipient: str | None
    answerers: list[str] | None
    """If given, only these may answer, and only they are shown `link`."""
    attempts_left: int
    answer: Json
    answered_by: str | None
    """A key's name, `CHANNEL:SENDER`, or the door that the answer came through."""
    created_at: datetime
    deadline: datetime | None
    closed_at: datetime | None


@dataclass(frozen=True)
class Opening:
    id: str
    arguments: str
    deadline: float | None
    conversation: str | None = None
    ticket: str | None = None
    link: str | None = None


def open_ask(commit: Commit, place: Place, ask: Opening) -> None:
    commit.db.all("asks.open", **place._asdict(), **vars(ask))
    commit.event(place, "ask_opened", ask=ask.id)


def close(
    commit: Commit,
    id: str,
    place: Place,
    status: AskStatus,
    answer: str | None = None,
    *,
    by: str | None = None,
    error: str | None = None,
) -> None:
    stored = {key: text and jsonio.dumps(text) for key, text in (("by", by), ("error", error))}
    if closed := commit.db.one("asks.close", id=id, status=status, answer=answer, **stored):
        commit.event(place, f"ask_{status}", ask=id)
        parks.unpark(commit, place)
        if closed.has_others:  # The conversation may have to show one of them again.
            commit.db.all("conversations.nudge", ids=[closed.conversation], now=commit.now)
            commit.send(place.run, Nudge(closed.conversation))


def answer(services: Services, id: str, given: Json, by: str = "api") -> Ask:
    """The first valid answer wins. An invalid one uses up an attempt and is refused with the reason."""
    return _view(answer_row(services, row_of(services, id), given, by))


def answer_row(services: Services, row: Row, given: Json, by: str) -> Row:
    text = jsonio.dumps_within_limits(given, "The answer")
    if not (question := question_of(row)).admits(by):
        raise Forbidden(f"The ask is limited to its `answerers`, and {jsonio.dumps(by[:200])} is not one of them.")
    problem, moment = question.refusal(jsonio.loads(text)), datetime.now(UTC)
    if not (problem or row.conversation) and (answered := quiet_answer.take(services, row, text, by, moment)):
        return answered
    with changing(services, row.run) as commit:
        left = submit(commit, row, None if problem else text, by)
        row = commit.db.one("asks.get", id=row.id)
    # If it was closed at that very moment, the statement was repeated after its acknowledgement was lost.
    if left is None and (row.closed_at, row.answer) != (moment, text):
        raise Conflict(f"The ask is no longer open: it is {row.status}.")
    if problem:
        attempts = f"Attempts left: {left}." if left else "That was the last attempt."
        raise Invalid(f"{problem.summary} {attempts}", problem.errors)
    return row


def submit(commit: Commit, row: Row, valid: str | None, by: str) -> int | None:
    """Takes a valid answer's text, or counts an invalid one. Gives the attempts left, or None if it was closed."""
    place = Place(row.run, row.path, row.node)
    if row.deadline is not None and row.deadline <= commit.now:
        close(commit, row.id, place, "expired")
    if commit.db.one("asks.get", id=row.id).status != "open":
        return None
    if valid is not None:
        close(commit, row.id, place, "answered", valid, by=by)
        return 0
    if not (left := question_of(row).max_attempts - int(commit.db.one("asks.count_attempt", id=row.id).attempts)):
        close(commit, row.id, place, "exhausted")
    return left


def question_of(row: Row) -> Question:
    return Question.stored(jsonio.loads(row.arguments))


def get(services: Services, id: str) -> Ask:
    return _view(row_of(services, id))


def list_asks(
    services: Services,
    *,
    run: str | None = None,
    status: AskStatus | None = None,
    flows: list[str] | None = None,
    starter: str | None = None,
    inbox: bool = False,
    newest: bool = False,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Ask]:
    """Lists asks, oldest first. A run's include those of its sub-flows, and `inbox` leaves out those on a channel."""
    if newest and run is not None:
        raise Invalid("A run's asks come oldest first. Leave out `newest` or `run`.")
    query = "asks.list_newest" if newest else "asks.list_open" if status == "open" else "asks.list"
    if run is not None:
        run, query = facts.run_facts(services, run).id, "asks.list_of_run"
    filters = {"run": run, "status": status, "flows": flows, "starter": starter, "inbox": inbox}
    rows = services.db.all(query, **filters, after=paging.text_cursor(cursor, "~" * newest), limit=limit + 1)
    return paging.page(rows, limit, _view, lambda row: row.id, lambda row: len(row.arguments) + len(row.answer or ""))


def row_of(services: Services, id: str) -> Row:
    if not is_id(id) or not (row := services.db.one("asks.get", id=id)):
        raise no_such_ask(id)
    return row


def no_such_ask(id: str) -> NotFound:
    return NotFound(f'There is no ask "{id[:80]}".')


def _view(row: Row) -> Ask:
    given = jsonio.loads(row.arguments)
    question = Question.stored(given)
    return Ask(
        id=row.id,
        run=row.run,
        node=written_id(row.node),
        path=row.path,
        status=row.status,
        question=question.question,
        format=question.format,
        options=question.options,
        schema=question.answer_schema() if question.format == "form" else None,
        data=given.get("data"),
        pages=given.get("pages"),
        media=given.get("media"),
        link=jsonio.loads(row.link),
        channel=question.channel,
        recipient=question.recipient,
        answerers=question.answerers,
        attempts_left=question.max_attempts - row.attempts,
        answer=jsonio.loads(row.answer),
        answered_by=jsonio.loads(row.answered_by),
        created_at=row.created_at,
        deadline=datetime.fromtimestamp(row.deadline, UTC) if row.deadline else None,
        closed_at=row.closed_at,
    )
