"""OpenAI's Chat Completions, Responses, files and batches."""

import time

from openai.types import Batch, ErrorObject, FileObject
from openai.types.chat import ChatCompletion, completion_create_params
from openai.types.responses import Response, response_create_params

from support.model_apis.common import Status, built, new_id, require_fit, require_paired, require_plain_object

_OF_COMPATIBLE_SERVERS = ("top_k", "min_p")


def error(status):
    return {"error": built(ErrorObject, message=status.message, type="scripted", param=None, code=None)}


class Chat:
    error = staticmethod(error)

    @staticmethod
    def check(body):
        known = {key: value for key, value in body.items() if key not in _OF_COMPATIBLE_SERVERS}
        require_fit(completion_create_params.CompletionCreateParamsNonStreaming, known)
        calls = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
        require_paired(calls, [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"])
        for tool in body.get("tools", ()):
            require_plain_object(tool["function"]["parameters"])

    @staticmethod
    def takes_schema(body):
        return "response_format" in body

    @staticmethod
    def answer(model, turn):
        message = {"role": "assistant", "content": turn.text or (None if turn.calls else "")}
        if turn.calls:
            message["tool_calls"] = [
                {
                    "id": one.id or new_id("call"),
                    "type": "function",
                    "function": {"name": one.name, "arguments": one.text},
                }
                for one in turn.calls
            ]
        finish = turn.ending or ("tool_calls" if turn.calls else "stop")
        if turn.ending == "refusal":
            message, finish = message | {"content": None, "refusal": turn.text}, "stop"
        return built(
            ChatCompletion,
            id=new_id("chatcmpl"),
            object="chat.completion",
            created=int(time.time()),
            model=model,
            choices=[{"index": 0, "message": message, "finish_reason": finish}],
            usage={"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13},
        )


class Responses:
    error = staticmethod(error)

    @staticmethod
    def check(body):
        require_fit(response_create_params.ResponseCreateParamsNonStreaming, body)
        kinds = ("function_call", "function_call_output")
        require_paired(*([item["call_id"] for item in body["input"] if item.get("type") == kind] for kind in kinds))
        for tool in body.get("tools", ()):
            require_plain_object(tool["parameters"])

    @staticmethod
    def takes_schema(body):
        return "format" in body.get("text", {})

    @staticmethod
    def answer(model, turn):
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        if turn.ending == "refusal":
            part = {"type": "refusal", "refusal": turn.text}
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(turn.ending)
        status = "incomplete" if reason else "completed"
        message = {"type": "message", "id": new_id("msg"), "role": "assistant", "status": status, "content": [part]}
        calls = [
            {
                "type": "function_call",
                "id": new_id("fc"),
                "call_id": one.id or new_id("call"),
                "name": one.name,
                "arguments": one.text,
            }
            for one in turn.calls
        ]
        return built(
            Response,
            id=new_id("resp"),
            object="response",
            created_at=time.time(),
            model=model,
            status="failed" if turn.ending == "error" else status,
            incomplete_details=reason and {"reason": reason},
            output=[message, *calls] if turn.text else calls,
            parallel_tool_calls=True,
            tool_choice="auto",
            tools=[],
            usage={
                "input_tokens": 10,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 3,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 13,
            },
        )


ENDPOINTS = {"/v1/chat/completions": Chat, "/v1/responses": Responses}


def file(**fields):
    return built(FileObject, object="file", created_at=1, status="processed", **fields)


def batch(batch, **fields):
    """`fields` hold its status and its files."""
    about = {"endpoint": batch.endpoint, "input_file_id": batch.file, "metadata": batch.metadata}
    return built(
        Batch, id=batch.id, object="batch", completion_window="24h", created_at=batch.created, **about, **fields
    )


def result(batch, id, reply):
    """Gives a line of a batch's output, for which the SDK has no type. `reply` is None if the request did not run."""
    line = {"id": new_id("batch_req"), "custom_id": id, "response": None, "error": None}
    if reply is None:
        code = "batch_expired" if batch.expired else "batch_cancelled"
        return line | {"error": {"code": code, "message": "This request could not be executed."}}
    if isinstance(reply, Status):
        status, body = reply.code, error(reply)
    else:
        status, body = 200, batch.api.answer(batch.model.partition(":")[2], reply)
    return line | {"response": {"status_code": status, "request_id": new_id("req"), "body": body}}
