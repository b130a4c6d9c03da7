"""What a provider must do. Its methods are pure: the engine makes the requests, and stores what comes in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, TypeAlias

from pydantic import ConfigDict, Field

from stepweave.channels.content import Accepted, Event, Inbound, Outbound, Undelivered
from stepweave.documents import Document
from stepweave.errors import Fault, NotFound
from stepweave.flow.model import Name
from stepweave.jsonio import Json
from stepweave.tools.http.status import retry_after

Reveal: TypeAlias = Callable[[str], str]
"""Gives the value of a secret that a setting names."""

SecretName: TypeAlias = Annotated[Name, Field(json_schema_extra={"format": "secret-name"})]
"""The format tells a form to ask for the name of a secret, and not for its value."""


@dataclass(frozen=True)
class Webhook:
    method: str
    url: str
    """As the provider called it, with its query."""
    headers: Mapping[str, str]
    """With lower-case names."""
    query: Mapping[str, str]
    body: bytes
    now: float


@dataclass(frozen=True)
class Received:
    """What a webhook held, which is nothing for a handshake, a receipt or an echo, and the answer to it."""

    turns: list[Inbound | Event] = field(default_factory=list)
    answer: str = ""
    content_type: str = "text/plain"
    undelivered: list[Undelivered] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    """The new address of each conversation that has left its old one for good."""


@dataclass(frozen=True)
class Post:
    """One request of a delivery."""

    url: str
    headers: dict[str, str]
    """With `Content-Type`."""
    body: str
    secrets: tuple[str, ...] = ()
    """The names of the secrets that it carries. They go only to the provider's own host, or one that they list."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    """With lower-case names."""
    body: Json
    """Parsed if it is JSON, and otherwise text."""


class OptedOut(Fault):
    """A refusal because the recipient has opted out at the provider. It counts as an `OPT_OUT` event."""


def _title(name: str, _: object) -> str:
    title = " ".join(word.upper() if word in ("api", "id", "sid", "url") else word for word in name.split("_"))
    return title[0].upper() + title[1:]


class Provider(Document):
    """A subclass's fields are the channel's `settings`, which name secrets and never hold them."""

    model_config = ConfigDict(field_title_generator=_title)

    host: ClassVar[str | None] = None
    """That of the provider's own API."""
    posts: ClassVar[bool] = True
    """False where being in the transcript is all the delivery there is."""
    webhook_fragment: ClassVar[str] = ""
    """Ends the webhook's URL, for a provider that reads settings there."""

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        """Raises `Unauthorized` unless the request proves its origin, and `Invalid` if it cannot be read."""
        raise NotFound("This channel takes no webhooks.")

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        """The requests that deliver it, in order and the same on each attempt. Raises a `Fault` if there are none."""
        return []

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        """Reads the answer to a request that was not refused."""
        return Accepted()

    def rerouted(self, answer: Answer, post: Post) -> Post | None:
        """Gives the request for the new address, if the answer says that the conversation has moved."""
        return None

    def refusal(self, answer: Answer) -> Fault | None:
        """`unavailable`, with any `retry_after`, has the request made again. Other kinds fail the delivery."""
        if 200 <= answer.status < 300:
            return None
        passing = answer.status == 429 or answer.status >= 500
        fault = Fault(
            f"It answered {answer.status}: {str(answer.body)[:300]}", "unavailable" if passing else "upstream_error"
        )
        fault.retry_after = retry_after(answer.headers)
        return fault
