"""Why a reply ended, in the same words for every provider, and the fault of one that did not finish."""

from typing import TYPE_CHECKING

from stepweave.errors import Fault
from stepweave.llm.messages import ContextOverflow, FinishReason, Reply

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

_QUOTED = 300
# What pydantic-ai does not tell apart, or does not know from a compatible server.
_PROVIDERS_OWN: dict[str, FinishReason] = {
    "abort": "interrupted",
    "guardrail_intervened": "content_filter",
    "incomplete": "interrupted",
    "insufficient_system_resource": "interrupted",
    "max_messages": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "context_window",
    "model_length": "context_window",
    "pause_turn": "paused",
    "refusal": "refusal",
}


def finish_reason(answer: "ModelResponse") -> FinishReason:
    details = answer.provider_details or {}
    if "refusal" in details:
        return "refusal"
    if own := _PROVIDERS_OWN.get(details.get("finish_reason", "")):
        return own
    if answer.finish_reason in ("length", "content_filter", "error"):
        return answer.finish_reason
    # pydantic-ai takes a Bedrock stream for complete even without its last event.
    if answer.state != "complete" or (answer.provider_name == "bedrock" and "finish_reason" not in details):
        return "interrupted"
    return "tool_call" if answer.tool_calls else "stop"


def require_finished(model: str, reply: Reply) -> None:
    """Raises the fault of a reply that cannot be used."""
    its = f'The reply of the model "{model}"'
    match reply.finish_reason:
        case "length":
            raise Fault(f"{its} was cut off at `max_tokens`. Raise `settings.max_tokens`, or ask for less.", "limit")
        case "context_window":
            raise ContextOverflow(f"{its} was cut off because its context window is full. Send it less.")
        case "refusal":
            said = " ".join(reply.text.split())[:_QUOTED]
            raise Fault(f'The model "{model}" refused to answer{f": {said}" if said else "."}', "upstream_error")
        case "content_filter":
            raise Fault(f"{its} was stopped by the provider's content filter or a guardrail.", "upstream_error")
        case "interrupted":
            raise Fault(f"{its} ended before it was complete.", "unavailable")
        case "error":
            raise Fault(f"{its} ended with an error at the provider, such as a malformed call.", "upstream_error")
