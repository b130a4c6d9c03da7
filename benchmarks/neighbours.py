"""How long a chat reply takes beside a map of slow model calls: `uv run -m benchmarks.neighbours`."""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx

from benchmarks import workloads

MOST = 5
"""The ratio that the median must stay within."""
_KEY = "benchmark-key-0123456789abcdef0123456789"
_SECONDS = {"slow": 2, "quick": 0}
_IDLE_REPLIES = 40
_PAUSE_SECONDS = 0.2
_POLL_SECONDS = 0.005
_senders = count()


def _serve_models(listener: socket.socket) -> None:
    """Plays Chat Completions with as little work as it can, since it shares the machine with what is measured."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                length = int(head.partition(b"content-length:")[2].split()[0])
                model = json.loads(await reader.readexactly(length))["model"]
                await asyncio.sleep(_SECONDS[model])
                choice = {"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
                usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
                reply = {"id": "1", "object": "chat.completion", "created": 1, "model": model}
                body = json.dumps(reply | {"choices": [choice], "usage": usage}).encode()
                lines = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                writer.write(lines % len(body) + body)
        writer.close()

    async def main() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(main())


@contextmanager
def _server() -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        Path(folder).chmod(0o755)
        models = get_context("spawn").Process(target=_serve_models, args=(listener,), daemon=True)
        models.start()
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        settings = {"STEPWEAVE_API_KEY": _KEY, "OPENAI_BASE_URL": f"http://127.0.0.1:{listener.getsockname()[1]}/v1"}
        words = ["dev", "--port", str(port), "--data", f"{folder}/data", "--tools", workloads.__file__]
        server = subprocess.Popen(
            [Path(sys.executable).with_name("stepweave"), *words], env=os.environ | settings, stdout=subprocess.DEVNULL
        )
        headers = {"Authorization": f"Bearer {_KEY}"}
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}/api", headers=headers, timeout=120, trust_env=False
            ) as api:
                while server.poll() is None and not _is_up(api):
                    time.sleep(0.1)
                yield api
        finally:
            server.terminate()
            server.wait()
            models.terminate()


def _is_up(api: httpx.Client) -> bool:
    try:
        return api.get("health").is_success
    except httpx.TransportError:
        return False


def _call(api: httpx.Client, method: str, path: str, body: Any = None) -> Any:
    return api.request(method, path, json=body).raise_for_status().json()


def _reply_seconds(api: httpx.Client) -> float:
    """From posting a message until the transcript has its reply."""
    sender, start = f"person{next(_senders)}", time.perf_counter()
    _call(api, "POST", "channels/help/messages", {"sender": sender, "text": "hello"})
    while len(said := _call(api, "GET", f"channels/help/conversations/{sender}")["items"]) < 2:
        time.sleep(_POLL_SECONDS)
    assert said[1]["text"] == "ok", said
    seconds = time.perf_counter() - start
    time.sleep(_PAUSE_SECONDS)
    return seconds


def _prepare(api: httpx.Client, items: int, width: int) -> None:
    asking = {"type": "agent", "kwargs": {"model": "openai:quick"}, "expr": "{prompt: .flow_graph_kwargs.message}"}
    calls = {"tool": "agent", "kwargs": {"model": "openai:slow"}, "expr": '{prompt: "item \\(.iterate.item)"}'}
    mapped = {"type": "map", "input": f"[range({items})]", "parallel": True, "max_concurrency": width, **calls}
    _call(
        api, "POST", "babelfish/upload", workloads.line("chat", [workloads.step_on("n") | {"expr": "{n: 1}"}, asking])
    )
    _call(api, "POST", "babelfish/upload", workloads.line("bulk", [mapped | {"collect": "length"}]))
    _call(api, "PUT", "channels/help", {"provider": "api", "route": {"flow": "chat"}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--width", type=int, default=500)
    options = parser.parse_args()
    with _server() as api:
        _prepare(api, options.items, options.width)
        idle = [_reply_seconds(api) for _ in range(5 + _IDLE_REPLIES)][5:]
        start, busy = time.perf_counter(), []
        run = _call(api, "POST", "flows/bulk/runs", {})["id"]
        while not _call(api, "GET", "runs?flow=bulk")["items"][0]["ended_at"]:
            busy.append(_reply_seconds(api))
        took = time.perf_counter() - start
        assert _call(api, "GET", f"runs/{run}")["result"] == options.items
    for name, times in (("idle", idle), ("beside the map", busy)):
        tail = quantiles(times, n=20)[-1]
        print(
            f"{name:16}{len(times):4} replies, median {1000 * median(times):5.0f} ms, 95% within {1000 * tail:5.0f} ms"
        )
    print(f"ratio {(ratio := median(busy) / median(idle)):.2f}; the map took {took:.0f} s")
    sys.exit(ratio > MOST)


if __name__ == "__main__":
    main()
