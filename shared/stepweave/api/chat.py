"""The chat page of a `web` channel, and the routes that it calls. A visitor's token stands in for the key."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Header, Response
from pydantic import Field, model_validator

from stepweave.api import pages
from stepweave.api.door import Body, Use, open_router
from stepweave.channels.content import Button, Inbound
from stepweave.channels.providers.web import Web
from stepweave.conversations import channels, intake, transcript
from stepweave.conversations.channels import Channel
from stepweave.conversations.transcript import Message
from stepweave.errors import NotFound, Unauthorized
from stepweave.flow.model import Object
from stepweave.runs.services import Services

MESSAGE_CHARACTERS = 4000
_PAGE = 100
_PUBLIC = ("message", "send", "ask", "reply", "operator")
_ASKS: dict[str, Literal["open", "answered", "closed"]] = {"open": "open", "answered": "answered"}

router = open_router("chat")
page_router = APIRouter(include_in_schema=False)

Token = Annotated[str, Header(alias="X-Visitor-Token", description="64 random hex digits that the visitor keeps.")]


class ChatPost(Body):
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    """A message with an id that came before is dropped, so a post can be repeated."""
    text: Annotated[str, Field(max_length=MESSAGE_CHARACTERS)] = ""
    button: Annotated[str, Field(pattern=r"^[ -~]{1,40}$")] | None = None

    @model_validator(mode="after")
    def _one(self) -> Self:
        if bool(self.text.strip()) == bool(self.button):
            raise ValueError("Give either `text` or `button`.")
        return self


@dataclass(frozen=True)
class ChatMessage:
    """All that a visitor may know of a message."""

    number: int
    at: datetime
    mine: bool
    id: str | None
    """The one that the visitor posted it with."""
    text: str
    tapped: str | None
    """The value of the button that it came from."""
    media: list[Object]
    template: Object | None
    buttons: list[Button]
    link: str | None
    form: str | None
    """The ticket of a form."""
    ask: Literal["open", "answered", "closed"] | None


@dataclass(frozen=True)
class Chat:
    items: list[ChatMessage]
    next_cursor: str | None
    busy: bool


@router.post("/chat/{name}/messages")
def post_chat_message(services: Use, name: str, body: ChatPost, token: Token = "") -> dict[str, str]:
    """Takes a visitor's text or tap of a button. Needs no key."""
    channel, _ = _web_channel(services, name)
    address = _address(token)
    intake.receive(services, channel, Inbound(body.id, address, address, body.text, body.button))
    return {"id": body.id}


@router.get("/chat/{name}/messages")
def list_chat_messages(services: Use, name: str, cursor: str | None = None, token: Token = "") -> Chat:
    """The visitor's conversation, oldest first. Any message's `number` is a cursor. Needs no key."""
    _web_channel(services, name)
    address = _address(token)
    busy = transcript.is_busy(services, name, address)  # Read first: once it is false, the reply is there.
    found = transcript.transcript(services, name, address, limit=_PAGE, cursor=cursor)
    public = [message for message in found.items if message.kind in _PUBLIC and message.status != "failed"]
    return Chat(list(map(_shown, public)), found.next_cursor, busy or any(one.status == "queued" for one in public))


@page_router.api_route("/chat/{name}", methods=["GET", "HEAD"])
def chat_page(services: Use, name: str) -> Response:
    try:
        _, web = _web_channel(services, name)
    except NotFound:
        return pages.page("missing", status=404)
    values = {"channel": name, "title": web.title, "greeting": web.greeting, "accent": web.accent}
    return pages.page("chat", values | {"most": str(MESSAGE_CHARACTERS)}, framers=web.embed_origins)


def _web_channel(services: Services, name: str) -> tuple[Channel, Web]:
    """A channel of another provider looks like none at all."""
    with suppress(NotFound):
        if isinstance((channel := channels.find(services, name)).settings, Web):
            return channel, channel.settings
    raise NotFound("There is no chat at this address.")


def _address(token: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", token):
        raise Unauthorized("Send 64 random lower-case hex digits as `X-Visitor-Token`.")
    return hashlib.sha256(token.encode()).hexdigest()[:32]


def _shown(message: Message) -> ChatMessage:
    mine, content, link = message.direction == "in", message.content, message.link
    template = content.get("template")
    return ChatMessage(
        number=message.number,
        at=message.at,
        mine=mine,
        id=message.inbound_id,
        text="Form submitted" if content.get("form") is not None else message.text or "",
        tapped=content.get("button"),
        media=content.get("media") or [],
        template=template and {"name": template["name"], "parameters": template.get("parameters") or []},
        buttons=message.buttons,
        link=link.url if link and link.kind == "external" else None,
        form=link.url.rpartition("/")[2] if link and link.kind == "form" else None,
        ask=None if mine or not message.ask_status else _ASKS.get(message.ask_status, "closed"),
    )
