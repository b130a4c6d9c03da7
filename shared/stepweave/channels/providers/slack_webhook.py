"""Reads Slack's events and button taps."""

import re
from textwrap import indent
from typing import Annotated, TypeAlias
from urllib.parse import parse_qsl

from pydantic import Field, OnErrorOmit, ValidationError

from stepweave.channels.content import Inbound
from stepweave.channels.payloads import Payload
from stepweave.channels.provider import Received, Webhook
from stepweave.channels.text import without_mention
from stepweave.documents import finding
from stepweave.errors import Invalid
from stepweave.flow.model import Object

ADDRESSED = "address:"
"""Begins the `block_id` of our buttons, which goes on with the address that they were sent to."""
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message")

_Timestamp: TypeAlias = Annotated[str, Field(pattern=r"^[0-9]{1,12}(\.[0-9]{1,12})?$")]
"""Unix seconds, which are also a message's id within its channel."""


def read(webhook: Webhook) -> Received:
    try:
        if not webhook.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
            return _event(_Envelope.model_validate_json(webhook.body))
        form = dict(parse_qsl(webhook.body.decode(errors="replace")))
        if "ssl_check" in form or "command" in form:
            return Received()
        return _taps(_Interaction.model_validate_json(form.get("payload", "")))
    except ValidationError as error:
        found = [finding(one["loc"], one["msg"]) for one in error.errors()[:20]]
        raise Invalid("Slack's request cannot be read.", found) from None


def message_id(channel: str, ts: str) -> str:
    return f"{channel}:{ts}"


class Posted(Payload):
    """The answer to `chat.postMessage`."""

    ts: _Timestamp
    channel: str | None = None


class _Authorization(Payload):
    user_id: str | None = None
    is_bot: bool = False


class _Envelope(Payload):
    type: str
    challenge: str = ""
    event: Object = Field(default_factory=dict)
    authorizations: list[OnErrorOmit[_Authorization]] = Field(default_factory=list)


class _Placed(Payload):
    ts: _Timestamp
    thread_ts: _Timestamp | None = None

    @property
    def parent(self) -> str | None:
        """A thread's first message has a `thread_ts` too, yet it is in the channel."""
        return None if self.thread_ts == self.ts else self.thread_ts


class _File(Payload):
    id: str
    mimetype: str | None = None
    url_private: str | None = None

    def media(self) -> Object:
        kind = (self.mimetype or "").partition("/")[0]
        known = {"id": self.id, "url": self.url_private, "content_type": self.mimetype}
        return {"kind": kind if kind in ("image", "audio", "video") else "document"} | {
            key: value for key, value in known.items() if value
        }


class _Attachment(Payload):
    is_share: bool = False
    is_msg_unfurl: bool = False
    author_name: str = ""
    text: str = ""
    fallback: str = ""
    files: list[OnErrorOmit[_File]] = Field(default_factory=list)

    def quotation(self) -> str:
        """Marks a forwarded message as someone else's words, so that a forwarded "yes" approves nothing."""
        heading = f"Forwarded from {self.author_name}:" if self.author_name else "Forwarded:"
        return f"{heading}\n{indent(_as_typed(self.text or self.fallback), '> ', lambda _: True)}".rstrip()


class _Message(_Placed):
    channel: str
    user: str
    text: str = ""
    files: list[OnErrorOmit[_File]] = Field(default_factory=list)
    attachments: list[OnErrorOmit[_Attachment]] = Field(default_factory=list)


class _Named(Payload):
    id: str


class _Option(Payload):
    value: str


class _Action(Payload):
    action_ts: _Timestamp
    block_id: str = ""
    value: str | None = None
    selected_option: _Option | None = None


class _Interaction(Payload):
    type: str
    user: _Named
    channel: _Named | None = None
    message: _Placed | None = None
    actions: list[OnErrorOmit[_Action]] = Field(default_factory=list)


def _event(envelope: _Envelope) -> Received:
    if envelope.type == "url_verification":
        return Received(answer=envelope.challenge)
    event = envelope.event
    own = [one.user_id for one in envelope.authorizations if one.is_bot and one.user_id]
    if event.get("type") not in ("message", "app_mention") or event.get("subtype") not in _SPOKEN:
        return Received()
    if event.get("bot_id") or event.get("edited") or event.get("user") in ("USLACKBOT", *own):
        return Received()
    message = _Message.model_validate(event)
    text, media = _content(message, own)
    channel, group = message.channel, _is_group(message.channel)
    thread = message.parent or (message.ts if group else None)
    turn = Inbound(
        message.ts,  # A mention comes as two events, with two `event_id`s and one `ts`.
        f"{channel}:{thread}" if thread else channel,
        message.user,
        text,
        media=media,
        written_at=float(message.ts),
        quoted=message.parent and message_id(channel, message.parent),
        group=group,
        within=channel if thread == message.ts else None,
    )
    return Received([turn] if text or media else [])


def _content(message: _Message, own: list[str]) -> tuple[str, list[Object]]:
    """Gives the text and the media, with those of forwarded messages. Other attachments are previews of links."""
    text = message.text
    for user in own:
        text = without_mention(text, rf"<@{re.escape(user)}(?:\|[^<>]*)?>")
    forwarded = [one for one in message.attachments if one.is_share or one.is_msg_unfurl]
    paragraphs = [_as_typed(text), *(one.quotation() for one in forwarded)]
    files = [*message.files, *(file for one in forwarded for file in one.files)]
    return "\n\n".join(filter(None, paragraphs)), [file.media() for file in files]


def _is_group(channel: str) -> bool:
    """Goes by the id, because `app_mention` and taps have no `channel_type`."""
    return not channel.startswith("D")


def _taps(interaction: _Interaction) -> Received:
    if interaction.type != "block_actions" or not (interaction.channel and interaction.message):
        return Received()
    received, user = Received(), interaction.user.id
    channel, thread = interaction.channel.id, interaction.message.parent
    for action in interaction.actions:
        address = f"{channel}:{thread}" if thread else channel
        if action.block_id.startswith(ADDRESSED):
            address = action.block_id.removeprefix(ADDRESSED)
        # A URL button reports its tap too, with no value.
        if value := action.selected_option.value if action.selected_option else action.value:
            id, at = f"{user}:{action.action_ts}", float(action.action_ts)
            received.turns.append(Inbound(id, address, user, button=value, written_at=at, group=_is_group(channel)))
    return received


def _as_typed(text: str) -> str:
    text = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _reference, text)
    # Not `html.unescape`: Slack escapes these three and no others.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _reference(found: re.Match[str]) -> str:
    target, label = found[1], found[2] or ""
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or f"@{target[1:]}"
    if label in ("", target):
        return target
    return label if label == re.sub(r"^\w+:(//)?", "", target) else f"{label} ({target})"
