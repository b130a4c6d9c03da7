"""The arguments of `agent`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from stepweave import limits
from stepweave.flow.model import Object, Transport
from stepweave.flow.schemas import schema_fault
from stepweave.tools.arguments import Arguments

MODEL_SETTING = "STEPWEAVE_MODEL"


def model_name(text: str) -> str:
    if not re.fullmatch(r"(anthropic|bedrock|openai):[!-~]{1,2048}", text):
        raise ValueError("write a model as `anthropic:ID`, `bedrock:ID` or `openai:ID`")
    return text


def titled(schema: Object) -> Object:
    if fault := schema_fault(schema):
        raise ValueError(f"it is not a usable JSON Schema: {fault}")
    if not schema.get("title", "").strip():
        raise ValueError("it needs a `title`, which names the answer for the model")
    return schema


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text


Model = Annotated[str, AfterValidator(model_name)]


class ModelSettings(Arguments):
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    stop_sequences: list[str] | None = None
    parallel_tool_calls: bool | None = None
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh"] | None = None
    extra_body: Object | None = None
    """Merged into the provider's request as it is."""


class Task(Arguments):
    model: Model | None = None
    """By default STEPWEAVE_MODEL."""
    prompt: Annotated[str, AfterValidator(_not_blank)]
    system: str | None = None
    settings: ModelSettings | None = None
    fallback_models: Annotated[list[Model], Field(max_length=limits.FALLBACK_MODELS)] = Field(default_factory=list)
    """Tried in order when the model is throttled, down or too slow."""
    tools: list[str] = Field(default_factory=list)
    """It must be in `kwargs`, though an expression may narrow it."""
    output_schema: Annotated[Object, AfterValidator(titled)] | None = None
    session_key: str | None = None
    transport: Transport | None = None
    any_recipient: bool = False
    """Lets the model choose the `channel`, `recipient` and `answerers` of `send` and `ask`."""
