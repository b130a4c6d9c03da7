"""Believes `X-Forwarded-For`, `-Proto` and `-Host` from the proxies that the operator names, and from nobody else."""

import re
from ipaddress import ip_address
from typing import Any, cast

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from stepweave.api.door import FORWARDED_URL
from stepweave.server.options import Options

_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII | re.IGNORECASE)


class Proxies:
    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app, self._options = app, options
        trusted = list(map(str, options.proxies))
        self._forwarded = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, self._with_host), trusted))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        peer = scope.get("client")
        trusted = peer and any(ip_address(peer[0]) in network for network in self._options.proxies)
        await (self._forwarded if trusted else self._app)(scope, receive, send)

    async def _with_host(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Takes the last of several hosts, which is the one that the trusted proxy wrote."""
        headers = MutableHeaders(scope=scope)
        host = ",".join(headers.getlist("x-forwarded-host") or headers.getlist("host")).rpartition(",")[2].strip()
        if _HOST.fullmatch(host):
            headers["host"] = host
            if self._options.forwarded_url and ("x-forwarded-proto" in headers or "x-forwarded-host" in headers):
                scope[FORWARDED_URL] = f"{scope['scheme']}://{host}"
        await self._app(scope, receive, send)
