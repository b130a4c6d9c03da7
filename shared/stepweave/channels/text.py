"""The text of messages: for what a provider cannot show, in parts that fit, and without a mention of the bot."""

import re
from collections.abc import Callable

from stepweave.channels.content import Outbound
from stepweave.flow.model import Object


def as_text(message: Outbound, *, media: list[Object] | None = None, buttons: bool = True, link: bool = True) -> str:
    """The text, then whichever parts the provider does not show natively. By default that is all media too."""
    lines = [
        " ".join(filter(None, (one.get("caption"), one["url"]))) for one in (message.media if media is None else media)
    ]
    for number, button in enumerate(message.buttons if buttons else (), 1):
        lines.append(f"{f'{number}.' if message.numbered else '-'} {button.label}")
    if link and message.link:
        lines.append(message.link.url)
    return "\n\n".join(filter(None, (message.text, "\n".join(lines))))


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split(text: str, most: int, length: Callable[[str], int] = utf16_length) -> list[str]:
    """Parts of at most `most`, cut at a paragraph, a line or a space where one is near. None is blank."""
    parts, start = [], 0
    while start < len(text):
        part = text[start : start + most]
        while (excess := length(part) - most) > 0:
            part = part[: -max(1, excess // 6)]
        if start + len(part) < len(text):
            cuts = (part.rfind(gap, len(part) // 2) for gap in ("\n\n", "\n", " "))
            part = part[: next((cut + 1 for cut in cuts if cut > 0), len(part))]
        start += len(part)
        parts.append(part.rstrip())
    return [part for part in parts if part]


def without_mention(text: str, mention: str) -> str:
    """Removes the pattern from the start, or from after a single word, so that "@bot yes" and "yes @bot" are "yes".

    Elsewhere a mention is part of the sentence. A message that is only a mention stays as it is.
    """
    found = re.fullmatch(rf"\s*{mention}[\s,:]+(\S.*)|\s*(\S+?),?\s+{mention}\s*", text, re.DOTALL | re.IGNORECASE)
    return found[1] or found[2] if found else text
