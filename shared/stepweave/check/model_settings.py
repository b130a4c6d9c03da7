"""Which of an agent's `settings` a model does not take. A test compares these rules with what is sent."""

import re

from stepweave.flow.model import Object

_SAMPLING = {"temperature", "top_p", "top_k"}
_PENALTIES_AND_SEED = {"presence_penalty", "frequency_penalty", "seed"}
_OPENAI_REASONS = re.compile(r"o\d|gpt-(?!5-chat)[5-9]")
_OPENAI_REASONS_ON_REQUEST = re.compile(r"gpt-5\.[1-4](?!.*(codex|pro|chat))")
_OPENAI_OWN = re.compile(r"o\d|gpt-\d")
_CLAUDE_WITHOUT_SAMPLING = re.compile(r"claude-([a-z]+-[5-9]|opus-4-[7-9])")
_CLAUDE_WITH_ONE_OF_TWO = re.compile(r"claude-[a-z]+-4-[56]")


def ignored(model: str, settings: Object) -> list[str]:
    provider, _, id = model.partition(":")
    match provider:
        case "anthropic":
            names = _SAMPLING | _PENALTIES_AND_SEED
        case "bedrock":
            names = _PENALTIES_AND_SEED | {"parallel_tool_calls"} | _bedrock_sampling(id, settings)
        case "openai" if _OPENAI_REASONS.match(id):
            names = _PENALTIES_AND_SEED | {"stop_sequences", "top_k"}
            if settings.get("thinking") or not _OPENAI_REASONS_ON_REQUEST.match(id):
                names |= _SAMPLING
        case _:
            names = {"top_k"} if _OPENAI_OWN.match(id) else set()
    return [name for name, value in settings.items() if name in names and value is not None]


def _bedrock_sampling(id: str, settings: Object) -> set[str]:
    if "claude" not in id:
        return set() if "amazon.nova" in id else {"top_k"}
    if _CLAUDE_WITHOUT_SAMPLING.search(id) or settings.get("thinking"):
        return _SAMPLING
    return {"top_p"} if _CLAUDE_WITH_ONE_OF_TWO.search(id) and settings.get("temperature") is not None else set()
