"""Between the stored conversation and pydantic-ai's. Import it after `clients.connect`, which loads pydantic-ai."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import messages as ai
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from stepweave.ids import new_id
from stepweave.llm import endings, faults, output, prices, settings
from stepweave.llm.messages import Prompt, Reply, Request, Response, ToolCall, ToolResult, written
from stepweave.llm.providers import Providers


def prepared(
    model: Model[Any], request: Request, *, batch: bool = False, native: bool = True
) -> tuple[list[ai.ModelMessage], ModelSettings, ModelRequestParameters]:
    """Gives the arguments of pydantic-ai's request. `native` allows a native JSON schema."""
    parameters = output.parameters(model, request, native)
    messages = _history(replace(request, system=output.system(model, request, parameters)))
    return messages, settings.for_model(model, request, batch), parameters


def _history(request: Request) -> list[ai.ModelMessage]:
    # Raises for lone surrogates, which each SDK would treat in its own way.
    json.dumps([request.system, *map(written, request.messages)], ensure_ascii=False).encode()
    found: list[ai.ModelMessage] = []
    parts: list[ai.ModelRequestPart] = [ai.SystemPromptPart(request.system)] if request.system else []
    for message in request.messages:
        if isinstance(message, Prompt):
            parts.append(ai.UserPromptPart(message.text))
        elif isinstance(message, ToolResult):
            outcome: Any = "failed" if message.failed else "success"
            parts.append(ai.ToolReturnPart(message.name, message.content, message.id, outcome=outcome))
        elif _goes_back(message):
            found += [ai.ModelRequest(parts), _replayed(message)] if parts else [_replayed(message)]
            parts = []
    return [*found, ai.ModelRequest(parts)] if parts else found


def _goes_back(reply: Reply) -> bool:
    """Providers refuse an empty turn. A paused one may hold nothing but calls of the provider's own tools."""
    return not reply.unfinished and bool(reply.text.strip() or reply.calls or reply.finish_reason == "paused")


def _replayed(reply: Reply) -> ai.ModelMessage:
    if reply.native is not None:
        with suppress(ValidationError):  # Another version of pydantic-ai may have written it.
            return ai.ModelMessagesTypeAdapter.validate_python([reply.native])[0]
    calls = [ai.ToolCallPart(call.name, call.arguments, call.id) for call in reply.calls]
    return ai.ModelResponse([ai.TextPart(reply.text), *calls] if reply.text.strip() else calls)


def response(providers: Providers, request: Request, answer: ai.ModelResponse, batch: bool = False) -> Response:
    # A gateway may echo the key in a reply too. A local server's key is often a plain word, which must stay.
    clean = faults.redactor(providers, request.model, shortest=16).value
    usage, reason = answer.usage, endings.finish_reason(answer)
    reply = Reply(clean((answer.provider_details or {}).get("refusal") or answer.text or ""), finish_reason=reason)
    if not reply.unfinished:
        _separate_ids(request, answer)
        calls = [ToolCall(*clean([call.tool_call_id, call.tool_name, _arguments(call)])) for call in answer.tool_calls]
        native = ai.ModelMessagesTypeAdapter.dump_python([answer], mode="json")[0]
        reply = replace(reply, calls=calls, native=clean(native))
    elif reason == "interrupted" and not usage.input_tokens:  # Like a lost connection, it has no cost to record.
        endings.require_finished(request.model, reply)
    return Response(
        reply, usage.input_tokens, usage.output_tokens, prices.cost(providers, request.model, answer, batch)
    )


def _separate_ids(request: Request, answer: ai.ModelResponse) -> None:
    """Gives a new id to each call whose id is taken. Some servers use one id for all calls."""
    taken = {call.id for message in request.messages if isinstance(message, Reply) for call in message.calls}
    for call in answer.tool_calls:
        if call.tool_call_id in taken:
            call.tool_call_id = f"call_{new_id()}"
        taken.add(call.tool_call_id)


def _arguments(call: ai.ToolCallPart) -> str:
    """pydantic-ai would wrap invalid JSON in a valid object."""
    return call.args if isinstance(call.args, str) and call.args.strip() else json.dumps(call.args or {})
