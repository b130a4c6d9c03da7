"""Anthropic's Message Batches.

pydantic-ai encodes and decodes. The SDK does the rest, because pydantic-ai will not submit what was encoded before a
key rotated.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

from anthropic import AsyncAnthropic, NotFoundError, omit
from anthropic.resources.beta.messages import AsyncBatches
from anthropic.types.beta.messages import BetaMessageBatch
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.batch import BatchRequest, BatchResult

from stepweave.llm import convert
from stepweave.llm.faults import unrun
from stepweave.llm.messages import Encoded, Request, Submission, Undecided


@dataclass(frozen=True)
class AnthropicBatches:
    model: AnthropicModel

    @property
    def _batches(self) -> AsyncBatches:
        assert isinstance(self.model.client, AsyncAnthropic)
        return self.model.client.beta.messages.batches

    async def encode(self, request: Request, id: str) -> Encoded:
        encoded = await self.model.batch_encode(self._native(request, id))
        return Encoded(id, json.dumps([request.model, *json.loads(encoded.group)["betas"]]), encoded.body)

    async def submit(self, batch_id: str, requests: list[Encoded]) -> str:
        _, *betas = json.loads(requests[0].group)
        batch = await self._batches.create(
            requests=[{"custom_id": one.id, "params": json.loads(one.body)} for one in requests], betas=betas or omit
        )
        return batch.id

    async def find(self, submission: Submission) -> str | None:
        """These batches carry no metadata, and show their requests' ids only once they have ended."""
        candidates = await self._candidates(submission)
        ended = [batch.id for batch in candidates if batch.processing_status == "ended"]
        for id in ended:
            if submission.requests & {one.custom_id async for one in await self._batches.results(id)}:
                return id
        if len(ended) < len(candidates):
            raise Undecided
        return None

    async def _candidates(self, submission: Submission) -> list[BetaMessageBatch]:
        """Gives the batches of the right time and size."""
        found = []
        with suppress(NotFoundError):  # A gateway need not list batches.
            async for batch in self._batches.list(limit=100):  # Newest first.
                if (made := batch.created_at.timestamp()) < submission.since:
                    break
                counts = batch.request_counts
                size = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
                fits = made <= submission.until and len(submission.requests) <= size <= submission.most_requests
                if fits and batch.id not in submission.others:
                    found.append(batch)
        return found

    async def results(self, id: str) -> dict[str, str] | None:
        if (await self._batches.retrieve(id)).processing_status != "ended":
            return None
        return {one.custom_id: one.result.to_json(indent=None) async for one in await self._batches.results(id)}

    async def decode(self, request: Request, result: str) -> ModelResponse:
        status = json.loads(result)["type"]
        if status in ("expired", "canceled"):
            raise unrun(expired=status == "expired")
        return self.model.batch_decode(
            BatchResult(custom_id="one", status=status, body=result), self._native(request, "one")
        )

    async def cancel(self, id: str) -> None:
        await self._batches.cancel(id)

    def _native(self, request: Request, id: str) -> BatchRequest:
        messages, settings, parameters = convert.prepared(self.model, request, batch=True)
        return BatchRequest(
            custom_id=id, messages=messages, model_settings=settings, model_request_parameters=parameters
        )
