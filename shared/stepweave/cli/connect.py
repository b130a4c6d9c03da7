"""Gives a command the HTTP API: a server's, or that of an engine which it starts for itself."""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from stepweave.cli.options import data_option, refuse_local_options, url_option

if TYPE_CHECKING:
    from stepweave.cli.remote import Remote
    from stepweave.engine import Engine


def with_api(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `--url` and `--data`, passes a client first, and prints as JSON what the command returns."""

    @url_option
    @data_option
    @wraps(command)
    def connected(url: str | None, data: Path, **given: Any) -> None:
        from stepweave.cli.output import print_json

        with api(url, data) as remote:
            if (answer := command(remote, **given)) is not None:
                print_json(answer)

    return connected


@contextmanager
def api(url: str | None, data: Path, tools: Path | None = None, *, resume: bool = False) -> Iterator["Remote"]:
    from stepweave.cli.remote import Remote

    if url is not None:
        refuse_local_options()
        with Remote(url) as remote:
            yield remote
        return
    from stepweave.engine import local
    from stepweave.workers.pool import in_workers

    with (
        in_workers(tools) if tools else nullcontext() as toolbox,
        local(tools=toolbox, data=data, resume=resume, workers=not tools) as engine,
        served(engine) as remote,
    ):
        yield remote


@contextmanager
def served(engine: "Engine") -> Iterator["Remote"]:
    """On a spare loopback port, under a key that only this process knows."""
    import uvicorn

    from stepweave.api.app import create_app
    from stepweave.cli.remote import Remote

    key = secrets.token_urlsafe(32)
    server = uvicorn.Server(uvicorn.Config(create_app(engine.services, lambda: key), log_level="error", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with Remote(f"http://127.0.0.1:{listener.getsockname()[1]}", key) as remote:
                yield remote
        finally:
            server.should_exit = True
            thread.join(3)


def route(*parts: str) -> str:
    """A path in which each part stays one segment, whatever it holds."""
    return "/".join(quote(part, safe="", errors="replace").replace(".", "%2E") for part in parts)


def read_document(file: Path) -> Any:
    from stepweave import jsonio
    from stepweave.flow.files import read_text

    return jsonio.parse(read_text(file), str(file))
