"""The MCP endpoint, and routes for the MCP servers that flows call."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import fastapi
from fastapi import Request, Response

from stepweave import jsonio
from stepweave.api.door import KeyedRoute, Use, Who, json_response, keyed_router
from stepweave.errors import Forbidden
from stepweave.flow.model import Object
from stepweave.mcp import endpoint, origins, protocol, servers
from stepweave.mcp.actions import Caller
from stepweave.mcp.servers import McpChange, McpConnection, McpServer
from stepweave.runs.waiting import Later, then

router = keyed_router("mcp")


@dataclass(frozen=True)
class McpServers:
    items: list[McpServer]


class _OwnOriginRoute(KeyedRoute):
    """Refuses another site's page before the key or the body is read, as MCP requires."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        serve = super().get_route_handler()

        async def check_origin(request: Request) -> Response:
            public_url = request.app.state.services.settings.public_url
            for origin in request.headers.getlist("origin"):
                if not origins.is_own(origin, str(request.url), public_url):
                    raise Forbidden(
                        f"A page at {jsonio.dumps(origin[:80])} cannot use the MCP endpoint. "
                        "If that is this server's own address, set STEPWEAVE_PUBLIC_URL to it."
                    )
            return await serve(request)

        return check_origin


def serve_mcp(
    request: Request, services: Use, who: Who, message: Annotated[Any, fastapi.Body()]
) -> Response | Later[Response]:
    """MCP over Streamable HTTP, without sessions. Answers one JSON-RPC request in JSON, and a notification with 202."""
    status, body = endpoint.answer(Caller(services, who), message, request.headers)
    return Response(status_code=status) if body is None else then(body, partial(_encoded, status))


def _encoded(status: int, body: Object) -> Response:
    return json_response(protocol.encode(body), status)


router.add_api_route(
    "/mcp", serve_mcp, methods=["POST"], response_model=dict[str, Any], route_class_override=_OwnOriginRoute
)


@router.get("/mcp/servers")
def list_mcp_servers(services: Use) -> McpServers:
    """By name. Their tools' schemas are in `/api/tools`."""
    return McpServers(servers.every(services))


@router.put("/mcp/servers/{name}")
def save_mcp_server(services: Use, name: str, body: McpConnection) -> McpChange:
    """Adds or changes a server, and stores its tools. 422 if they cannot be listed."""
    return servers.save(services, name, body)


@router.post("/mcp/servers/{name}/refresh")
def refresh_mcp_server(services: Use, name: str) -> McpChange:
    """Lists its tools again. If that fails, the stored ones stay."""
    return servers.refresh(services, name)


@router.delete("/mcp/servers/{name}")
def remove_mcp_server(services: Use, name: str) -> McpChange:
    """Runs under way keep calling it."""
    return servers.remove(services, name)
