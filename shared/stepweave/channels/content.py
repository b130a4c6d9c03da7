"""Messages, as the engine and every provider understand them. They are stored, so fields are only ever added."""

from dataclasses import dataclass, field
from typing import Literal

from stepweave.flow.model import Object
from stepweave.jsonio import Json


@dataclass(frozen=True)
class Button:
    label: str
    value: str
    """At most 40 ASCII characters. A provider hands it back as `Inbound.button`."""


@dataclass(frozen=True)
class Link:
    """Where the person is to go: the hosted page of a form, or the link of an `external` ask."""

    kind: Literal["form", "external"]
    url: str


@dataclass(frozen=True)
class Outbound:
    """It has text, media or a template, and at most one of `buttons` and `link`. A template stands alone."""

    id: str
    """32 hex digits, and the same on every attempt."""
    address: str
    text: str = ""
    """Plain text, which no provider may read as markup."""
    media: list[Object] = field(default_factory=list)
    """`{kind: "image" | "link", url, caption?}`"""
    buttons: list[Button] = field(default_factory=list)
    numbered: bool = False
    """Whether a person may answer with a button's number, so that a list in text should show numbers."""
    link: Link | None = None
    template: Object | None = None
    """`{name, language?, parameters?}`, where `parameters` is a list of strings or an object of them."""
    ask: str | None = None
    webhook_url: str | None = None
    """The channel's own, for a provider that must be told with each message where to report on it."""


@dataclass(frozen=True)
class Inbound:
    id: str
    """The provider's own. A second message with this id in the conversation is dropped."""
    address: str
    """The conversation, and where replies go."""
    sender: str
    text: str = ""
    button: str | None = None
    """The `value` of the button that was tapped. Its label then stands in for `text`."""
    media: list[Object] = field(default_factory=list)
    """`{kind, url?, id?, content_type?}`. A URL never holds a secret."""
    form: Object | None = None
    written_at: float | None = None
    """When the person wrote it, in Unix seconds by the provider's clock. That may be cut to a whole second."""
    quoted: str | None = None
    """The provider's id of the message that it quotes, or under which its thread began, as in `Accepted`."""
    group: bool = False
    """Several people can write in the conversation."""
    opts_in: bool = False
    """From a person who has opted out it is an `OPT_IN` event, and not a message."""
    within: str | None = None
    """The address at which it was written, if it begins a thread that is a conversation of its own."""


OPT_OUT, OPT_IN = "opt_out", "opt_in"
"""The kinds of the events by which a person stops all messages to their address, and allows them again."""


@dataclass(frozen=True)
class Event:
    id: str
    address: str
    kind: str
    payload: Json = None


@dataclass(frozen=True)
class Accepted:
    """What a provider answered to one request of a delivery."""

    message_id: str | None = None
    """Its id of the message. No other message of the channel has it."""
    address: str | None = None
    """The address under which the recipient's own messages will arrive."""
    sent_at: float | None = None
    """In Unix seconds by the provider's clock, as `Inbound.written_at` is."""


@dataclass(frozen=True)
class Undelivered:
    """A provider's report that a message which it had accepted did not arrive."""

    message_id: str
    reason: str
