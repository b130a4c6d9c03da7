"""Saves, refreshes and removes the servers whose tools flows may call."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from stepweave import jsonio, limits
from stepweave.documents import Document
from stepweave.errors import Conflict, Fault, Invalid, NotFound, TooLarge
from stepweave.flow.model import NAME, Object
from stepweave.ids import derived_id
from stepweave.mcp.catalog import JOINT, SERVER_NAME
from stepweave.mcp.schemas import usable
from stepweave.runs.services import Services
from stepweave.tools.http.request import Request, SecretUse

_LISTING_SECONDS = 20
"""API Gateway gives up on a request after 30 seconds."""
_SET_BY_US = re.compile(r"accept|content-type|idempotency-key|mcp-.*", re.IGNORECASE)
_CREDENTIAL = re.compile(r".*(authorization|cookie|api-?key|token|secret|password)", re.IGNORECASE)


class McpConnection(Document):
    url: Annotated[str, Field(max_length=2000)]
    """The server's Streamable HTTP endpoint."""
    headers: dict[str, SecretUse | str] = Field(default_factory=dict)
    """Sent with every request."""

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        for name in self.headers:
            if _SET_BY_US.fullmatch(name) or not Request.may_set(name):
                raise ValueError(f"{name[:80]!a} is not a header that can be set here")
        return self


@dataclass(frozen=True)
class McpServer:
    name: str
    url: str
    headers: Object
    protocol: str
    """The revision of MCP that is spoken with it."""
    tools: list[str]
    """By the names that flows call them."""
    refreshed_at: datetime


@dataclass(frozen=True)
class McpChange(McpServer):
    broken: list[str]
    """The flows that call a tool which is now gone. Their new runs fail there as `not_found`."""


def every(services: Services) -> list[McpServer]:
    return [_view(row.name, jsonio.loads(row.document)) for row in services.db.all("mcp.every")]


def save(services: Services, name: str, connection: McpConnection) -> McpChange:
    """Stores nothing unless the server lists its tools."""
    if not SERVER_NAME.fullmatch(name):
        raise Invalid(
            f"{jsonio.dumps(name[:80])} cannot name an MCP server. Use up to 24 letters, digits, `-` and `_`. "
            "Start with a letter, and put `_` neither twice in a row nor last."
        )
    for header, value in connection.headers.items():
        if _holds_credential(header, value):
            raise Invalid(
                f"The header {jsonio.dumps(header[:80])} holds a credential, which would be stored and backed up as "
                'text. Keep it in a secret, and give {"secret": NAME, "prefix": TEXT}.'
            )
    others = {row.name: jsonio.loads(row.document) for row in services.db.all("mcp.every")}
    before = others.pop(name, {"tools": []})
    if len(others) >= limits.MCP_SERVERS:
        raise Conflict(f"The limit of {limits.MCP_SERVERS} MCP servers is reached. Remove one first.")
    document = _listed(services, name, connection.url.strip(), connection.written().get("headers", {}))
    services.db.all("mcp.save", name=name, document=jsonio.dumps(document))
    return _change(services, name, before, document)


def refresh(services: Services, name: str) -> McpChange:
    before = jsonio.loads(text := _stored(services, name))
    document = _listed(services, name, before["url"], before["headers"])
    if not services.db.all("mcp.refresh", name=name, before=text, document=jsonio.dumps(document)):
        raise Conflict(f'The MCP server "{name}" was changed or removed meanwhile. Try again.')
    return _change(services, name, before, document)


def remove(services: Services, name: str) -> McpChange:
    """Runs under way keep what they pinned."""
    before = jsonio.loads(_stored(services, name))
    services.db.all("mcp.delete", name=name)
    return _change(services, name, before, before | {"tools": []})


def _stored(services: Services, name: str) -> str:
    if not (SERVER_NAME.fullmatch(name) and (row := services.db.one("mcp.named", names=[name]))):
        raise NotFound(f"There is no MCP server {jsonio.dumps(name[:80])}.")
    return str(row.document)


def _listed(services: Services, name: str, url: str, headers: Object) -> Object:
    from stepweave.loops import Overran, awaited
    from stepweave.mcp.client import list_tools

    try:
        protocol, listed = awaited(list_tools(url, headers, services.secrets, _LISTING_SECONDS), _LISTING_SECONDS)
    except (Fault, Overran) as error:
        late = isinstance(error, Overran) or error.kind == "timed_out"
        cause = f"It did not answer in {_LISTING_SECONDS} seconds." if late else str(error)
        raise Invalid(f'The tools of "{name}" cannot be listed, so nothing was saved. {cause}') from None
    if len(jsonio.dumps_within_limits(listed, f'The list of the tools of "{name}"')) > limits.INLINE_BYTES:
        raise TooLarge(f'The tools of "{name}" take more than the limit of {limits.INLINE_BYTES // 1_000_000} MB.')
    tools = {one["name"]: one for one in listed}
    names = _own_names(name, list(tools))
    stored = [
        {
            "name": names[remote],
            "remote_name": remote,
            "description": one["description"] if isinstance(one["description"], str) else None,
            "input_schema": usable(one["inputSchema"]),
            "output_schema": usable(one["outputSchema"]),
        }
        for remote, one in tools.items()
    ]
    return {"url": url, "headers": headers, "protocol": protocol, "refreshed_at": services.clock(), "tools": stored}


def _own_names(server: str, remotes: list[str]) -> dict[str, str]:
    """Names that flows and models both accept. One that would be too long, or another's, ends in a hash."""
    plain = {remote: f"{server}{JOINT}{re.sub(r'[^A-Za-z0-9_-]', '_', remote)}" for remote in remotes}
    taken = list(plain.values())
    return {
        remote: name
        if NAME.fullmatch(name) and (name == f"{server}{JOINT}{remote}" or taken.count(name) == 1)
        else f"{name[:55]}_{derived_id(ascii(remote))[:8]}"
        for remote, name in plain.items()
    }


def _view(name: str, document: Object) -> McpServer:
    tools, at = [tool["name"] for tool in document["tools"]], datetime.fromtimestamp(document["refreshed_at"], UTC)
    headers = {
        key: "[secret]" if _holds_credential(key, value) else value for key, value in document["headers"].items()
    }
    return McpServer(name, document["url"], headers, document["protocol"], tools, at)


def _holds_credential(header: str, value: object) -> bool:
    return isinstance(value, str) and bool(_CREDENTIAL.fullmatch(header))


def _change(services: Services, name: str, before: Object, now: Object) -> McpChange:
    view = _view(name, now)
    gone = {tool["name"] for tool in before["tools"]} - {*view.tools}
    return McpChange(**vars(view), broken=[row.name for row in services.db.all("mcp.callers", tools=list(gone))])
