"""A loopback server that plays OpenAI, Anthropic and Bedrock, with a script for each model."""

import json
import random
import re
import struct
import threading
import time
import uuid
import zlib
from dataclasses import dataclass, field
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

PAGE = 2
"""Batches on a page of OpenAI's list."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str
    """Text is sent as it is, so OpenAI's can be invalid JSON."""


@dataclass(frozen=True)
class Status:
    code: int
    retry_after: float | str | None = None
    message: str = "scripted"


@dataclass
class Batch:
    id: str
    model: str
    requests: dict
    metadata: dict | None = None
    file: str | None = None
    created: int = field(default_factory=lambda: int(time.time()))
    cancelled: bool = False
    expired: bool = False
    """Set it on a held batch to end it with nothing run."""
    failure: str | None = None
    """Set it on a held OpenAI batch to fail it whole with this code."""
    results: list | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def size(self):
        return len(self.requests)


class Models(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/openai/v1",
            "OPENAI_API_KEY": "dummy-openai-key",
            "ANTHROPIC_BASE_URL": f"{self.url}/anthropic",
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": f"{self.url}/bedrock",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self.keys = {}
        """The key that each model was last asked with."""
        self.files, self.submitted = {}, {}
        self._scripts, self._seen, self._held, self._lock = {}, {}, set(), threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def script(self, *replies, provider="openai", id=None):
        """Replies are used in order, and the last repeats.

        A reply is text, a dict (given through the last tool), a `Call` or a list of them, a `Status`, or a function
        from the request's body to one of these. Bytes are sent as the whole body of a live reply.
        """
        model = f"{provider}:{id or 'm' + uuid.uuid4().hex}"
        self._scripts[model], self._seen[model] = list(replies), []
        return model

    def seen(self, model):
        return list(self._seen[model])

    def batches(self, model):
        return [batch for batch in list(self.submitted.values()) if batch.model == model]

    def hold(self, model):
        self._held.add(model)

    def release(self, model):
        self._held.discard(model)

    def note(self, model, body):
        self._seen.setdefault(model, []).append(body)

    def reply(self, model, body):
        with self._lock:
            script = self._scripts.get(model, [Status(404)])
            reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, dict):
            tools = body.get("tools") or body.get("toolConfig", {}).get("tools")
            if (
                not tools
                or "response_format" in body
                or "outputConfig" in body
                or "format" in body.get("output_config", {})
            ):
                return json.dumps(reply)
            reply = Call((tools[-1].get("function") or tools[-1].get("toolSpec") or tools[-1])["name"], reply)
        return [reply] if isinstance(reply, Call) else reply

    def submit(self, model, requests, metadata=None, file=None):
        batch = Batch(_id("batch"), model, requests, metadata, file)
        for body in requests.values():
            self.note(model, body)
        self.submitted[batch.id] = batch
        return batch

    def settle(self, batch, line):
        """Runs a batch when it is first looked at while not held. `line` gets None for a request that did not run."""
        with batch.lock:
            stopped = batch.cancelled or batch.expired or batch.failure
            if batch.results is None and (stopped or batch.model not in self._held):
                items = batch.requests.items()
                results = [line(batch, id, None if stopped else self.reply(batch.model, body)) for id, body in items]
                batch.results = random.sample(results, len(results))

    def handle_error(self, request, client_address):
        """Clients hang up when they time out."""


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _openai(model, reply):
    if isinstance(reply, Status):
        return {"error": {"message": reply.message, "type": "scripted", "param": None, "code": None}}
    message, finish = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, list):
        functions = [{"name": call.name, "arguments": _text(call.arguments)} for call in reply]
        calls = [{"id": _id("call"), "type": "function", "function": function} for function in functions]
        message, finish = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    return {
        "id": _id("chatcmpl"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model.partition(":")[2],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13},
    }


def _openai_line(batch, id, reply):
    line = {"id": _id("batch_req"), "custom_id": id, "response": None, "error": None}
    if reply is None:
        code = "batch_expired" if batch.expired else "batch_cancelled"
        return line | {"error": {"code": code, "message": "This request could not be executed."}}
    status = reply.code if isinstance(reply, Status) else 200
    return line | {"response": {"status_code": status, "request_id": _id("req"), "body": _openai(batch.model, reply)}}


_ANTHROPIC_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _anthropic(model, reply):
    if isinstance(reply, Status):
        error = {"type": _ANTHROPIC_ERRORS.get(reply.code, "api_error"), "message": reply.message}
        return {"type": "error", "error": error, "request_id": _id("req")}
    if isinstance(reply, list):
        content = [{"type": "tool_use", "id": _id("toolu"), "name": one.name, "input": one.arguments} for one in reply]
    else:
        content = [{"type": "text", "text": reply}] if reply else []
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model.partition(":")[2],
        "content": content,
        "stop_reason": "tool_use" if isinstance(reply, list) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 10, "output_tokens": 3},
    }


def _anthropic_events(message):
    start = {"content": [], "stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}
    yield {"type": "message_start", "message": message | start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": _text(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 3}}
    yield {"type": "message_stop"}


def _anthropic_line(batch, id, reply):
    if reply is None:
        result = {"type": "expired" if batch.expired else "canceled"}
    elif isinstance(reply, Status):
        result = {"type": "errored", "error": _anthropic(batch.model, reply)}
    else:
        result = {"type": "succeeded", "message": _anthropic(batch.model, reply)}
    return {"custom_id": id, "result": result}


_BEDROCK_ERRORS = {
    400: "ValidationException",
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


def _bedrock(model, reply):
    if isinstance(reply, Status):
        return {"message": reply.message}
    if isinstance(reply, list):
        content = [{"toolUse": {"toolUseId": _id("use"), "name": one.name, "input": one.arguments}} for one in reply]
    else:
        content = [{"text": reply}] if reply else []
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use" if isinstance(reply, list) else "end_turn",
        "usage": {"inputTokens": 10, "outputTokens": 3, "totalTokens": 13},
        "metrics": {"latencyMs": 1},
    }


def _bedrock_events(answer):
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(answer["output"]["message"]["content"]):
        at = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            yield "contentBlockStart", at | {"start": {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}}
        yield "contentBlockDelta", at | {"delta": {"toolUse": {"input": _text(use["input"])}} if use else block}
        yield "contentBlockStop", at
    yield "messageStop", {"stopReason": answer["stopReason"]}
    yield "metadata", {"usage": answer["usage"], "metrics": answer["metrics"]}


def _frame(event, payload):
    """One message of `application/vnd.amazon.eventstream`."""
    named = {":event-type": event, ":content-type": "application/json", ":message-type": "event"}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        self.data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for pattern, serve in _ROUTES.items():
            if match := re.fullmatch(pattern, f"{self.command} {url.path}"):
                try:
                    return serve(self, *map(unquote, match.groups()))
                except KeyError as error:
                    return self.send({"error": {"type": "not_found_error", "message": f"No {error}"}}, 404)
        self.send({"error": {"type": "not_found_error", "message": "No such route"}}, 404)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def send(self, body, status=200, headers=None, type="application/json"):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": type, "Content-Length": len(data), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def live(self, model, body, shape, stream=None):
        self.server.note(model, body)
        self.server.keys[model] = self.headers["X-Api-Key"] or self.headers["Authorization"]
        reply = self.server.reply(model, body)
        if isinstance(reply, bytes):
            self.send(reply)
        elif isinstance(reply, Status):
            error = _BEDROCK_ERRORS.get(reply.code, "InternalServerException") if shape is _bedrock else None
            self.send(shape(model, reply), reply.code, {"Retry-After": reply.retry_after, "x-amzn-ErrorType": error})
        else:
            (stream or self.send)(shape(model, reply))

    def chat(self):
        body = json.loads(self.data)
        self.live(f"openai:{body['model']}", body, _openai)

    def messages(self):
        def stream(message):
            events = (f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in _anthropic_events(message))
            self.send("".join(events).encode(), type="text/event-stream")

        body = json.loads(self.data)
        self.live(f"anthropic:{body['model']}", body, _anthropic, stream if body.get("stream") else None)

    def converse(self, id, streamed):
        def stream(answer):
            frames = b"".join(_frame(*event) for event in _bedrock_events(answer))
            self.send(frames, type="application/vnd.amazon.eventstream")

        self.live(f"bedrock:{id}", json.loads(self.data), _bedrock, stream if streamed else None)

    def upload(self):
        form = BytesParser().parsebytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + self.data)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        id, data = _id("file"), parts["file"].get_payload(decode=True)
        self.server.files[id] = data
        about = {"filename": parts["file"].get_filename(), "purpose": parts["purpose"].get_payload()}
        self.send({"id": id, "object": "file", "bytes": len(data), "created_at": 1, "status": "processed", **about})

    def download(self, id):
        self.send(self.server.files[id], type="application/octet-stream")

    def openai_create(self):
        body = json.loads(self.data)
        lines = [json.loads(line) for line in self.server.files[body["input_file_id"]].split(b"\n") if line]
        requests = {line["custom_id"]: line["body"] for line in lines}
        models = {request["model"] for request in requests.values()}
        urls = {body["endpoint"], *(line["url"] for line in lines)}
        if len(models) != 1 or len(requests) != len(lines) or urls != {"/v1/chat/completions"}:
            return self.send(_openai("", Status(400, message="Needs one model, one endpoint and unique ids.")), 400)
        batch = self.server.submit(f"openai:{models.pop()}", requests, body.get("metadata"), body["input_file_id"])
        self.send(self.openai_batch(batch))

    def openai_batch(self, batch):
        shown = {"id": batch.id, "object": "batch", "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        shown |= {"input_file_id": batch.file, "created_at": batch.created, "metadata": batch.metadata}
        if batch.results is None:
            return shown | {"status": "cancelling" if batch.cancelled else "in_progress"}
        if batch.failure:
            errors = {"object": "list", "data": [{"code": batch.failure, "message": "scripted"}]}
            return shown | {"status": "failed", "errors": errors}
        for name, good in (("output", True), ("error", False)):
            if lines := [one for one in batch.results if ((one["response"] or {}).get("status_code") == 200) == good]:
                shown[f"{name}_file_id"] = id = f"file_{name}_{batch.id}"
                self.server.files[id] = _jsonl(lines)
        return shown | {"status": "cancelled" if batch.cancelled else "expired" if batch.expired else "completed"}

    def openai_get(self, id):
        self.server.settle(self.server.submitted[id], _openai_line)
        self.send(self.openai_batch(self.server.submitted[id]))

    def openai_list(self):
        batches = [one for one in list(self.server.submitted.values())[::-1] if one.model.startswith("openai:")]
        start = [one.id for one in batches].index(self.query["after"]) + 1 if "after" in self.query else 0
        page = [self.openai_batch(one) for one in batches[start : start + PAGE]]
        ends = {"first_id": page[0]["id"], "last_id": page[-1]["id"]} if page else {}
        self.send({"object": "list", "data": page, "has_more": start + PAGE < len(batches), **ends})

    def cancel(self, provider, id):
        batch = self.server.submitted[id]
        shape, show = (_openai, self.openai_batch) if provider == "openai" else (_anthropic, self.anthropic_batch)
        if batch.results is not None:
            return self.send(shape("", Status(400, message="The batch has ended.")), 400)
        batch.cancelled = True
        self.send(show(batch))

    def anthropic_create(self):
        requests = {one["custom_id"]: one["params"] for one in json.loads(self.data)["requests"]}
        model = next(iter(requests.values()))["model"]
        self.send(self.anthropic_batch(self.server.submit(f"anthropic:{model}", requests)))

    def anthropic_batch(self, batch):
        ended, kinds = batch.results is not None, [one["result"]["type"] for one in batch.results or []]
        counts = {kind: kinds.count(kind) for kind in ("succeeded", "errored", "canceled", "expired")}
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "canceling" if batch.cancelled else "in_progress",
            "request_counts": {"processing": batch.size - len(kinds), **counts},
            "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(batch.created)),
            "expires_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(batch.created + 86_400)),
            "results_url": f"{self.server.url}/anthropic/v1/messages/batches/{batch.id}/results" if ended else None,
        }

    def anthropic_get(self, id):
        self.server.settle(self.server.submitted[id], _anthropic_line)
        self.send(self.anthropic_batch(self.server.submitted[id]))

    def anthropic_results(self, id):
        self.send(_jsonl(self.server.submitted[id].results), type="application/binary")


_ROUTES = {
    "POST /openai/v1/chat/completions": _Handler.chat,
    "POST /openai/v1/files": _Handler.upload,
    r"GET /openai/v1/files/(\w+)/content": _Handler.download,
    "POST /openai/v1/batches": _Handler.openai_create,
    "GET /openai/v1/batches": _Handler.openai_list,
    r"GET /openai/v1/batches/(\w+)": _Handler.openai_get,
    r"POST /(openai|anthropic)/v1(?:/messages)?/batches/(\w+)/cancel": _Handler.cancel,
    "POST /anthropic/v1/messages": _Handler.messages,
    "POST /anthropic/v1/messages/batches": _Handler.anthropic_create,
    r"GET /anthropic/v1/messages/batches/(\w+)": _Handler.anthropic_get,
    r"GET /anthropic/v1/messages/batches/(\w+)/results": _Handler.anthropic_results,
    "POST /bedrock/model/(.+)/converse(-stream|)": _Handler.converse,
}
