"""Bedrock's Converse and ConverseStream, by botocore's service model."""

import json
import struct
import zlib

import botocore.session
from botocore.validate import ParamValidator

from support.model_apis.common import new_id, require, require_paired, require_plain_object

STREAM_TYPE = "application/vnd.amazon.eventstream"
_SERVICE = botocore.session.get_session().get_service_model("bedrock-runtime")
_CONVERSE = _SERVICE.operation_model("Converse")
_EVENTS = _SERVICE.operation_model("ConverseStream").get_event_stream_output().members
_ERRORS = {
    401: "UnrecognizedClientException",
    **{shape.metadata["error"]["httpStatusCode"]: shape.name for shape in _CONVERSE.error_shapes},
    429: "ThrottlingException",
}
_ENDINGS = {
    "length": "max_tokens",
    "context_window": "model_context_window_exceeded",
    "content_filter": "guardrail_intervened",
    "error": "malformed_tool_use",
}


def _problems(value, shape):
    return ParamValidator().validate(value, shape).generate_report()


def _fitting(value, shape):
    assert not _problems(value, shape), _problems(value, shape)
    return value


def check(body):
    problems = _problems(body | {"modelId": "any"}, _CONVERSE.input_shape)
    require(not problems, problems)
    blocks = [block for message in body["messages"] for block in message["content"]]
    calls, results = ([one[kind]["toolUseId"] for one in blocks if kind in one] for kind in ("toolUse", "toolResult"))
    require_paired(calls, results)
    require("toolConfig" in body or not calls, "toolConfig must be defined when using toolUse and toolResult blocks.")
    for tool in body.get("toolConfig", {}).get("tools", ()):
        require_plain_object(tool["toolSpec"]["inputSchema"]["json"])


def takes_schema(body):
    return "textFormat" in body.get("outputConfig", {})


def error(status):
    return {"message": status.message}


def error_type(status):
    return _ERRORS.get(status.code, "InternalServerException")


def answer(model, turn):
    calls = [
        {"toolUse": {"toolUseId": one.id or new_id("use"), "name": one.name, "input": one.arguments}}
        for one in turn.calls
    ]
    reason = _ENDINGS.get(turn.ending) or ("tool_use" if calls else "end_turn")
    assert reason in _CONVERSE.output_shape.members["stopReason"].enum
    body = {
        "output": {"message": {"role": "assistant", "content": [{"text": turn.text}, *calls] if turn.text else calls}},
        "stopReason": reason,
        "usage": {"inputTokens": 10, "outputTokens": 3, "totalTokens": 13},
        "metrics": {"latencyMs": 1},
    }
    return _fitting(body, _CONVERSE.output_shape)


def stream(model, turn):
    frames = [_frame(name, _fitting(event, _EVENTS[name])) for name, event in _events(answer(model, turn))]
    return b"".join(frames[:-2] if turn.ending == "interrupted" else frames)


def _events(answer):
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(answer["output"]["message"]["content"]):
        at = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            yield "contentBlockStart", at | {"start": {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}}
        yield "contentBlockDelta", at | {"delta": {"toolUse": {"input": json.dumps(use["input"])}} if use else block}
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
