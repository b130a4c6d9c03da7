"""A loopback server that plays OpenAI, Anthropic and Bedrock, with a script for each model."""

import importlib
import json
import random
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from stepweave.llm.clients import LOADING
from support.model_apis.common import Call, Rejected, Status, Turn, new_id

__all__ = ["PAGE", "Call", "Models", "Status", "Turn"]

PAGE = 2
"""Batches on a page of a list."""


def _api(provider):
    """Imports a provider's SDK on first use, because each takes seconds."""
    with LOADING:
        return importlib.import_module(f"support.model_apis.{provider}_api")


@dataclass
class Batch:
    id: str
    model: str
    requests: dict
    api: object
    endpoint: str | None = None
    metadata: dict | None = None
    file: str | None = None
    created: int = field(default_factory=lambda: int(time.time()))
    cancelled: bool = False
    outruns_cancel: bool = False
    """Set it on a held batch to have its requests run although it is cancelled."""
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

        A reply is text, a dict (as the request's schema or last tool asks), a `Call` or a list of them, a `Turn`, a
        `Status`, or a function from the request's body to one of these. Bytes are sent as the whole body of a live
        reply. A request that the provider's SDK does not describe gets a 400 instead.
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

    def reply(self, api, model, body):
        """Gives a `Turn`, a `Status` or bytes."""
        try:
            api.check(body)
        except Rejected as problem:
            return Status(400, message=str(problem))
        with self._lock:
            script = self._scripts.get(model, [Status(404)])
            reply = script.pop(0) if len(script) > 1 else script[0]
        match reply := reply(body) if callable(reply) else reply:
            case dict():
                tools = body.get("tools") or body.get("toolConfig", {}).get("tools")
                if not tools or api.takes_schema(body):
                    return Turn(json.dumps(reply))
                last = tools[-1].get("function") or tools[-1].get("toolSpec") or tools[-1]
                return Turn(calls=[Call(last["name"], reply)])
            case str():
                return Turn(reply)
            case Call():
                return Turn(calls=[reply])
            case list():
                return Turn(calls=reply)
        return reply

    def submit(self, model, requests, api, **fields):
        batch = Batch(new_id("batch"), model, requests, api, **fields)
        for body in requests.values():
            self.note(model, body)
        self.submitted[batch.id] = batch
        return batch

    def settle(self, batch, line):
        """Runs a batch when it is first looked at while not held. `line` gets None for a request that did not run."""
        with batch.lock:
            stopped = batch.cancelled or batch.expired or batch.failure
            if batch.results is None and (stopped or batch.model not in self._held):
                results = [
                    line(
                        batch,
                        id,
                        None if stopped and not batch.outruns_cancel else self.reply(batch.api, batch.model, body),
                    )
                    for id, body in batch.requests.items()
                ]
                batch.results = random.sample(results, len(results))

    def handle_error(self, request, client_address):
        """Clients hang up when they time out."""


def _jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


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

    def live(self, api, model, body, streamed=False):
        self.server.note(model, body)
        self.server.keys[model] = self.headers["X-Api-Key"] or self.headers["Authorization"]
        reply, id = self.server.reply(api, model, body), model.partition(":")[2]
        if isinstance(reply, bytes):
            self.send(reply)
        elif isinstance(reply, Status):
            error = api.error_type(reply) if model.startswith("bedrock:") else None
            self.send(api.error(reply), reply.code, {"Retry-After": reply.retry_after, "x-amzn-ErrorType": error})
        elif streamed:
            self.send(api.stream(id, reply), type=api.STREAM_TYPE)
        else:
            self.send(api.answer(id, reply))

    def openai(self, endpoint):
        body = json.loads(self.data)
        self.live(_api("openai").ENDPOINTS[endpoint], f"openai:{body['model']}", body)

    def messages(self):
        body = json.loads(self.data)
        self.live(_api("anthropic"), f"anthropic:{body['model']}", body, body.get("stream"))

    def converse(self, id, streamed):
        self.live(_api("bedrock"), f"bedrock:{id}", json.loads(self.data), streamed)

    def upload(self):
        form = BytesParser().parsebytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + self.data)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        id, data = new_id("file"), parts["file"].get_payload(decode=True)
        self.server.files[id] = data
        about = {"filename": parts["file"].get_filename(), "purpose": parts["purpose"].get_payload()}
        self.send(_api("openai").file(id=id, bytes=len(data), **about))

    def download(self, id):
        self.send(self.server.files[id], type="application/octet-stream")

    def openai_create(self):
        body = json.loads(self.data)
        lines = [json.loads(line) for line in self.server.files[body["input_file_id"]].split(b"\n") if line]
        requests = {line["custom_id"]: line["body"] for line in lines}
        models = {request["model"] for request in requests.values()}
        urls = {body["endpoint"], *(line["url"] for line in lines)}
        api = _api("openai")
        if len(models) != 1 or len(requests) != len(lines) or len(urls) != 1:
            return self.send(api.error(Status(400, message="Needs one model, one endpoint and unique ids.")), 400)
        about = {"endpoint": body["endpoint"], "metadata": body.get("metadata"), "file": body["input_file_id"]}
        batch = self.server.submit(f"openai:{models.pop()}", requests, api.ENDPOINTS[urls.pop()], **about)
        self.send(self.openai_batch(batch))

    def openai_batch(self, batch):
        return _api("openai").batch(batch, **self.openai_progress(batch))

    def openai_progress(self, batch):
        if batch.results is None:
            return {"status": "cancelling" if batch.cancelled else "in_progress"}
        if batch.failure:
            errors = {"object": "list", "data": [{"code": batch.failure, "message": "scripted"}]}
            return {"status": "failed", "errors": errors}
        shown = {}
        for name, good in (("output", True), ("error", False)):
            if lines := [one for one in batch.results if ((one["response"] or {}).get("status_code") == 200) == good]:
                shown[f"{name}_file_id"] = id = f"file_{name}_{batch.id}"
                self.server.files[id] = _jsonl(lines)
        return shown | {"status": "cancelled" if batch.cancelled else "expired" if batch.expired else "completed"}

    def openai_get(self, id):
        self.server.settle(self.server.submitted[id], _api("openai").result)
        self.send(self.openai_batch(self.server.submitted[id]))

    def show(self, provider, batch):
        return self.openai_batch(batch) if provider == "openai" else self.anthropic_batch(batch)

    def list_batches(self, provider):
        batches = [one for one in list(self.server.submitted.values())[::-1] if one.model.startswith(provider)]
        after = self.query.get("after") or self.query.get("after_id")
        start = [one.id for one in batches].index(after) + 1 if after else 0
        page = batches[start : start + PAGE]
        for batch in page if provider == "anthropic" else ():  # A lost one is looked at only here.
            self.server.settle(batch, _api(provider).result)
        ends = {"first_id": page[0].id, "last_id": page[-1].id} if page else {}
        data = [self.show(provider, batch) for batch in page]
        self.send({"object": "list", "data": data, "has_more": start + PAGE < len(batches), **ends})

    def cancel(self, provider, id):
        batch = self.server.submitted[id]
        if batch.results is not None:
            return self.send(_api(provider).error(Status(400, message="The batch has ended.")), 400)
        batch.cancelled = True
        self.send(self.show(provider, batch))

    def anthropic_create(self):
        requests = {one["custom_id"]: one["params"] for one in json.loads(self.data)["requests"]}
        model = next(iter(requests.values()))["model"]
        self.send(self.anthropic_batch(self.server.submit(f"anthropic:{model}", requests, _api("anthropic"))))

    def anthropic_batch(self, batch):
        return _api("anthropic").batch(batch, f"{self.server.url}/anthropic/v1/messages/batches/{batch.id}/results")

    def anthropic_get(self, id):
        self.server.settle(self.server.submitted[id], _api("anthropic").result)
        self.send(self.anthropic_batch(self.server.submitted[id]))

    def anthropic_results(self, id):
        self.send(_jsonl(self.server.submitted[id].results), type="application/binary")


_ROUTES = {
    "POST /openai(/v1/chat/completions|/v1/responses)": _Handler.openai,
    "POST /openai/v1/files": _Handler.upload,
    r"GET /openai/v1/files/(\w+)/content": _Handler.download,
    "POST /openai/v1/batches": _Handler.openai_create,
    "GET /(openai|anthropic)/v1(?:/messages)?/batches": _Handler.list_batches,
    r"GET /openai/v1/batches/(\w+)": _Handler.openai_get,
    r"POST /(openai|anthropic)/v1(?:/messages)?/batches/(\w+)/cancel": _Handler.cancel,
    "POST /anthropic/v1/messages": _Handler.messages,
    "POST /anthropic/v1/messages/batches": _Handler.anthropic_create,
    r"GET /anthropic/v1/messages/batches/(\w+)": _Handler.anthropic_get,
    r"GET /anthropic/v1/messages/batches/(\w+)/results": _Handler.anthropic_results,
    "POST /bedrock/model/(.+)/converse(-stream|)": _Handler.converse,
}
