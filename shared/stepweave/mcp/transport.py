"""Posts JSON-RPC messages as the `http` tool would, and reads the answer from a JSON body or an event stream."""

import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

import httpx

from stepweave import loops
from stepweave.errors import Fault
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.mcp.catalog import Address
from stepweave.mcp.protocol import METHOD_NOT_FOUND
from stepweave.tools.http.body import chunks, media_type, whole
from stepweave.tools.http.exchange import Exchange
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request
from stepweave.tools.secrets import Secrets

_FAREWELL_SECONDS = 2


class Transport(Exchange):
    def __init__(self, address: Address, secrets: Secrets, guard: Guard, seconds: float) -> None:
        super().__init__(secrets, guard, seconds)
        self.address = address
        self.version: str | None = None
        self.received = 0
        """The bytes of all messages so far."""
        self._session: str | None = None
        self._answer: Object | None = None

    async def post(self, message: Object, headers: Object | None = None) -> Object | None:
        """The answer, if one came. It is not redacted yet, since a short secret could match the protocol's words."""
        self._answer = None
        await self._request("POST", {"jsonrpc": "2.0", **message}, headers or {})
        return self._answer

    async def aclose(self) -> None:
        """Ends the session, if there is one. The call's outcome does not depend on it."""
        if self._session:
            now = time.monotonic()
            self.deadline = now + min(_FAREWELL_SECONDS, (self.deadline - now) / 2)
            with suppress(Fault):
                await self._request("DELETE", None, {})

    async def _request(self, method: str, body: Object | None, headers: Object) -> None:
        ours = {
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": self.version,
            "Mcp-Session-Id": self._session,
            "Idempotency-Key": None,
        }
        request = {"url": self.address.url, "method": method, "headers": self.address.headers | ours | headers}
        await self.run(Request.read("mcp", request | {"json": body}), "")

    async def _body(self, response: httpx.Response) -> Json:
        self._session = self._session or response.headers.get("Mcp-Session-Id")
        if response.status_code >= 400:
            return await super()._body(response)
        if media_type(response) != "text/event-stream":
            self._answer = await self._read(await whole(response, self.redactor))
            return None
        # A server may hold the stream open after its answer, and may want answers of its own before it.
        async for event in self._events(response):
            if not (message := await self._read(event)):
                continue
            if "method" not in message:
                self._answer = message
                return None
            if "id" in message:
                refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Stepweave only calls tools."}}
                reply = {"result": {}} if message["method"] == "ping" else refusal
                await self.post({"id": message["id"], **reply})
        raise Fault("The MCP server's event stream ended before the answer.", "unavailable")

    async def _read(self, data: bytes) -> Object | None:
        self.received += len(data)
        return await loops.computed(partial(_message, data), len(data))

    async def _events(self, response: httpx.Response) -> AsyncIterator[bytes]:
        """The data of each event."""
        rest = b""
        data: list[bytes] = []
        async for chunk in chunks(response, self.redactor):
            *lines, rest = re.split(rb"\r?\n", rest + chunk) if b"\n" in chunk else [rest + chunk]
            for line in (line.removeprefix(b"\xef\xbb\xbf") for line in lines):
                if line.startswith(b"data:"):
                    data.append(line[5:])
                elif not line:
                    yield b"\n".join(data)
                    data = []


def _message(data: bytes) -> Object | None:
    try:
        message = json.loads(data.decode("utf-8-sig"), parse_constant=int)
    except UnicodeDecodeError:
        raise Fault("The server does not answer in MCP: its answer is not UTF-8 text.", "upstream_error") from None
    except ValueError:
        return None
    return message if isinstance(message, dict) and "jsonrpc" in message else None
