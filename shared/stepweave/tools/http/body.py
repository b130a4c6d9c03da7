"""Reads an answer's body within the size limit, as text or JSON."""

import asyncio
import json
import math
import re
import zlib
from collections.abc import AsyncIterator

import httpx
import webencodings  # type: ignore[import-untyped]

from stepweave import limits
from stepweave.errors import Fault
from stepweave.jsonio import Json
from stepweave.tools.http.redact import Redactor

ACCEPT_ENCODING = "gzip, deflate"

_CODINGS = {"gzip", "x-gzip", "deflate"}
_MOST_CODINGS = 2
_INFLATED_BYTES = 65_536
_BINARY_TYPE = re.compile(r"(image|audio|video|font)/(?!.*(\+xml|\+json|mpegurl)$).*|application/(pdf|zip|gzip)")
_BINARY_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
"""The "binary data bytes" of the MIME Sniffing standard."""


def media_type(response: httpx.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


async def chunks(response: httpx.Response, redactor: Redactor) -> AsyncIterator[bytes]:
    """Yields the body, decompressed. httpx's own decoders have no bound, and take a cut stream for a whole one."""
    length = response.headers.get("content-length", "0")
    if length != "0" and (response.request.method == "HEAD" or response.status_code in (204, 304)):
        return  # Left unread, the connection closes, so a body that was sent in error cannot reach the next call.
    _check_size(int(length))
    named = [name.lower() for name in response.headers.get_list("content-encoding", split_commas=True)]
    codings = [name for name in named if name not in ("", "identity")]
    stream = _limited(response.aiter_raw())
    if _CODINGS.issuperset(codings) and len(codings) <= _MOST_CODINGS:
        for coding in reversed(codings):
            stream = _limited(_inflated(stream, coding))
    elif await anext(stream, b""):
        coding = redactor.text(response.headers["content-encoding"])[:40]
        raise Fault(f"The answer is compressed as {coding!a}, which was not asked for.", "upstream_error")
    async for chunk in stream:
        yield chunk


async def whole(response: httpx.Response, redactor: Redactor) -> bytes:
    return b"".join([chunk async for chunk in chunks(response, redactor)])


def value(response: httpx.Response, data: bytes, redactor: Redactor) -> Json:
    """Gives JSON if the answer says so and it is, otherwise text, and null for no bytes."""
    if not data:
        return None
    kind, text = media_type(response), _text(response, data, redactor)
    if not kind.endswith("json") or kind.endswith("ndjson"):
        return text
    try:
        return json.loads(text, parse_float=_finite, parse_constant=_finite)
    except ValueError:
        return text


def _text(response: httpx.Response, data: bytes, redactor: Redactor) -> str:
    """Decodes the body. A header is redacted before it is cut short, since a part of a secret is not recognised."""
    # Servers in Python write `latin-1`, which the Encoding standard spells without the hyphen.
    kind, charset = media_type(response), (response.charset_encoding or "utf-8").replace("latin-", "latin")
    problem = f"The answer ({redactor.text(kind)[:80] or 'of no type'}) is not text"
    if _BINARY_TYPE.fullmatch(kind):
        raise Fault(f"{problem}. Only text and JSON can be read.", "upstream_error")
    try:
        text: str = webencodings.decode(data, charset, errors="strict")[0]
    except LookupError:
        raise Fault(f"{problem} in a known charset: {redactor.text(charset)[:40]!a}.", "upstream_error") from None
    except UnicodeDecodeError as error:
        raise Fault(f"{problem}: byte {error.start} is not valid in {charset}.", "upstream_error") from None
    if not kind.startswith("text/") and not kind.endswith(("json", "xml")) and _BINARY_CHARACTER.search(text):
        raise Fault(f"{problem}: it holds binary data. Only text and JSON can be read.", "upstream_error")
    return text


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


async def _limited(stream: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in stream:
        _check_size(size := size + len(chunk))
        yield chunk
        await asyncio.sleep(0)  # One read can hold thousands of chunks, or inflate to megabytes.


def _check_size(size: int) -> None:
    if size > limits.VALUE_BYTES:
        raise Fault(f"The answer is larger than the limit of {limits.VALUE_BYTES // 1_000_000} MB.", "limit")


async def _inflated(stream: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    """Yields small pieces, however well the input is compressed. A gzip stream may have several members."""
    inflater, piece = None, b""
    async for data in stream:
        while data or len(piece) == _INFLATED_BYTES:
            if inflater is None or inflater.eof:
                if not (data := data.lstrip(b"\0\r\n") if inflater else data):
                    break
                inflater = zlib.decompressobj(_window_bits(coding, data[0]))
            try:
                piece = inflater.decompress(data, _INFLATED_BYTES)
            except zlib.error:
                raise Fault(f"The answer says that it is {coding}, but it is damaged.", "upstream_error") from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            yield piece
    if inflater and not inflater.eof:
        raise Fault("The compressed answer ended early.", "unavailable")


def _window_bits(coding: str, first_byte: int) -> int:
    """Tells zlib the framing. Some servers send `deflate` without the zlib header that the standard asks for."""
    if coding != "deflate":
        return zlib.MAX_WBITS | 16
    return zlib.MAX_WBITS if first_byte & 0x0F == zlib.DEFLATED else -zlib.MAX_WBITS
