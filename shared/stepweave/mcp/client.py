"""Lists and calls a server's tools."""

import itertools
import re
from collections.abc import Awaitable, Iterator
from contextlib import aclosing
from functools import partial

from stepweave import jsonio, limits, loops
from stepweave.errors import Fault, Kind
from stepweave.flow.model import Object
from stepweave.flow.schemas import misfit
from stepweave.jsonio import Json
from stepweave.mcp import protocol
from stepweave.mcp.catalog import Address, RemoteTool
from stepweave.mcp.protocol import HANDSHAKES, IMPLEMENTATION, META, STATELESS, header_value
from stepweave.mcp.results import Result
from stepweave.mcp.transport import Transport
from stepweave.tools.arguments import present
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.redact import Redactor
from stepweave.tools.secrets import Secrets

_KINDS: dict[int, Kind] = {protocol.INVALID_PARAMS: "bad_input", protocol.METHOD_NOT_FOUND: "not_found"}
_ENVELOPE = {
    f"{META}protocolVersion": STATELESS,
    f"{META}clientCapabilities": {},
    f"{META}clientInfo": IMPLEMENTATION,
}


async def list_tools(url: str, headers: Object, secrets: Secrets, seconds: float) -> tuple[str, list[Object]]:
    """Also gives the revision to speak with this server."""
    async with aclosing(_Client(Address(url, headers, STATELESS), secrets, seconds)) as client:
        if not await client.is_stateless():
            await client.shake_hands()
        tools: list[Object] = []
        cursor = None
        while True:
            page = await client.request("tools/list", present({"cursor": cursor}))
            if not isinstance(listed := page.get("tools"), list):
                raise _not_mcp()
            tools += await loops.computed(partial(list, map(client.described, listed)), client.received)
            if len(tools) > limits.MCP_TOOLS:
                raise Fault(f"It has more tools than the limit of {limits.MCP_TOOLS}.", "limit")
            if not (cursor := page.get("nextCursor")):
                return str(client.version), tools


def call(
    tool: RemoteTool, arguments: Object, secrets: Secrets, seconds: float, idempotency_key: str
) -> Awaitable[Result]:
    """Checks the arguments on this thread. Awaited, it calls the tool and gives its result with secrets redacted."""
    name, schema = tool.signature.name, tool.signature.input_schema or {}
    if misfit(arguments, schema) and (problem := misfit(arguments := present(arguments), schema)):
        raise Fault(f'The tool "{name}" refuses its arguments: {problem}.', "bad_input")
    return _call(tool, arguments, secrets, seconds, idempotency_key)


async def _call(tool: RemoteTool, arguments: Object, secrets: Secrets, seconds: float, idempotency_key: str) -> Result:
    schema = tool.signature.input_schema or {}
    async with aclosing(_Client(tool.address, secrets, seconds)) as client:
        headers = {"Idempotency-Key": idempotency_key}
        if client.version == STATELESS:
            headers |= {"Mcp-Name": header_value(tool.remote_name), **dict(_mirrored(schema, arguments))}
        else:
            await client.shake_hands()
        result = await client.request("tools/call", {"name": tool.remote_name, "arguments": arguments}, headers)
    return await loops.computed(partial(_result, tool.signature.name, result, client.redactor), client.received)


def _result(name: str, result: Object, redactor: Redactor) -> Result:
    if result.get("resultType", "complete") != "complete":
        raise Fault(f'The tool "{name}" asks its caller for more input, which a flow cannot give.', "upstream_error")
    content = result.get("content") or []
    if not isinstance(content, list) or not all(isinstance(block, dict) for block in content):
        raise _not_mcp()
    given = Result(redactor.value(content), redactor.value(result.get("structuredContent")))
    if result.get("isError"):
        payload = {"text": (text := "\n".join(given.texts)), "structured": given.structured}
        raise Fault(f'The tool "{name}" failed: {text[:1000] or "it gave no reason."}', "upstream_error", payload)
    return given


class _Client(Transport):
    def __init__(self, address: Address, secrets: Secrets, seconds: float) -> None:
        super().__init__(address, secrets, Guard.from_environment(), seconds)
        self.version, self._ids = address.protocol, itertools.count(1)

    async def is_stateless(self) -> bool:
        """Older servers refuse this question in all manner of ways. A real fault shows again in the handshake."""
        try:
            versions = (await self.request("server/discover", {})).get("supportedVersions")
        except Fault as fault:
            if fault.kind in ("unavailable", "timed_out"):
                raise
            return False
        return isinstance(versions, list) and STATELESS in versions

    async def shake_hands(self) -> None:
        self.version = self._session = None
        offer = {"protocolVersion": HANDSHAKES[0], "capabilities": {}, "clientInfo": IMPLEMENTATION}
        if (version := (await self.request("initialize", offer)).get("protocolVersion")) not in HANDSHAKES:
            raise Fault("The server speaks no revision of MCP that Stepweave knows.", "upstream_error")
        self.version = version
        await self.post({"method": "notifications/initialized"})

    async def request(self, method: str, params: Object, headers: Object | None = None) -> Object:
        if self.version == STATELESS:
            params, headers = params | {"_meta": _ENVELOPE}, {"Mcp-Method": method, **(headers or {})}
        match await self.post({"id": next(self._ids), "method": method, "params": params}, headers):
            case {"result": dict(result)}:
                return result
            case {"error": {"code": int(code), "message": str(message)} as error}:
                message, error = await loops.computed(partial(self.redactor.value, [message, error]), self.received)
                said = f"The MCP server answered {method} with error {code}: {message[:1000]}"
                raise Fault(said, _KINDS.get(code, "upstream_error"), error)
        raise _not_mcp()

    def described(self, tool: Json) -> Object:
        if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
            raise _not_mcp()
        return {
            key: self.redactor.value(tool.get(key)) for key in ("name", "description", "inputSchema", "outputSchema")
        }


def _mirrored(schema: Json, value: Json) -> Iterator[tuple[str, str]]:
    """The arguments that the schema wants in headers too."""
    if not isinstance(schema, dict) or value is None:
        return
    if isinstance(value, dict):
        for key, inner in schema.get("properties", {}).items():
            yield from _mirrored(inner, value.get(key))
    elif isinstance(name := schema.get("x-mcp-header"), str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        yield f"Mcp-Param-{name}", header_value(value if isinstance(value, str) else jsonio.dumps(value))


def _not_mcp() -> Fault:
    return Fault("The server does not answer in MCP. Give the URL of its Streamable HTTP endpoint.", "upstream_error")
