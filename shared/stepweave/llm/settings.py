"""Turns a node's `settings` into pydantic-ai's, for one model."""

from functools import cache
from typing import Any, cast, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from stepweave.flow.model import Object
from stepweave.llm import clients
from stepweave.llm.faults import Failure
from stepweave.llm.messages import Request
from stepweave.llm.providers import PROVIDERS

_SETTINGS = get_type_hints(ModelSettings)
_TIMEOUTS = ("timeout", "request_timeout", "first_event_timeout")
_MODELS_OWN = "additionalModelRequestFields"
_CONVERSE = {
    "additionalModelResponseFieldPaths": "bedrock_additional_model_response_fields_paths",
    "guardrailConfig": "bedrock_guardrail_config",
    "performanceConfig": "bedrock_performance_configuration",
    "promptVariables": "bedrock_prompt_variables",
    "requestMetadata": "bedrock_request_metadata",
    "serviceTier": "bedrock_service_tier",
}
_FROM_THE_NODE = ("inferenceConfig", "messages", "modelId", "outputConfig", "system", "toolConfig")


def for_model(model: Model[Any], request: Request, batch: bool) -> ModelSettings:
    kept = {
        name: _checked(name, value)
        for name, value in request.settings.items()
        if not (value is None or name == "max_retries" or (batch and name in _TIMEOUTS))
    }
    provider, _ = clients.split(request.model)
    extra = kept.pop("extra_body", {})
    if not (request.first_choice or request.model).startswith(f"{provider}:"):
        extra = {}
    if provider == "bedrock":
        return cast(ModelSettings, kept | _converse(extra))
    if clients.uses_chat_completions(model):
        if "top_k" in kept and not clients.is_openai(model.base_url):  # Compatible servers take it.
            extra = {"top_k": kept["top_k"]} | extra
    elif provider == "openai":
        kept.setdefault("openai_store", False)  # The Responses API would keep each conversation.
    return cast(ModelSettings, kept | ({"extra_body": extra} if extra else {}))


def _checked(name: str, value: Any) -> Any:
    if name in _SETTINGS:
        try:
            return _adapter(name).validate_python(value)
        except ValidationError as error:
            raise Failure(f"`settings.{name}` is unusable. {error.errors()[0]['msg']}", "bad_input") from None
    if name.partition("_")[0] not in PROVIDERS:
        raise Failure(f"`settings.{name}` is unknown. Put a server's own options in `extra_body`", "bad_input")
    return value


@cache
def _adapter(setting: str) -> TypeAdapter[Any]:
    if setting == "extra_body":
        return TypeAdapter(dict[str, Any])
    return TypeAdapter(_SETTINGS[setting] | None, config=ConfigDict(arbitrary_types_allowed=True))


def _converse(extra: Object) -> Object:
    """Gives the settings that send an `extra_body` to Bedrock. What Converse does not know goes to the model."""
    if taken := next((key for key in _FROM_THE_NODE if key in extra), None):
        raise Failure(
            f"`settings.extra_body.{taken}` cannot be set, because the node's own fields fill it", "bad_input"
        )
    if not isinstance(own := extra.get(_MODELS_OWN, {}), dict):
        raise Failure(f"`settings.extra_body.{_MODELS_OWN}` must be an object", "bad_input")
    own = own | {key: value for key, value in extra.items() if key not in (*_CONVERSE, _MODELS_OWN)}
    found = {setting: extra[key] for key, setting in _CONVERSE.items() if key in extra}
    return found | ({"bedrock_additional_model_requests_fields": own} if own else {})
