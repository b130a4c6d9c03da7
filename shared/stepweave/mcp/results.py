"""Turns the result of a server's tool into a node's output, or into text for a model."""

from dataclasses import dataclass

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.jsonio import Json


@dataclass(frozen=True)
class Result:
    content: list[Object]
    structured: Json

    @property
    def texts(self) -> list[str]:
        return [text for one in self.content if one.get("type") == "text" and isinstance(text := one.get("text"), str)]

    def for_node(self, has_schema: bool) -> Json:
        """Returns the structured content, else the text, else the content blocks.

        Some servers send `{}` with every result, so it counts only if the tool has an output schema or says no more.
        """
        filler = self.structured == {} and not has_schema and not self._text_is_structured()
        if not self.content or not (self.structured is None or filler):
            return self.structured
        return "\n".join(self.texts) if len(self.texts) == len(self.content) else self.content

    def for_model(self) -> Json:
        """Returns the content as text, followed by the structured content if that says more. Media is only named."""
        media = {data: _as_text(block) for block in self.content if (data := _base64(block))}
        structured = _without_media(self.structured, media)
        text = "\n".join(map(_as_text, self.content))
        if not text.strip():
            return structured
        return text if structured in (None, {}) or self._text_is_structured() else f"{text}\n{jsonio.dumps(structured)}"

    def _text_is_structured(self) -> bool:
        """MCP asks servers to repeat structured content as text. Its SDK wraps what is no object in `result`."""
        values = [_parsed(text) for text in self.texts]
        return any(self.structured in (one, {"result": one}) for one in (*values, values, *self.texts, self.texts))


def _parsed(text: str) -> Json:
    try:
        return jsonio.parse(text, "The text")
    except Invalid:
        return text


def _as_text(block: Object) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"text": str(text)} as resource}:
            return f"[{_label('resource', resource)}]\n{text}"
        case {"type": "resource", "resource": dict(resource)}:
            return f"[{_label('resource', resource)}, not shown]"
        case {"type": "resource_link"}:
            return f"[{_label('link', block)}]"
    return f"[{_label(str(block.get('type')), block)}, not shown]"


def _label(kind: str, about: Object) -> str:
    details = (str(about[key]) for key in ("name", "uri", "mimeType", "description") if about.get(key))
    return ", ".join([kind, *(one for one in details if not one.startswith("data:"))])


def _base64(block: Json) -> str | None:
    match block:
        case {"type": "image" | "audio", "data": str(data), "mimeType": _} | {"resource": {"blob": str(data)}}:
            return data
    return None


def _without_media(value: Json, names: dict[str, str]) -> Json:
    """Structured content may hold content blocks, or repeat their data."""
    if _base64(value):
        return _as_text(value)
    if isinstance(value, dict):
        return {key: _without_media(one, names) for key, one in value.items()}
    if isinstance(value, list):
        return [_without_media(one, names) for one in value]
    return names.get(value, value) if isinstance(value, str) else value
