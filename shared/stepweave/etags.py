"""Entity tags, by which a write can require that nobody has changed a thing since it was read."""

import re
from dataclasses import dataclass
from typing import Self

from stepweave.errors import Invalid, Stale
from stepweave.ids import derived_id

ABSENT = '"0"'
"""The tag of what does not exist."""

_TAG = re.compile(r'(?:W/)?("[^\x00-\x20"\x7f]*")')


def of_text(text: str) -> str:
    """Gives the tag of a stored document."""
    return f'"{derived_id(ascii(text))}"'


def of_seq(seq: int) -> str:
    """Gives the tag of a record."""
    return f'"{seq}"'


@dataclass(frozen=True)
class IfMatch:
    """The condition of an `If-Match` header."""

    tags: frozenset[str] | None
    """None for `*`, which anything that exists meets."""

    @classmethod
    def read(cls, header: str) -> Self:
        """Takes a weak tag for its strong one: a proxy that compresses an answer weakens the tag that it was given."""
        if header.strip() == "*":
            return cls(None)
        if not (tags := _TAG.findall(header)) or _TAG.sub("", header).strip(", \t"):
            raise Invalid(
                '`If-Match` takes `*`, or tags with their double quotes, such as "3". Send the `ETag` as it is.'
            )
        return cls(frozenset(tags))

    def require(self, current: str, what: str) -> None:
        """Raises `Stale` unless the `current` tag meets the condition. Call it under the lock of the write."""
        if current != ABSENT if self.tags is None else current in self.tags:
            return
        if current == ABSENT:
            raise Stale(f"{what} does not exist, or has been deleted since it was read. Nothing was changed.")
        if self.tags == frozenset([ABSENT]):
            raise Stale(f"{what} already exists. Nothing was changed.")
        raise Stale(f"{what} has changed since it was read. Nothing was changed. Read it again.")
