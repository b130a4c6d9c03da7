"""OpenAI's batches, of Responses or of Chat Completions.

pydantic-ai batches only the Responses API, which compatible servers lack. So a request of either API is encoded, and
its result decoded, by a live call on a transport that goes nowhere.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

import httpx2
from openai import NotFoundError
from openai.types import Batch
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel

from stepweave.errors import Kind
from stepweave.jsonio import Json
from stepweave.llm import clients, live
from stepweave.llm.faults import Failure, unrun
from stepweave.llm.messages import Encoded, Request, Submission

_LABEL = "stepweave_batch"
_CODES: dict[str | None, Kind] = {
    "token_limit_exceeded": "unavailable",  # Too many tokens are queued, until other batches end.
    "rate_limit_exceeded": "unavailable",
    "request_timeout": "unavailable",
    "server_error": "unavailable",
    "model_not_found": "not_found",
}
_BLANK_COMPLETION = {
    "id": "blank",
    "object": "chat.completion",
    "created": 1,
    "model": "blank",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ""}}],
}
_BLANK_RESPONSE = {
    "id": "blank",
    "object": "response",
    "created_at": 1,
    "model": "blank",
    "status": "completed",
    "output": [],
}


@dataclass(frozen=True)
class OpenAIBatches:
    model: OpenAIChatModel | OpenAIResponsesModel

    async def encode(self, request: Request, id: str) -> Encoded:
        chat = clients.uses_chat_completions(self.model)
        body, _ = await self._exchange(request, 200, _BLANK_COMPLETION if chat else _BLANK_RESPONSE)
        url = "/v1/chat/completions" if chat else "/v1/responses"
        line = {"custom_id": id, "method": "POST", "url": url, "body": body}
        return Encoded(id, f"{request.model} {url}", json.dumps(line, separators=(",", ":")))

    async def submit(self, batch_id: str, requests: list[Encoded]) -> str:
        lines = "".join(f"{request.body}\n" for request in requests).encode()
        file = await self.model.client.files.create(file=("requests.jsonl", lines), purpose="batch")
        batch = await self.model.client.batches.create(
            input_file_id=file.id,
            endpoint=json.loads(requests[0].body)["url"],
            completion_window="24h",
            metadata={_LABEL: batch_id},
        )
        return batch.id

    async def find(self, submission: Submission) -> str | None:
        async for batch in self.model.client.batches.list(limit=100):  # Newest first.
            if (batch.metadata or {}).get(_LABEL) == submission.batch_id:
                return batch.id
            if batch.created_at < submission.since:
                break
        return None

    async def results(self, id: str) -> dict[str, str] | None:
        batch = await self.model.client.batches.retrieve(id)
        if batch.status == "failed":
            raise _failure(batch)
        if batch.status not in ("completed", "expired", "cancelled"):
            return None
        found = {}
        if batch.status != "completed":  # The files may leave out what never ran.
            with suppress(NotFoundError):
                stopped = json.dumps({"error": {"code": f"batch_{batch.status}"}})
                found = dict.fromkeys(await self._lines(batch.input_file_id), stopped)
        return found | await self._lines(batch.error_file_id) | await self._lines(batch.output_file_id)

    async def decode(self, request: Request, result: str) -> ModelResponse:
        line = json.loads(result)
        response, error = line.get("response") or {}, line.get("error") or {}
        if (code := error.get("code")) in ("batch_expired", "batch_cancelled"):
            raise unrun(expired=code == "batch_expired")
        if not response.get("status_code"):
            raise Failure(error.get("message") or "Its batch gave no reply", _CODES.get(code, "upstream_error"))
        _, answer = await self._exchange(request, response["status_code"], response.get("body") or {"error": error})
        return answer

    async def cancel(self, id: str) -> None:
        await self.model.client.batches.cancel(id)

    async def _lines(self, file: str | None) -> dict[str, str]:
        data = (await self.model.client.files.content(file)).content.decode() if file else ""
        # JSON strings may hold other line breaks, such as U+2028, unescaped.
        return {json.loads(line)["custom_id"]: line for line in data.split("\n") if line.strip()}

    async def _exchange(self, request: Request, status: int, body: Json) -> tuple[Json, ModelResponse]:
        """What a live call would send, and what it would make of this reply, whose shape tells the API."""
        sent, responses = [], isinstance(body, dict) and body.get("object") == "response"

        def answer(outgoing: httpx2.Request) -> httpx2.Response:
            sent.append(json.loads(outgoing.content))
            return httpx2.Response(status, content=json.dumps(body), headers={"Content-Type": "application/json"})

        async with httpx2.AsyncClient(transport=httpx2.MockTransport(answer), trust_env=False) as http:
            client = self.model.client.with_options(http_client=http)
            model = clients.openai_model(self.model.model_name, client, responses)
            response = await live.call(model, request, batch=True)
        return sent[0], response


def _failure(batch: Batch) -> Failure:
    if not (batch.errors and batch.errors.data):
        return Failure("Its batch failed", "upstream_error")
    error = batch.errors.data[0]
    return Failure(f"Its batch was refused ({error.code}): {error.message}", _CODES.get(error.code, "bad_input"))
