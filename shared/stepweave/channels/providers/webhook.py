"""Standard Webhooks with symmetric (`v1`) signatures, both ways."""

import hmac
import logging
import re
from base64 import b64decode, b64encode
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from stepweave import jsonio
from stepweave.channels.content import OPT_IN, OPT_OUT, Accepted, Event, Inbound, Outbound, Undelivered
from stepweave.channels.provider import Answer, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.documents import Document, matching
from stepweave.errors import Fault, Invalid, Unauthorized
from stepweave.flow.model import Object
from stepweave.jsonio import Json

_log = logging.getLogger(__name__)
SKEW_SECONDS = 300
KEY_BYTES = 24
_Word = Annotated[str, Field(min_length=1, max_length=200)]


class StandardWebhooks(Provider):
    secret: SecretName
    """The secret that holds the signing key: `whsec_`, then at least 24 bytes in Base64."""
    url: Annotated[str, matching(r"https?://\S+", "give an http or https URL")] | None = None
    """Where messages go. Without it the channel only receives."""

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        id, stamp, given = (webhook.headers.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
        if not re.fullmatch(r"[!-~]{1,200}", id):
            raise Unauthorized("webhook-id must be 1 to 200 visible ASCII characters.")
        if not re.fullmatch(r"[0-9]{1,12}", stamp) or abs(webhook.now - int(stamp)) > SKEW_SECONDS:
            raise Unauthorized(f"webhook-timestamp must be within {SKEW_SECONDS} seconds of now.")
        expected = self._signature(id, stamp, webhook.body, reveal)
        if not any(one.isascii() and hmac.compare_digest(one, expected) for one in given.split()):
            raise Unauthorized("webhook-signature does not match.")
        return _read(id, jsonio.parse(jsonio.decode(webhook.body, "The webhook"), "The webhook"))

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        if not self.url:
            raise Fault("This channel only receives. Give it a `url` setting.", "bad_input")
        data = {key: value for key, value in asdict(message).items() if key != "webhook_url"}
        body = jsonio.dumps({"type": "message.sent", "data": data})
        return [Post(self.url, self.headers(f"msg_{message.id}", body, reveal, now), body)]

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        """Reads only a body that names its type, since a service may answer with any JSON of its own."""
        ours = post.headers["webhook-id"].removeprefix("msg_")
        match answer.body:
            case {"type": "message.accepted"} as body:
                try:
                    one = _Acceptance.read(_data(body), "The body of `message.accepted`")
                except Invalid as problem:  # The service has the message all the same.
                    _log.warning("%s", problem)
                else:
                    return Accepted(one.message_id or ours, one.address, _time(body))
        return Accepted(ours)

    def headers(self, id: str, body: str, reveal: Reveal, now: float) -> dict[str, str]:
        """Those that sign one attempt."""
        stamp = str(int(now))
        return {
            "Content-Type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": stamp,
            "webhook-signature": self._signature(id, stamp, body.encode(), reveal),
        }

    def _signature(self, id: str, stamp: str, body: bytes, reveal: Reveal) -> str:
        encoded = reveal(self.secret).strip().removeprefix("whsec_").rstrip("=")
        try:
            key = b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            key = b""
        if len(key) < KEY_BYTES:
            problem = f"The secret `{self.secret}` must be `whsec_`, then at least {KEY_BYTES} bytes in Base64."
            raise Fault(problem, "bad_input")
        return "v1," + b64encode(hmac.digest(key, f"{id}.{stamp}.".encode() + body, "sha256")).decode()


class _Media(Document):
    kind: _Word
    url: str | None = None
    id: str | None = None
    content_type: str | None = None


class _Message(Document):
    address: _Word
    sender: _Word | None = None
    text: str = ""
    button: _Word | None = None
    media: list[_Media] = Field(default_factory=list)
    form: Object | None = None
    quoted: _Word | None = None
    group: bool = False

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.button or self.media) and self.form is None:
            raise ValueError("Give `text`, `button`, `media` or `form`")
        return self


class _Event(Document):
    type: _Word
    address: _Word


class _Acceptance(Document):
    message_id: _Word | None = None
    address: _Word | None = None


class _Failure(Document):
    message_id: _Word
    reason: str | None = None


def _read(id: str, body: Json) -> Received:
    if not isinstance(body, dict) or not isinstance(kind := body.get("type"), str):
        raise Invalid("The webhook must be an object with a string `type`.")
    data = _data(body)
    if kind == "message.received":
        return Received([_inbound(id, _Message.read(data, "The message"), _time(body))])
    if kind == "message.failed":
        failure = _Failure.read(data, "The report of a failure")
        return Received(undelivered=[Undelivered(failure.message_id, failure.reason or "The service gave no reason.")])
    # Receipts, edits, and our own `message.sent`, which bears a good signature if someone sends it back.
    if kind.startswith("message."):
        return Received()
    named = data.get("address") if isinstance(data, dict) else None
    address = named if isinstance(named, str) or kind in (OPT_OUT, OPT_IN) else kind
    event = _Event.read({"type": kind, "address": address}, "The event")
    return Received([Event(id, event.address, event.type, data)])


def _inbound(id: str, one: _Message, written_at: float | None) -> Inbound:
    media = [item.written() for item in one.media]
    sender = one.sender or one.address
    return Inbound(id, one.address, sender, one.text, one.button, media, one.form, written_at, one.quoted, one.group)


def _data(body: Object) -> Json:
    """Gives the payload's data, which the standard lets stand at the top level."""
    return body.get("data", {key: value for key, value in body.items() if key not in ("type", "timestamp")})


def _time(body: Object) -> float | None:
    """Reads the standard's `timestamp`, the time of the event itself. One without an offset names no instant."""
    try:
        time = datetime.fromisoformat(body["timestamp"])
    except (KeyError, TypeError, ValueError):
        return None
    return time.timestamp() if time.tzinfo else None


PROVIDER = StandardWebhooks
