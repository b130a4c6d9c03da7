"""Conversations and their messages, as a reader sees them."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from stepweave import jsonio, paging
from stepweave.access.principal import Principal
from stepweave.channels.content import Button, Link
from stepweave.conversations import channels, outgoing, previews
from stepweave.conversations.previews import Preview
from stepweave.db.session import Row
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.paging import Page
from stepweave.runs import asks, facts
from stepweave.runs.asks import AskStatus
from stepweave.runs.services import Services


@dataclass(frozen=True)
class Message:
    id: str
    """For an inbound one, the turn's id."""
    number: int
    """Pass it as `cursor` to get what came since."""
    address: str
    direction: Literal["in", "out"]
    kind: Literal["message", "event", "send", "ask", "reply", "operator"]
    text: str | None
    sender: str | None
    content: Object
    """What came in, or the arguments of the send or ask."""
    buttons: list[Button]
    link: Link | None
    inbound_id: str | None
    status: Literal["queued", "started", "handled", "merged", "held", "ignored", "dead", "pending", "sent", "failed"]
    error: str | None
    """Why it is dead or ignored, why all or part of it was not delivered, or why its run gave no reply."""
    run: str | None
    ask: str | None
    ask_status: AskStatus | None
    at: datetime


@dataclass(frozen=True)
class Conversation:
    channel: str
    address: str
    operator: str | None
    """Who has taken it over."""
    busy: bool
    """A turn is queued or running, or a message is still to be delivered."""
    opted_out: bool
    """Nothing is sent to it until an `opt_in` event."""
    active_at: datetime | None
    last: Preview | None


def transcript(
    services: Services,
    channel: str,
    address: str,
    *,
    newest: bool = False,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Message]:
    """Oldest first, unless `newest`."""
    id, after = channels.addressed(services, channel, address).id, paging.number_cursor(cursor)
    query = "transcripts.of_conversation_newest" if newest else "transcripts.of_conversation"
    rows = services.db.all(query, conversation=id, after=2**62 * newest if after is None else after, limit=limit + 1)
    return _page(services, rows, limit)


def without_tickets(services: Services, message: Message, reader: Principal) -> Message:
    """Whoever holds a link answers as the conversation's person, so it is kept from those who may not answer.

    The form of a `send` arrives as that person's message, which could answer any ask.
    """
    if message.link is None:
        return message
    row = message.ask and services.db.one("asks.get", id=message.ask)
    allowed = asks.question_of(row).admits(reader.name) if row else reader.has("admin")
    return message if allowed else replace(message, link=None)


def dead_letters(
    services: Services, channel: str, *, limit: int = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[Message]:
    name, after = channels.find(services, channel).name, paging.number_cursor(cursor) or 0
    return _page(services, services.db.all("transcripts.dead", channel=name, after=after, limit=limit + 1), limit)


def conversation(services: Services, channel: str, address: str) -> Conversation:
    if not (row := services.db.one("transcripts.conversation", id=channels.addressed(services, channel, address).id)):
        return Conversation(channel, address, None, False, False, None, None)
    return _conversation(row, previews.of(services.db, [row.id]))


def is_busy(services: Services, channel: str, address: str) -> bool:
    row = services.db.one("transcripts.conversation", id=channels.addressed(services, channel, address).id)
    return bool(row and row.busy)


def list_conversations(
    services: Services, channel: str, *, limit: int = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[Conversation]:
    """The latest first."""
    moment, id = paging.pair_cursor(cursor)
    try:
        before = {"before": datetime.fromisoformat(moment) if cursor else None, "before_id": id}
    except ValueError:
        raise Invalid("`cursor` is not one that this list gave.") from None
    rows = services.db.all(
        "transcripts.conversations", channel=channels.find(services, channel).name, **before, limit=limit + 1
    )
    last = previews.of(services.db, [row.id for row in rows[:limit]])
    return paging.page(
        rows, limit, lambda row: _conversation(row, last), lambda row: paging.pair(row.active_at.isoformat(), row.id)
    )


def sent(
    services: Services,
    *,
    run: str | None,
    inbox: bool,
    flows: list[str] | None = None,
    starter: str | None = None,
    newest: bool = False,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Object]:
    """What `send` delivered, oldest first: its arguments as they were given, with `id`, `run` and `at`."""
    if newest and run is not None:
        raise Invalid("A run's messages come oldest first. Leave out `newest` or `run`.")
    query = "transcripts.sent_newest" if newest else "transcripts.sent" if run is None else "transcripts.sent_by_run"
    own, after = run is not None and facts.run_facts(services, run).id, paging.number_cursor(cursor) or 2**62 * newest
    return paging.page(
        services.db.all(query, run=own, inbox=inbox, flows=flows, starter=starter, after=after, limit=limit + 1),
        limit,
        lambda row: {"id": row.id, "run": row.run, "at": row.at, **jsonio.loads(row.content)},
        lambda row: row.number,
        lambda row: len(row.content),
    )


def _page(services: Services, rows: list[Row], limit: int) -> Page[Message]:
    return paging.page(
        rows, limit, lambda row: _message(services, row), lambda row: row.number, lambda row: 2 * len(row.content)
    )


def _message(services: Services, row: Row) -> Message:
    content = jsonio.loads(row.content)
    out = None if row.kind in ("message", "event") else outgoing.outbound(row)
    text = out.text if out else content.get("text")
    if (
        not out
        and content.get("button")
        and (tapped := outgoing.tapped(services.db, row.conversation, content["button"]))
    ):
        text = tapped[0]
    return Message(
        id=row.id,
        number=row.number,
        address=row.address,
        direction="out" if out else "in",
        kind=row.kind,
        text=text,
        sender=content.get("sender"),
        content=content,
        buttons=out.buttons if out else [],
        link=out.link if out else None,
        inbound_id=None if out else content["id"],
        status=row.status,
        error=jsonio.loads(row.error),
        run=row.run,
        ask=row.ask,
        ask_status=row.ask_status,
        at=row.at,
    )


def _conversation(row: Row, last: dict[str, Preview]) -> Conversation:
    operator = jsonio.loads(row.operator)
    return Conversation(row.channel, row.address, operator, row.busy, row.opted_out, row.active_at, last.get(row.id))
