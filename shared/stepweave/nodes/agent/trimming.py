"""Fits a session into a model's context window. Sizes are in bytes of UTF-8."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stepweave import jsonio
from stepweave.llm.messages import Message, Prompt, Reply, Request, ToolCall, ToolResult

_SHORTEST_RESULT = 2000
_SESSION_BYTES = 500_000
"""Every turn pays for the session again, so it stays under this however large the window is."""
_BYTES_PER_TOKEN = 3
"""Ordinary text has about 4."""
_REPLY_TOKENS = 8000


def with_session(request: Request, exchanges: Sequence[Sequence[Message]], window: int, halvings: int) -> Request:
    """Puts a session before a request's messages, as far as a window of that many tokens has room.

    Each of `halvings` halves what is sent, for a model that has refused it all the same.
    """
    prompt, *own = request.messages
    tokens = window - min(request.settings.get("max_tokens", _REPLY_TOKENS), window // 2)
    earlier = min(sum(map(size, exchanges)), _SESSION_BYTES)
    room = min(
        max(tokens * _BYTES_PER_TOKEN - request_size(replace(request, messages=[prompt])), 0), earlier + size(own)
    )
    for _ in range(halvings + 1):
        after = with_results_shortened(own, room - min(earlier, room // 2))
        before = fitted(exchanges, min(room - size(after), _SESSION_BYTES))
        room = min(room, size(before) + size(after)) // 2
    return replace(request, messages=[*before, prompt, *after])


def request_size(request: Request) -> int:
    tools = [vars(tool) for tool in (*request.tools, request.output) if tool]
    return size(request.messages) + len(jsonio.encode([request.system, tools]))


def size(messages: Iterable[Message]) -> int:
    return sum(_bytes(_text(one)) + _overhead(one) for one in messages)


def fitted(exchanges: Sequence[Sequence[Message]], room: int) -> list[Message]:
    """Gives the latest exchanges that fit. Long results are shortened before any exchange is left out."""
    if sum(map(size, exchanges)) <= room:
        return [one for exchange in exchanges for one in exchange]
    kept: list[Message] = []
    left = room
    for exchange in reversed(exchanges):
        own = [one if isinstance(one, ToolResult) else shortened(one, room // 4) for one in exchange]
        results = sum(isinstance(one, ToolResult) for one in exchange)
        left -= size(_capped(own, min(_SHORTEST_RESULT, room // max(8, 4 * results))))
        if left < 0:
            break
        kept = own + kept
    return with_results_shortened(kept, room)


def with_results_shortened(messages: Sequence[Message], room: int) -> list[Message]:
    """Shortens the longest results, all to one length, until the messages fit or nothing of them is left."""
    lengths = sorted(_bytes(one.content) for one in messages if isinstance(one, ToolResult))
    left = room - size(messages) + sum(lengths)
    for count, length in zip(range(len(lengths), 0, -1), lengths, strict=True):
        if length * count > left:
            return _capped(messages, left // count)
        left -= length
    return list(messages)


def shortened(message: Message, most: int) -> Message:
    """Cuts its text down to `most` bytes, and likewise the arguments of its calls together."""
    text = _abridged(_text(message), most)
    match message:
        case ToolResult():
            return replace(message, content=text)
        case Reply():
            calls = [_shortened_call(call, most // len(message.calls)) for call in message.calls]
            same = (text, calls) == (message.text, message.calls)
            return message if same else replace(message, text=text, calls=calls, native=None)
        case Prompt():
            return Prompt(text)


def _shortened_call(call: ToolCall, most: int) -> ToolCall:
    """Providers take only an object as arguments."""
    text = _abridged(call.arguments, most)
    return call if text == call.arguments else replace(call, arguments=jsonio.dumps({"shortened": text}))


def _abridged(text: str, most: int) -> str:
    """Keeps the start and the end, and says how much is missing between them."""
    data = text.encode(errors="surrogatepass")
    half = max(most - 60, 100) // 2
    if len(data) <= max(most, 2 * half + 60):
        return text
    start, end = (part.decode(errors="ignore") for part in (data[:half], data[-half:]))
    return f"{start}\n[{len(data) - 2 * half:,} bytes are left out here]\n{end}"


def _capped(messages: Sequence[Message], most: int) -> list[Message]:
    return [shortened(one, most) if isinstance(one, ToolResult) else one for one in messages]


def _text(message: Message) -> str:
    return message.content if isinstance(message, ToolResult) else message.text


def _overhead(message: Message) -> int:
    calls = message.calls if isinstance(message, Reply) else ()
    return 20 + sum(len(jsonio.encode(vars(call))) for call in calls)


def _bytes(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
