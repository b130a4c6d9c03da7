"""Reads the messages and the failed deliveries in a webhook of Meta's Cloud API."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from stepweave.channels.content import Inbound, Undelivered
from stepweave.channels.provider import Received
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.jsonio import Json

_log = logging.getLogger(__name__)
_T = TypeVar("_T")
_MEDIA = ("image", "audio", "video", "document", "sticker")


def read(body: Json, phone_number_id: str) -> Received:
    """Reads what concerns one number, since an app has one webhook for all its numbers."""
    if not isinstance(body, dict) or not isinstance(body.get("entry"), list):
        raise Invalid("The webhook does not have the shape of WhatsApp's.")
    received = Received()
    for changes in _each(body["entry"], "an entry", lambda entry: list(entry["changes"])):
        for value in _each(changes, "a change", lambda change: _value(change, phone_number_id)):
            received.turns.extend(_each(value.get("messages"), "a message", _inbound))
            received.undelivered.extend(_each(value.get("statuses"), "a status", _undelivered))
    return received


def address_of(number: str) -> str:
    """Adds `+`, without which Meta may take a recipient for a local number."""
    return f"+{number.removeprefix('+')}"


def reason_of(error: Object) -> str:
    """Gives the most exact wording in one of Meta's errors."""
    match error:
        case {"error_data": {"details": str(reason)}} | {"message": str(reason)} | {"title": str(reason)}:
            return reason[:300]
    return "It gave no reason."


def _each(parts: Json, what: str, read_one: Callable[[Json], _T | None]) -> Iterator[_T]:
    """Skips a part that cannot be read. Refusing the webhook would lose the others, as Meta would only repeat it."""
    for part in parts if isinstance(parts, list) else ():
        try:
            if (found := read_one(part)) is not None:
                yield found
        except (LookupError, TypeError, AttributeError) as error:
            _log.warning("Skipped %s of a WhatsApp webhook that cannot be read: %r", what, error)


def _value(change: Object, phone_number_id: str) -> Object | None:
    """Gives None for another number, or another `field`, such as that of echoes."""
    if change["field"] != "messages":
        return None
    value: Object = change["value"]
    return value if value["metadata"]["phone_number_id"] == phone_number_id else None


def _undelivered(status: Object) -> Undelivered | None:
    if status["status"] != "failed":
        return None
    match status.get("errors"):
        case [{"code": code} as error, *_]:
            return Undelivered(_string(status["id"]), f"WhatsApp reported error {code}: {reason_of(error)}")
    return Undelivered(_string(status["id"]), "WhatsApp gave no reason.")


def _inbound(message: Object) -> Inbound | None:
    """Gives None for what is not said to us: a reaction, a system notice, a group's message or an unsupported type."""
    kind = message["type"]
    if "group_id" in message or kind not in ("text", "button", "interactive", "location", *_MEDIA):
        return None
    # A person with a username may show no number.
    address = address_of(message["from"]) if message.get("from") else _string(message["from_user_id"])
    content, button, media = message[kind], None, []
    match kind:
        case "text":
            text = content["body"]
        case "button":  # A template's, whose payload is none of our values.
            text = content["text"]
        case "location":
            text = f"{content['latitude']},{content['longitude']}"
        case "interactive":
            if not (reply := content.get("button_reply") or content.get("list_reply")):
                return None
            text, button = reply.get("description") or reply["title"], _string(reply["id"])
        case _:
            text = content.get("caption") or ""
            media = [{"kind": kind, "id": _string(content["id"]), "content_type": _string(content["mime_type"])}]
    if not (address and message["id"]):
        raise LookupError
    id, text = _string(message["id"]), _string(text)
    return Inbound(id, address, address, text, button, media, written_at=_written_at(message), quoted=_quoted(message))


def _written_at(message: Object) -> float | None:
    stamp = str(message.get("timestamp"))
    return float(stamp) if re.fullmatch("[0-9]{1,12}", stamp) else None


def _quoted(message: Object) -> str | None:
    """Gives the id of the message that was quoted or tapped. A forward and a product enquiry have a `context` too."""
    match message.get("context"):
        case {"forwarded": True} | {"frequently_forwarded": True} | {"referred_product": _}:
            return None
        case {"id": str(id)} if id:
            return id
    return None


def _string(value: Json) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{type(value).__name__} in place of text")
    return value
