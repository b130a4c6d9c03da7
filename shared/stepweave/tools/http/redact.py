"""Removes secrets from what a server sent back, since servers echo requests in errors and debug answers."""

import base64
import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from stepweave.jsonio import Json

MASK = "[secret]"
_TELLING = 8
"""Fewer characters of Base64 would also match by chance."""


class Redactor:
    def __init__(self, mask: str = MASK) -> None:
        self._mask = mask
        self._forms: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, value: str, prefix: str) -> None:
        data, escaped = value.encode(), json.dumps(value)[1:-1]
        self._forms |= {value, data.decode("latin-1"), escaped, escaped.replace("/", "\\/"), html.escape(value)}
        self._forms |= {quote(value), quote(value, safe=""), quote_plus(value), quote(quote_plus(value))}
        self._forms |= {base64.b64encode(form).decode().rstrip("=") for form in (data, prefix.encode() + data)}
        self._forms |= {data.hex(), data.decode("cp1252", "replace"), *_inside_base64(data)}
        longest_first = sorted(self._forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)

    def text(self, text: str) -> str:
        return self._pattern.sub(self._mask, text) if self._pattern else text

    def value(self, value: Json) -> Json:
        if self._pattern is None:
            return value
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.value(item) for item in value]
            case dict():
                return {self.text(key): self.value(member) for key, member in value.items()}
            case _:
                return self._mask if self._pattern.search(json.dumps(value)) else value


def _inside_base64(data: bytes) -> Iterator[str]:
    """As part of a longer text, such as `user:password`, it has three spellings, by the byte at which it starts."""
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + data).decode()
        own = encoded[-(-shift * 8 // 6) : (shift + len(data)) * 8 // 6]
        if len(own) >= _TELLING:
            yield from (own, own.replace("+", "-").replace("/", "_"), quote(own, safe=""))
