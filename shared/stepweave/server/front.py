"""Stands before the API: answers health and metrics, refuses what cannot be served, and counts and logs requests."""

import asyncio
import logging
import re
import secrets
import time
from contextlib import nullcontext
from dataclasses import dataclass
from http import HTTPMethod

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepweave.api.door import failure_response, json_response
from stepweave.db.database import hurried
from stepweave.errors import Unavailable
from stepweave.ids import is_id
from stepweave.runner.scheduler import Scheduler
from stepweave.server.connections import Connections
from stepweave.server.metrics import Metrics
from stepweave.server.monitor import Monitor
from stepweave.server.options import Options

log = logging.getLogger(__name__)

_HEALTH, _METRICS = "/api/health", "/metrics"
_INBOUND = re.compile(r"/api/(channels/[^/]+/(messages|events|webhook)|chat/[^/]+/messages)")


@dataclass(frozen=True)
class Front:
    api: ASGIApp
    key: str
    options: Options
    connections: Connections
    monitor: Monitor
    metrics: Metrics
    scheduler: Scheduler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.monotonic(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        token = hurried.set(True)
        try:
            answer = await self._own_answer(Request(scope))
            inbound = not answer and scope["method"] == "POST" and _INBOUND.fullmatch(scope["path"])
            with self.scheduler.urgent() if inbound else nullcontext():
                await (answer or self.api)(scope, receive, noting)
        finally:
            hurried.reset(token)
            self._note(scope, status, time.monotonic() - began)

    async def _own_answer(self, request: Request) -> Response | None:
        """Needs no request thread and no pooled connection for health."""
        path = request.scope["path"] if request.method in ("GET", "HEAD") else None
        if path == _HEALTH:
            if problem := self.monitor.problem():
                return await failure_response(request, Unavailable(problem))
            return json_response('{"status":"ok"}')
        if path == _METRICS:
            if not self._may_scrape(request):
                problem = "Send STEPWEAVE_METRICS_KEY or the admin key as `Authorization: Bearer KEY`."
                return await failure_response(request, HTTPException(401, problem, {"WWW-Authenticate": "Bearer"}))
            return Response(await asyncio.to_thread(self.metrics.render), media_type=CONTENT_TYPE_PLAIN_0_0_4)
        if self.connections.full:
            refusal = await failure_response(request, Unavailable("The server has too many requests under way."))
            refusal.headers.update({"Retry-After": "1", "Connection": "close"})
            return refusal
        return None

    def _may_scrape(self, request: Request) -> bool:
        """Takes only keys that can be checked while Postgres is down."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        sent, keys = given.strip().encode("latin-1"), filter(None, (self.key, self.options.metrics_key))
        return scheme.lower() == "bearer" and any(secrets.compare_digest(sent, key.encode()) for key in keys)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        """Names the route's pattern and never the URL, which may hold a ticket, an address or a secret."""
        own = scope["path"] in (_HEALTH, _METRICS)
        route = scope["path"] if own else getattr(scope.get("route"), "path_format", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self.metrics.count_request(method, route, status, seconds)
        failed = status >= 500 and status != 503  # The monitor logs an outage once.
        if failed or (self.options.access_log and not own):
            id = scope.get("path_params", {}).get("id", "") if route.startswith("/api/runs/") else ""
            client = scope.get("client") or [None]
            fields = {"status": status, "ms": round(seconds * 1000), "client": client[0]}
            extra = {"run": id if is_id(id) else None, "fields": fields}
            log.log(logging.ERROR if failed else logging.INFO, "%s %s %d", method, route, status, extra=extra)
