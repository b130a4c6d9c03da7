"""Reads `If-Match`, and gives `ETag`."""

from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response

from stepweave import wire
from stepweave.api.door import json_response
from stepweave.etags import IfMatch

_ABOUT = '412 unless this is the current `ETag`. `"0"` requires that it does not exist, and `*` that it does.'

TAGGED: dict[int | str, dict[str, Any]] = {
    200: {"headers": {"ETag": {"description": "For `If-Match`.", "schema": {"type": "string"}}}}
}


async def _condition(
    request: Request, first: Annotated[str | None, Header(alias="If-Match", description=_ABOUT)] = None
) -> IfMatch | None:
    return None if first is None else IfMatch.read(",".join(request.headers.getlist("if-match")))


Condition = Annotated[IfMatch | None, Depends(_condition)]


def tagged(answer: object, etag: str) -> Response:
    """A tag covers only what a write replaces, and not a schedule's ticks, so no cache may keep an answer by it."""
    return json_response(wire.encode(answer), headers={"ETag": etag, "Cache-Control": "no-store"})
