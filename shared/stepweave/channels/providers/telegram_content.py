"""Reads what a Telegram message holds as plain text and media."""

from collections.abc import Iterator

from pydantic import Field, OnErrorOmit

from stepweave.channels.payloads import Payload
from stepweave.flow.model import Object
from stepweave.jsonio import Json


class _File(Payload):
    file_id: str
    mime_type: str | None = None


class _Location(Payload):
    latitude: float
    longitude: float


class _Venue(Payload):
    title: str = ""
    address: str = ""


class _Contact(Payload):
    phone_number: str
    first_name: str = ""
    last_name: str = ""


class _Item(Payload):
    text: str


class _Poll(Payload):
    question: str
    options: list[OnErrorOmit[_Item]] = Field(default_factory=list)


class _Checklist(Payload):
    title: str
    tasks: list[OnErrorOmit[_Item]] = Field(default_factory=list)


class _Attached(Payload):
    """The fields that a message shares with the blocks of a rich message."""

    photo: list[OnErrorOmit[_File]] = Field(default_factory=list)
    document: _File | None = None
    animation: _File | None = None
    audio: _File | None = None
    voice: _File | None = None
    voice_note: _File | None = None
    video: _File | None = None
    video_note: _File | None = None
    sticker: _File | None = None
    location: _Location | None = None

    def coordinates(self) -> str:
        return f"{self.location.latitude},{self.location.longitude}" if self.location else ""

    def media(self) -> list[Object]:
        """Gives files by id alone, because a file's URL holds the bot's token."""
        files = {
            "image": self.photo[-1] if self.photo else None,
            "document": self.document or self.animation,
            "audio": self.audio or self.voice or self.voice_note,
            "video": self.video or self.video_note,
            "sticker": self.sticker,
        }
        return [
            {"kind": kind, "id": file.file_id} | ({"content_type": file.mime_type} if file.mime_type else {})
            for kind, file in files.items()
            if file
        ]


class _Block(_Attached):
    """A rich message, one of its blocks of any type, or an item of a list."""

    label: str = ""
    has_checkbox: bool = False
    is_checked: bool = False
    summary: Json = None
    text: Json = None
    expression: str = ""
    cells: list[list[Json]] = Field(default_factory=list)
    blocks: list[OnErrorOmit["_Block"]] = Field(default_factory=list)
    items: list[OnErrorOmit["_Block"]] = Field(default_factory=list)
    caption: Json = None
    credit: Json = None

    def plain(self) -> str:
        lines = [
            *map(_plain, (self.summary, self.text, self.expression)),
            self.coordinates(),
            *(" | ".join(map(_plain, row)) for row in self.cells),
            *(block.plain() for block in self.blocks + self.items),
            *map(_plain, (self.caption, self.credit)),
        ]
        box = ("[x]" if self.is_checked else "[ ]") if self.has_checkbox else ""
        return " ".join(filter(None, (self.label, box, "\n".join(filter(None, lines)))))

    def descendants(self) -> Iterator["_Block"]:
        for block in self.blocks + self.items:
            yield block
            yield from block.descendants()


def _plain(text: Json) -> str:
    """Flattens rich text, which is a string, a list, or an object around more of it."""
    match text:
        case str():
            return text
        case list():
            return "".join(map(_plain, text))
        case {"text": label, "url": str(url)}:
            return url if (shown := _plain(label)) in ("", url) else f"{shown} ({url})"
        case {"text": inner} | {"alternative_text": inner} | {"expression": inner} | {"button": inner}:
            return _plain(inner)
    return ""


class Content(_Attached):
    text: str = ""
    caption: str = ""
    rich_message: _Block | None = None
    venue: _Venue | None = None
    contact: _Contact | None = None
    poll: _Poll | None = None
    checklist: _Checklist | None = None

    def plain(self) -> str:
        lines = [self.text or self.caption or (self.rich_message.plain() if self.rich_message else "")]
        if venue := self.venue:
            lines += [venue.title, venue.address]
        if contact := self.contact:
            lines += [f"{contact.first_name} {contact.last_name}".strip(), contact.phone_number]
        if poll := self.poll:
            lines += [poll.question, *(f"- {option.text}" for option in poll.options)]
        if checklist := self.checklist:
            lines += [checklist.title, *(f"- {task.text}" for task in checklist.tasks)]
        return "\n".join(filter(None, (*lines, self.coordinates())))

    def media(self) -> list[Object]:
        blocks = self.rich_message.descendants() if self.rich_message else ()
        return super().media() + [one for block in blocks for one in block.media()]
