"""Runs `llama-server` on loopback, so that the same request always gets the same reply."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from llm.llama import files
from support.driver import eventually

_OPTIONS = [
    *("--host", "127.0.0.1", "--offline", "--no-ui"),
    *("--jinja", "--chat-template-file", Path(__file__).with_name("chat.jinja")),
    *("--threads", "1", "--ctx-size", "2048", "--n-predict", "300"),
    # Sharing a batch or a cached prefix with another request changes the rounding, and so at times the reply.
    *("--temp", "0", "--seed", "1", "--parallel", "1", "--no-cache-prompt", "--cache-ram", "0"),
]


@contextmanager
def serving(log: Path) -> Iterator[str]:
    """Yields the server's URL once it has loaded the model."""
    command = [files.program(), "--model", files.weights(), *_OPTIONS]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        assert server.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with (
        log.open("w") as output,
        subprocess.Popen([*command, "--port", str(port)], stdout=output, stderr=output, env={}) as server,
    ):
        try:
            eventually(is_ready, "llama-server to load the model", seconds=120)
            yield url
        finally:
            server.kill()
