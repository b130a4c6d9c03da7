"""One way in which a value fails a schema."""

import re
from dataclasses import dataclass

from stepweave import jsonio

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Misfit:
    path: Path
    reason: str
    missing: str | None = None
    """The required property that the object at `path` lacks."""
    in_property: bool = False
    """Whether it comes from the root's `properties`, and so holds whatever the other properties are."""

    @property
    def field(self) -> Path:
        return self.path if self.missing is None else (*self.path, self.missing)

    def __str__(self) -> str:
        return f"at `{shortened(''.join(map(_step, self.path)))}`, {self.reason}" if self.path else self.reason


def shortened(text: str, most: int = 300) -> str:
    """Cuts out the middle of a long text, and escapes lone surrogates so that it can be printed."""
    if len(text) > most:
        text = f"{text[: most // 2]} … {text[-most // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def _step(step: str | int) -> str:
    return f".{step}" if isinstance(step, str) and re.fullmatch(r"[A-Za-z_]\w*", step) else f"[{jsonio.dumps(step)}]"
