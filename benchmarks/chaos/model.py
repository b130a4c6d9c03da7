"""Plays a model behind OpenAI's Chat Completions, in the harness's process, and writes every request to the ledger.

A prompt is JSON: the node, its token, and the tools to call in each turn. Each reply has a new nonce, so whoever sees
it can tell which request was recorded. All else in a reply follows from its request.
"""

import json
import secrets
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.chaos.documents import Object
from benchmarks.chaos.ledger import Ledger, ModelCall
from benchmarks.chaos.oracle import mixed
from benchmarks.chaos.shapes import TOOL

_LONGEST_MILLISECONDS = 20


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ledger, self.url = ledger, f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        with suppress(ConnectionError):  # The server was killed.
            size = int(self.headers.get("Content-Length", 0))
            if not size or len(body := self.rfile.read(size)) < size:
                return
            try:
                status, answer = 200, _completion(_reply(self.server.ledger, json.loads(body)["messages"]))
            except (ValueError, LookupError) as error:
                status, answer = 400, {"error": {"message": f"{error!r} in a request that ends {body[-600:]!r}"}}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The ledger is the log."""


def _reply(ledger: Ledger, messages: list[Object]) -> Object:
    """Gives the next turn's calls, or the answer. The system prompt names the delivery."""
    system, *said = messages
    starts = [index for index, message in enumerate(said) if message["role"] == "user"]
    *earlier, own = (said[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    prompt, replies = json.loads(own[0]["content"]), _nonces(own)
    turn, nonce = len(replies), secrets.token_hex(6)
    # The prompt's token and every result so far go into the number, so none can be lost or doubled unnoticed.
    tokens = [prompt["token"], *(json.loads(message["content"]) for message in own if message["role"] == "tool")]
    step, v = f"{_name(own)}/turn{turn}", sum(token["v"] for token in tokens)
    saw = [*replies, *(one for token in tokens for one in token["saw"])]
    history = [(_name(exchange), _nonces(exchange)) for exchange in earlier]
    ledger.add(ModelCall(system["content"], time.monotonic(), step, 1, v, saw, nonce, _name(own), history))
    v = mixed(step, v)
    time.sleep(v % _LONGEST_MILLISECONDS / 1000)
    if turn == len(prompt["turns"]):
        return {"content": json.dumps({"at": prompt["token"]["at"], "v": v, "saw": [nonce]})}
    calls = []
    for index, tool in enumerate(prompt["turns"][turn]):
        token = {"at": f"{step}:{index}", "v": v + index, "saw": [nonce]}
        given = {"node": TOOL, "kind": "call", "token": token} if tool == TOOL else token | {"group": prompt["group"]}
        function = {"name": tool, "arguments": json.dumps(given)}
        calls.append({"id": f"{nonce}_{index}", "type": "function", "function": function})
    return {"content": None, "tool_calls": calls}


def _name(exchange: list[Object]) -> str:
    prompt = json.loads(exchange[0]["content"])
    return f"{prompt['token']['at']}/{prompt['node']}"


def _nonces(exchange: list[Object]) -> list[str]:
    """Gives those of its replies. What the engine says in place of a pending answer has none."""
    found: list[str] = []
    for message in exchange:
        if calls := message.get("tool_calls"):
            found.append(calls[0]["id"].partition("_")[0])
        elif message["role"] == "assistant" and message["content"].startswith("{"):
            found += json.loads(message["content"])["saw"]
    return found


def _completion(message: Object) -> Object:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{secrets.token_hex(6)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": "chaos",
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13},
    }
