"""Listens, serves until a signal, and stops in order."""

import asyncio
import logging
import os
import socket
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any, cast

import uvicorn
from anyio import to_thread

from stepweave.api.app import create_app
from stepweave.db.database import hurried
from stepweave.engine import LocalEngine
from stepweave.errors import Unavailable
from stepweave.server import logs
from stepweave.server.connections import Connection, Connections, allowed_connections
from stepweave.server.front import Front
from stepweave.server.metrics import Metrics
from stepweave.server.monitor import Monitor
from stepweave.server.options import Options
from stepweave.server.proxies import Proxies
from stepweave.server.pruning import Pruner

log = logging.getLogger(__name__)

_REQUEST_THREADS = 200
_REQUEST_GRACE_SECONDS = 5
_BACKLOG = 2048
_ACCEPTED_AT_ONCE = 16
"""asyncio accepts this many before the cap can count any of them."""
_SWITCH_SECONDS = 0.001
"""How long a busy thread keeps the interpreter from a request. Python's own 5 ms add up over a request's many turns."""


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        raise Unavailable(f'"{host}" is no address of this machine. Pass another `--host`.') from None
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        place, options = ("", "`--port`") if host == "127.0.0.1" else (f" of {host}", "`--port` or `--host`")
        raise Unavailable(
            f"Port {port}{place} cannot be used: {os.strerror(error.errno or 0)}. Pass another {options}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run_server(listener: socket.socket, engine: LocalEngine, key: str, options: Options) -> None:
    """Serves until SIGINT or SIGTERM, whose own handler runs once requests have ended. Then it stops the runner."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    logs.throttle()
    if (allowed := allowed_connections(options.connections)) < options.connections:
        log.info("The limit on open files leaves room for %d connections.", allowed)
    options = replace(options, connections=allowed)
    with ExitStack() as stack:
        monitor = stack.enter_context(closing(Monitor(engine)))  # It outlasts the grace, in which Postgres is needed.
        stack.callback(_finish_calls, engine, options.grace_seconds)
        if options.prune_seconds:
            stack.enter_context(closing(Pruner(engine.services, options.prune_seconds)))
        asyncio.run(_Server(engine, monitor, key, options).serve([listener]))


def _finish_calls(engine: LocalEngine, grace_seconds: float) -> None:
    calls = engine.backend.interpreter.calls_under_way
    log.info("Stopping.", extra={"fields": {"calls": calls, "grace_seconds": grace_seconds}})
    hurried.set(True)
    engine.keeper.close(grace_seconds)


class _Server(uvicorn.Server):
    def __init__(self, engine: LocalEngine, monitor: Monitor, key: str, options: Options) -> None:
        self._connections = connections = Connections(options)
        api = create_app(engine.services, lambda: key, lambda: self.should_exit)
        metrics = Metrics(engine, monitor, connections)
        front = Front(api, key, options, connections, monitor, metrics, engine.backend.interpreter.scheduler)
        config = uvicorn.Config(
            Proxies(front, options),
            http=cast(Any, partial(Connection, connections)),
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            log_level="error",  # Its warnings are about clients' mistakes.
            access_log=False,
            backlog=_ACCEPTED_AT_ONCE,
            timeout_graceful_shutdown=_REQUEST_GRACE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        to_thread.current_default_thread_limiter().total_tokens = _REQUEST_THREADS
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(_BACKLOG)  # asyncio has cut the kernel's queue to what it accepts at once.

    async def on_tick(self, counter: int) -> bool:
        self._connections.sweep()
        return await super().on_tick(counter)
