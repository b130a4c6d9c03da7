"""Routes for channels and their conversations."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Response

from stepweave import paging
from stepweave.api.conditions import TAGGED, Condition, tagged
from stepweave.api.door import Body, Limit, Use, Who, keyed_router
from stepweave.channels.content import Event, Inbound
from stepweave.channels.providers import ProviderName, provider_class
from stepweave.conversations import channels, delivery, intake, operators, transcript
from stepweave.conversations.channels import Channel, ChannelDocument, ChannelRoute
from stepweave.conversations.transcript import Conversation, Message
from stepweave.documents import Document
from stepweave.errors import Conflict, Invalid
from stepweave.flow.model import Object
from stepweave.ids import new_id
from stepweave.paging import Page
from stepweave.runs.services import Services

router = keyed_router("channels")


@dataclass(frozen=True)
class ChannelView:
    name: str
    provider: ProviderName
    settings: Object
    route: ChannelRoute | None
    webhook_path: str | None
    """What follows the API's address in the URL that the provider is to call."""
    webhook_url: str | None
    """That URL in full. Like the next two, it starts with the public address."""
    chat_url: str | None
    """The page of a `web` channel."""
    messages_url: str | None
    """Where a program posts to an `api` channel."""
    etag: str
    """For `If-Match`."""


@dataclass(frozen=True)
class Accepted:
    turn: str


@dataclass(frozen=True)
class Resent:
    message: str


class NewMessage(Body):
    sender: str
    """Also the conversation's address."""
    text: str = ""
    id: str | None = None
    """A message whose id this conversation has seen is dropped."""
    button: str | None = None
    """The `value` of a button in the transcript, in place of `text`."""


class EventBody(Document):
    id: str | None = None
    kind: str
    payload: Any = None


class NewEvent(Body):
    address: str
    event: EventBody


class Takeover(Body):
    address: str
    operator: str = "operator"


class HandBack(Body):
    address: str


class OperatorMessage(Takeover):
    text: str


def _view(services: Services, channel: Channel) -> ChannelView:
    name, public = channel.name, services.settings.url_of
    return ChannelView(
        name=name,
        provider=channel.provider,
        settings=channel.settings.written(),
        route=channel.route,
        webhook_path=channel.webhook_path,
        webhook_url=channel.webhook_url(services),
        chat_url=public(f"/chat/{name}") if channel.provider == "web" else None,
        messages_url=public(f"/api/channels/{name}/messages") if channel.provider == "api" else None,
        etag=channel.etag,
    )


@router.get("/channels")
def list_channels(services: Use, limit: Limit = paging.DEFAULT_LIMIT, cursor: str | None = None) -> Page[ChannelView]:
    page = channels.list_channels(services, limit=limit, cursor=cursor)
    return Page([_view(services, one) for one in page.items], page.next_cursor)


@router.get("/schemas/providers/{provider}")
def get_provider_schema(provider: ProviderName) -> Object:
    """The JSON Schema of a provider's `settings`."""
    return provider_class(provider).model_json_schema()


@router.put("/channels/{name}", response_model=ChannelView, responses=TAGGED)
def put_channel(
    services: Use,
    name: str,
    body: ChannelDocument,
    if_match: Condition,
    new: Annotated[bool, Query(description="Answer 409 if the name is taken.")] = False,
) -> Response:
    saved = channels.save(services, name, body, new=new, if_match=if_match)
    return tagged(_view(services, saved), saved.etag)


@router.get("/channels/{name}", response_model=ChannelView, responses=TAGGED)
def get_channel(services: Use, name: str) -> Response:
    found = channels.find(services, name)
    return tagged(_view(services, found), found.etag)


@router.delete("/channels/{name}")
def delete_channel(services: Use, name: str, if_match: Condition) -> ChannelView:
    """Deletes a channel with its conversations."""
    return _view(services, channels.delete(services, name, if_match))


@router.post("/channels/{name}/messages")
def post_message(services: Use, name: str, body: NewMessage) -> Accepted:
    """A person's message on an `api` channel. Once this has answered, it is stored and will be handled."""
    if (channel := channels.find(services, name)).provider != "api":
        raise Conflict(f'The messages of "{name}" come from {channel.provider}. This route is for `api` channels.')
    if not body.text and body.button is None:
        raise Invalid("The message needs a `text`.")
    message = Inbound(body.id or new_id(), body.sender, body.sender, body.text, body.button)
    return Accepted(intake.receive(services, channel, message))


@router.post("/channels/{name}/events")
def post_event(services: Use, name: str, body: NewEvent) -> Accepted:
    """Starts a run in a conversation of any channel, in its turn. `opt_out` and `opt_in` stop and allow sending."""
    event = Event(body.event.id or new_id(), body.address, body.event.kind, body.event.payload)
    return Accepted(intake.receive(services, channels.find(services, name), event))


@router.get("/channels/{name}/conversations")
def list_conversations(
    services: Use,
    name: str,
    address: Annotated[str | None, Query(description="Just this one, even if nothing has been said in it.")] = None,
    limit: Limit = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Conversation]:
    """The latest first."""
    if address is not None:
        return Page([transcript.conversation(services, name, address)], None)
    return transcript.list_conversations(services, name, limit=limit, cursor=cursor)


@router.get("/channels/{name}/conversations/{address:path}")
def get_transcript(
    services: Use,
    who: Who,
    name: str,
    address: str,
    newest: bool = False,
    limit: Limit = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Message]:
    """Oldest first. With `newest` it runs backwards, and a message's `number` as `cursor` gives what came before."""
    page = transcript.transcript(services, name, address, newest=newest, limit=limit, cursor=cursor)
    if channels.find(services, name).provider == "api":  # Its reader delivers it, and speaks for its senders anyway.
        return page
    return Page([transcript.without_tickets(services, one, who) for one in page.items], page.next_cursor)


@router.post("/channels/{name}/takeover")
def take_over(services: Use, name: str, body: Takeover) -> Conversation:
    """Until it is handed back, the conversation's messages start no run and answer no ask."""
    operators.set_operator(services, name, body.address, body.operator)
    return transcript.conversation(services, name, body.address)


@router.post("/channels/{name}/handback")
def hand_back(services: Use, name: str, body: HandBack) -> Conversation:
    operators.set_operator(services, name, body.address, None)
    return transcript.conversation(services, name, body.address)


@router.post("/channels/{name}/say")
def say(services: Use, name: str, body: OperatorMessage) -> Conversation:
    """Sends an operator's message to the person."""
    operators.say(services, name, body.address, body.text, body.operator)
    return transcript.conversation(services, name, body.address)


@router.get("/channels/{name}/dead-letters")
def list_dead_letters(
    services: Use, name: str, limit: Limit = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[Message]:
    """The turns that could not be handled, each with its `error`."""
    return transcript.dead_letters(services, name, limit=limit, cursor=cursor)


@router.post("/channels/{name}/dead-letters/{turn}/retry")
def retry_turn(services: Use, name: str, turn: str) -> Accepted:
    intake.retry(services, name, turn)
    return Accepted(turn)


@router.post("/channels/{name}/messages/{message}/resend")
def resend_message(services: Use, name: str, message: str) -> Resent:
    """Queues a message whose delivery failed again. 409 if its ask has closed, or its recipient has opted out."""
    delivery.resend(services, name, message)
    return Resent(message)
