"""Anthropic's Messages and Message Batches."""

import json

from anthropic.types import BetaErrorResponse
from anthropic.types.beta import BetaMessage, BetaRawMessageStreamEvent
from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming
from anthropic.types.beta.messages import BetaMessageBatch, BetaMessageBatchIndividualResponse

from support.model_apis.common import Status, built, new_id, require_fit, require_paired, require_plain_object

STREAM_TYPE = "text/event-stream"
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_ENDINGS = {
    "length": "max_tokens",
    "context_window": "model_context_window_exceeded",
    "refusal": "refusal",
    "paused": "pause_turn",
    "interrupted": None,
}


def check(body):
    require_fit(MessageCreateParamsNonStreaming, body | {"stream": False})
    blocks = [block for message in body["messages"] for block in message["content"] if isinstance(block, dict)]
    calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    require_paired(calls, [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"])
    for tool in body.get("tools", ()):
        require_plain_object(tool["input_schema"])


def takes_schema(body):
    return "format" in body.get("output_config", {})


def error(status):
    cause = {"type": _ERRORS.get(status.code, "api_error"), "message": status.message}
    return built(BetaErrorResponse, type="error", error=cause, request_id=new_id("req"))


def answer(model, turn):
    calls = [
        {"type": "tool_use", "id": one.id or new_id("toolu"), "name": one.name, "input": one.arguments}
        for one in turn.calls
    ]
    return built(
        BetaMessage,
        id=new_id("msg"),
        type="message",
        role="assistant",
        model=model,
        content=[{"type": "text", "text": turn.text}, *calls] if turn.text else calls,
        stop_reason=_ENDINGS[turn.ending] if turn.ending else "tool_use" if calls else "end_turn",
        stop_sequence=None,
        usage={"input_tokens": 10, "output_tokens": 3},
    )


def stream(model, turn):
    events = (built(BetaRawMessageStreamEvent, **event) for event in _events(answer(model, turn)))
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def _events(message):
    start = {"content": [], "stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}
    yield {"type": "message_start", "message": message | start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if message["stop_reason"]:
        stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 3}}
        yield {"type": "message_stop"}


def batch(batch, results_url):
    ended, kinds = batch.results is not None, [one["result"]["type"] for one in batch.results or []]
    counts = {kind: kinds.count(kind) for kind in ("succeeded", "errored", "canceled", "expired")}
    return built(
        BetaMessageBatch,
        id=batch.id,
        type="message_batch",
        processing_status="ended" if ended else "canceling" if batch.cancelled else "in_progress",
        request_counts={"processing": batch.size - len(kinds), **counts},
        created_at=batch.created,
        expires_at=batch.created + 86_400,
        results_url=results_url if ended else None,
    )


def result(batch, id, reply):
    """`reply` is None if the request did not run."""
    if reply is None:
        outcome = {"type": "expired" if batch.expired else "canceled"}
    elif isinstance(reply, Status):
        outcome = {"type": "errored", "error": error(reply)}
    else:
        outcome = {"type": "succeeded", "message": answer(batch.model.partition(":")[2], reply)}
    return built(BetaMessageBatchIndividualResponse, custom_id=id, result=outcome)
