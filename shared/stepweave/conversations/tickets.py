"""Callbacks and hosted forms. An unguessable ticket in the URL stands in for a key."""

import re
import secrets
from dataclasses import dataclass
from urllib.parse import quote

from stepweave import jsonio
from stepweave.channels.content import Inbound, Link
from stepweave.conversations import channels, intake
from stepweave.db.session import Row
from stepweave.errors import Conflict, NotFound
from stepweave.flow.model import Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.runs import asks
from stepweave.runs.services import Services
from stepweave.settings import Settings
from stepweave.tools.question import CALLBACK, form_refusal


@dataclass(frozen=True)
class Form:
    title: str
    schema: Object
    values: Object
    pages: list[Object] | None
    media: list[Object] | None
    open: bool


def new() -> str:
    return secrets.token_hex(24)


def link(settings: Settings, ticket: str, external: str | None = None) -> Link:
    """The hosted form, or an external ask's link with its callback in place."""
    if external is None:
        return Link("form", settings.url_of(f"/forms/{ticket}"))
    url = settings.url_of(f"/api/callbacks/{ticket}")
    head, rest = (url, external.removeprefix(CALLBACK)) if external.startswith(CALLBACK) else ("", external)
    return Link("external", head + rest.replace(CALLBACK, quote(url, safe="")))


def callback_is_open(services: Services, ticket: str) -> bool:
    return bool(_required(_ask(services, ticket, "external")).status == "open")


def call_back(services: Services, ticket: str, body: Json) -> None:
    row = _required(_ask(services, ticket, "external"))
    asks.answer(services, row.id, body, _holder(row, "callback"))


def form(services: Services, ticket: str) -> Form:
    if row := _ask(services, ticket, "form"):
        ask = asks.get(services, row.id)
        values = (ask.data or {}).get("values") or {}
        return Form(ask.question, ask.schema or {}, values, ask.pages, ask.media, ask.status == "open")
    content = jsonio.loads((sent := _sent(services, ticket)).content)
    turn = intake.turn_id(
        channels.at(channels.find(services, sent.channel), sent.address), "message", _inbound_id(sent)
    )
    unused = not services.db.one("conversations.message", id=turn)
    return Form(content.get("message") or "", content["schema"], {}, None, content.get("media"), unused)


def submit_form(services: Services, ticket: str, filled: Json) -> None:
    """That of an ask answers it. That of a `send` arrives, once, as the person's next message."""
    if row := _ask(services, ticket, "form"):
        if not _hold(services, row, filled):
            asks.answer(services, row.id, filled, _holder(row, "form"))
        return
    shown, sent = form(services, ticket), _sent(services, ticket)
    if not shown.open:
        raise Conflict("The form has already been sent.")
    if refusal := form_refusal(filled, shown.schema):
        raise refusal
    message = Inbound(_inbound_id(sent), sent.address, sent.address, jsonio.dumps(filled), form=filled)
    intake.receive(services, channels.find(services, sent.channel), message)


def _hold(services: Services, ask: Row, filled: Json) -> bool:
    """Puts the form in the transcript if an operator has the conversation. Its ask stays open."""
    place = services.db.one("conversations.get", id=ask.conversation) if ask.conversation else None
    if not place or place.operator is None or ask.status != "open":
        return False
    if refusal := asks.question_of(ask).refusal(filled):
        raise refusal
    text = jsonio.dumps_within_limits(filled, "The answer")
    message = Inbound(f"form:{derived_id(ask.id, text)}", place.address, place.address, text, form=filled)
    intake.receive(services, channels.read(place.channel, place.document), message, held=True)
    return True


def _holder(ask: Row, door: str) -> str:
    """A ticket stands for its door, and for the person to whom it was sent. Either may be among the answerers."""
    question = asks.question_of(ask)
    person = [f"{question.channel}:{question.recipient}"] if question.channel else []
    names = [*person, door] if door == "form" else [door, *person]
    return next(filter(question.admits, names), door)


def _inbound_id(sent: Row) -> str:
    return f"form:{sent.id}"


def _ask(services: Services, ticket: str, format: str) -> Row:
    row = services.db.one("asks.by_ticket", ticket=_well_formed(ticket))
    return row if row and asks.question_of(row).format == format else None


def _sent(services: Services, ticket: str) -> Row:
    found = _required(services.db.one("conversations.by_ticket", ticket=_well_formed(ticket)))
    return _required(services.db.one("conversations.message", id=found.id))


def _well_formed(ticket: str) -> str:
    return str(_required(re.fullmatch("[0-9a-f]{48}", ticket))[0])


def _required(found: Row) -> Row:
    if not found:
        raise NotFound("This link leads nowhere. It may have been cut short, or be too old.")
    return found
