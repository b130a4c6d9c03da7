"""An agent's calls of models and tools, in OpenTelemetry's `gen_ai` conventions."""

from typing import assert_never

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.flow.model import Object
from stepweave.llm import messages
from stepweave.llm.messages import Message, Prompt, Reply, ToolResult
from stepweave.notices.span import INPUT, OUTPUT, Attributes, Span, clipped, node_span_id, span_id
from stepweave.runs.place import Place

_PROVIDERS = {"bedrock": "aws.bedrock"}


def call_span(run: str, row: Row, *, content: bool) -> Span:
    """`row` is one of `traces.calls`."""
    message = _read(row.message) if row.message else None
    before = [_read(text) for text in row.before]
    if row.kind == "model":
        name, attributes = _model(row)
        attributes["gen_ai.response.finish_reasons"] = [_finish_reason(message)] if isinstance(message, Reply) else None
        attributes |= _exchange(row, before, message) if content else {}
    else:
        name, attributes = _tool(row, before, message, content=content)
    id, parent = span_id("call", run, row.thread, str(row.number)), node_span_id(Place(run, row.path, row.node))
    error = "The call failed." if row.failed else None
    if isinstance(message, Reply) and message.unfinished:
        error, attributes["error.type"] = "The reply did not finish.", message.finish_reason
    return Span(id, parent, name, row.started_at, row.ended_at, attributes, error=error, remote=row.kind == "model")


def _read(text: str) -> Message:
    return messages.read(jsonio.loads(text))


def _finish_reason(reply: Reply) -> str:
    return reply.finish_reason or ("tool_call" if reply.calls else "stop")


def _model(row: Row) -> tuple[str, Attributes]:
    provider, _, model = (row.name or "").partition(":")
    cost = row.cost_usd
    return f"chat {model}", {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": row.input_tokens,
        "gen_ai.usage.output_tokens": row.output_tokens,
        "gen_ai.usage.cost": cost,
        "langfuse.observation.type": "generation",
        "langfuse.observation.cost_details": None if cost is None else jsonio.dumps({"total": cost}),
    }


def _exchange(row: Row, before: list[Message], reply: Message | None) -> Attributes:
    """The input is what is new since the last call: the whole history each time would grow with its square."""
    task = jsonio.loads(row.task)
    prompt, system = (task.get(key) if isinstance(task, dict) else None for key in ("prompt", "system"))
    given = [Prompt(prompt)] if isinstance(prompt, str) else before
    input = jsonio.dumps([*map(_message, given)]) if given else None
    output = (
        jsonio.dumps([_message(reply) | {"finish_reason": _finish_reason(reply)}]) if isinstance(reply, Reply) else None
    )
    return {
        "gen_ai.system_instructions": jsonio.dumps([_text(system)]) if isinstance(system, str) else None,
        "gen_ai.input.messages": input,
        "gen_ai.output.messages": output,
        INPUT: input,
        OUTPUT: output,
    }


def _tool(row: Row, before: list[Message], message: Message | None, *, content: bool) -> tuple[str, Attributes]:
    result = message if isinstance(message, ToolResult) else None
    calls = (call for one in before if isinstance(one, Reply) for call in one.calls if result and call.id == result.id)
    input = next((clipped(call.arguments) for call in calls), None)
    output = clipped(result.content) if result and content else None
    return f"execute_tool {row.name}", {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": row.name,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": result.id if result else None,
        "gen_ai.tool.call.arguments": input,
        "gen_ai.tool.call.result": output,
        INPUT: input,
        OUTPUT: output,
        "error.type": "tool_error" if row.failed else None,
        "langfuse.observation.type": "tool",
    }


def _text(text: str) -> Object:
    return {"type": "text", "content": clipped(text)}


def _message(message: Message) -> Object:
    match message:
        case Prompt():
            return {"role": "user", "parts": [_text(message.text)]}
        case Reply():
            calls = [{"type": "tool_call", **vars(one), "arguments": clipped(one.arguments)} for one in message.calls]
            return {"role": "assistant", "parts": ([_text(message.text)] if message.text else []) + calls}
        case ToolResult():
            part = {"type": "tool_call_response", "id": message.id, "response": clipped(message.content)}
            return {"role": "tool", "parts": [part]}
        case _:
            assert_never(message)
