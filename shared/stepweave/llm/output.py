"""Offers a model its tools, and asks for structured output: by a native JSON schema, or else as a call of a tool."""

import json
from dataclasses import replace
from typing import Any

from pydantic_ai.exceptions import ModelRequestRejectedError, UserError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from stepweave.llm import clients, schemas
from stepweave.llm.messages import Request
from stepweave.tools.signature import Signature


def parameters(model: Model[Any], request: Request, native: bool = True) -> ModelRequestParameters:
    """`native` allows a native schema."""
    offered = ModelRequestParameters(function_tools=[_tool(tool) for tool in request.tools])
    if not request.output:
        return offered
    answer = replace(_tool(request.output), kind="output")
    if not schemas.survives_strict_mode(answer.parameters_json_schema):
        answer = replace(answer, strict=False)
    if native and (found := _native(model, request, offered, answer)):
        return found
    return replace(offered, output_tools=[answer], output_mode="tool", allow_text_output=False)


def system(model: Model[Any], request: Request, chosen: ModelRequestParameters) -> str | None:
    """Adds the schema to the system prompt for a compatible server, which enforces it without showing it."""
    if not (chosen.output_object and clients.uses_chat_completions(model)):
        return request.system
    schema = json.dumps(chosen.output_object.json_schema, ensure_ascii=False)
    return "\n\n".join(filter(None, [request.system, f"Answer with JSON that fits this schema: {schema}"]))


def _native(
    model: Model[Any], request: Request, offered: ModelRequestParameters, answer: ToolDefinition
) -> ModelRequestParameters | None:
    if not model.profile.get("supports_json_schema_output"):
        return None
    if request.tools and clients.uses_chat_completions(model):  # Its grammar would leave no way to call a tool.
        if not request.must_answer:
            return None
        offered = ModelRequestParameters()
    if answer.strict is False and model.system != "openai":  # The others have only a strict mode.
        return None
    shape = OutputObjectDefinition(answer.parameters_json_schema, answer.name, answer.description, answer.strict)
    found = replace(offered, output_object=shape, output_mode="native")
    try:
        model.prepare_request(None, found)
    except (ModelRequestRejectedError, UserError, ValueError):  # The schema is past the provider's limits.
        return None
    return found


def _tool(tool: Signature) -> ToolDefinition:
    schema = {"type": "object", **(tool.input_schema or {"properties": {}, "additionalProperties": True})}
    return ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=schema)
