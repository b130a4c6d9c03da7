"""Saved channels, and the addresses on them."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated

from pydantic import Field

from stepweave import etags, expr, jsonio, limits, paging
from stepweave.channels.provider import Provider
from stepweave.channels.providers import ProviderName, provider_class
from stepweave.db.session import Queries
from stepweave.documents import Document
from stepweave.errors import Conflict, Fault, Finding, Invalid, NotFound, Unavailable
from stepweave.flow.model import NAME, NAME_RULE, Name, Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.paging import Page
from stepweave.runs.services import Services
from stepweave.store import flows

APOLOGY = "Sorry, something went wrong on our side. Please try again later."


class ChannelRoute(Document):
    flow: Name
    payload_expr: str | None = None
    """Maps `{message, sender, turn}` to the run's input."""
    reply_expr: str | None = None
    """Maps the run's result to a reply: text, or the arguments of `send`."""
    settle_seconds: Annotated[float, Field(ge=0, le=60)] = 0
    """Messages that follow each other within this long become one turn."""
    failure_message: Annotated[str, Field(max_length=2000)] | None = APOLOGY
    """Sent when a turn fails, unless the flow's own handler wrote to the person. Null is silence."""


class ChannelDocument(Document):
    provider: ProviderName
    settings: Object = Field(default_factory=dict)
    route: ChannelRoute | None = None


@dataclass(frozen=True)
class Channel:
    name: str
    provider: ProviderName
    settings: Provider
    route: ChannelRoute | None
    etag: str

    @property
    def webhook_path(self) -> str | None:
        return f"/api/channels/{self.name}/webhook" if self.settings.posts else None

    def webhook_url(self, services: Services) -> str | None:
        return self.webhook_path and services.settings.url_of(self.webhook_path) + self.settings.webhook_fragment


@dataclass(frozen=True)
class Addressed:
    """A conversation, which need not exist yet."""

    channel: Channel
    address: str
    alias: str | None = None
    """The address that was given, if the provider has another form of it."""
    opted_out: bool = False

    @cached_property
    def id(self) -> str:
        return derived_id(self.channel.name, self.address)

    @property
    def needs_delivery(self) -> bool:
        """Whether a message goes through `delivery`, to be posted or refused. Otherwise storing it delivers it."""
        return self.channel.settings.posts or self.opted_out


def save(
    services: Services,
    name: str,
    document: ChannelDocument,
    *,
    new: bool = False,
    if_match: etags.IfMatch | None = None,
) -> Channel:
    """With `new` it never replaces a channel."""
    if not NAME.fullmatch(name):
        raise Invalid(f"{jsonio.dumps(name[:80])} cannot name a channel: {NAME_RULE}.")
    channel = read(name, text := jsonio.dumps(document.written()))
    if route := document.route:
        texts = {"payload_expr": route.payload_expr, "reply_expr": route.reply_expr}
        faults = [
            Finding("jq_syntax", f"`route.{slot}` is not valid jq: {fault}")
            for slot, jq in texts.items()
            if jq is not None and (fault := expr.syntax_error(jq))
        ]
        if not services.db.all("flows.current", names=[route.flow]):
            faults.append(Finding("unknown_tool", f"`route.flow`: {flows.no_such_flow(services, route.flow)}"))
        if faults:
            raise Invalid("The channel was not stored.", faults)
    with services.db.transaction() as db:
        current = _lock(db, name)
        if new and current != etags.ABSENT:
            raise Conflict(f'There is already a channel "{name}". Choose another name.')
        if if_match:
            if_match.require(current, f'The channel "{name}"')
        db.all("channels.save", name=name, document=text)
    return channel


def find(services: Services, name: str) -> Channel:
    if not NAME.fullmatch(name) or not (row := services.db.one("channels.get", name=name)):
        raise NotFound(f"There is no channel {jsonio.dumps(name[:80])}.")
    return read(name, row.document)


def list_channels(services: Services, *, limit: int = paging.DEFAULT_LIMIT, cursor: str | None = None) -> Page[Channel]:
    rows = services.db.all("channels.list", after=paging.text_cursor(cursor), limit=limit + 1)
    return paging.page(rows, limit, lambda row: read(*row), lambda row: row.name, lambda row: len(row.document))


def delete(services: Services, name: str, if_match: etags.IfMatch | None = None) -> Channel:
    """Its conversations go with it. Open asks can still be answered through the API."""
    channel = find(services, name)
    with services.db.transaction() as db:
        current = _lock(db, name)
        if if_match:
            if_match.require(current, f'The channel "{name}"')
        db.all("channels.delete", name=name)
    return channel


def _lock(db: Queries, name: str) -> str:
    """Keeps out the channel's other writers, and gives its tag."""
    db.all("channels.lock_name", name=name)
    row = db.one("channels.lock", name=name)
    return etags.of_text(row.document) if row else etags.ABSENT


def addressed(services: Services, channel: str, address: str | None) -> Addressed:
    return resolved(services.db, at(find(services, channel), address))


def resolved(db: Queries, given: Addressed) -> Addressed:
    """Finds the conversation that an address leads to."""
    if not (row := db.one("addresses.resolve", id=given.id)):
        return given
    return Addressed(given.channel, row.address, None if row.address == given.address else given.address, row.opted_out)


def at(channel: Channel, address: str | None) -> Addressed:
    if not address:
        raise Invalid(f'A message on the channel "{channel.name}" needs an address: its `recipient` or `sender`.')
    if re.search("[\0\ud800-\udfff]", address) or len(address.encode()) > limits.SUBJECT_BYTES:
        raise Invalid(f"An address has at most {limits.SUBJECT_BYTES} bytes, and no U+0000 or lone surrogate.")
    return Addressed(channel, address)


def evaluated(text: str, data: Json, slot: str) -> Json:
    """Evaluates one of a route's expressions."""
    try:
        return expr.evaluate(text, data)
    except Fault as fault:
        raise (Unavailable if fault.kind == "unavailable" else Invalid)(f"`{slot}` failed: {fault.message}") from None


@lru_cache(maxsize=256)
def read(name: str, text: str) -> Channel:
    document = ChannelDocument.model_validate(jsonio.loads(text))
    settings = provider_class(document.provider).read(
        document.settings, f"The `settings` of a {document.provider} channel"
    )
    return Channel(name, document.provider, settings, document.route, etags.of_text(text))
