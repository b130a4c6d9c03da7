"""A pydantic-ai model for each name, on a cached client that never retries."""

import os
import threading
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from stepweave.errors import Fault
from stepweave.llm.providers import PROVIDERS, Providers

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI
    from pydantic_ai.models import Model

LOADING = threading.Lock()
"""Held for first imports: packages with import cycles break when two threads enter them at different modules."""

KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
MOST_CALLS = 1000
_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_ONLY_IN_CHAT_COMPLETIONS = frozenset({"frequency_penalty", "presence_penalty", "seed", "stop_sequences"})


def split(model: str) -> tuple[str, str]:
    provider, _, id = model.partition(":")
    if provider not in PROVIDERS or not id:
        raise Fault(f'The model "{model}" is not PROVIDER:ID with one of: {", ".join(PROVIDERS)}.', "bad_input")
    return provider, id


def base_url(providers: Providers, provider: str) -> str | None:
    return providers.setting(f"{provider.upper()}_BASE_URL") if provider in _URLS else None


def connect(providers: Providers, model: str, settings: Collection[str] = (), *, urgent: bool = False) -> "Model[Any]":
    """`settings` are the names of the request's settings. `urgent` picks the event loop that its client belongs to."""
    provider, id = split(model)
    if provider == "bedrock":
        environment = frozenset(item for item in os.environ.copy().items() if item[0].startswith("AWS_"))
        with LOADING:
            return _model(provider, id, _bedrock(providers.aws_session, environment))
    url, key = _address(providers, model, provider)
    with LOADING:
        if provider == "anthropic":
            return _model(provider, id, _anthropic(url, key, urgent))
        chat = _model(provider, id, client := _openai(url, key, urgent))
        needs_chat = _ONLY_IN_CHAT_COMPLETIONS & {*settings} and not chat.profile.get("openai_supports_reasoning")
        return _model(provider, id, client, responses=True) if is_openai(url) and not needs_chat else chat


def is_openai(url: str | None) -> bool:
    """Tells OpenAI itself from a compatible server."""
    return (url or "").rstrip("/").lower() == _URLS["openai"]


def _address(providers: Providers, model: str, provider: str) -> tuple[str, str]:
    name, url = KEYS[provider], base_url(providers, provider)
    if url and not url.lower().startswith(("http://", "https://")):
        raise Fault(f'The model "{model}" needs {provider.upper()}_BASE_URL to be an http(s) URL.', "bad_input")
    key = providers.setting(name) or ("no-key-needed" if url and provider == "openai" else None)
    if not key:
        raise Fault(f'The model "{model}" needs {name}. {providers.remedy(name)}', "unauthorized")
    if not (key.isascii() and key.isprintable()):
        problem = f"{name} holds characters that no key has"
        raise Fault(f'The model "{model}" cannot be called: {problem}. {providers.remedy(name)}', "unauthorized")
    return url or _URLS[provider], key


@lru_cache(256)
def _model(provider: str, id: str, client: Any, responses: bool = False) -> "Model[Any]":
    if provider == "openai":
        return openai_model(id, client, responses)
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.profiles.anthropic import AnthropicModelProfile
        from pydantic_ai.providers.anthropic import AnthropicProvider

        batching = AnthropicModelProfile(anthropic_supports_message_batches=True)  # Behind a gateway too.
        return AnthropicModel(id, provider=AnthropicProvider(anthropic_client=client), profile=batching)
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    return BedrockConverseModel(id, provider=BedrockProvider(bedrock_client=client))


def openai_model(id: str, client: "AsyncOpenAI", responses: bool) -> "Model[Any]":
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return (OpenAIResponsesModel if responses else OpenAIChatModel)(id, provider=OpenAIProvider(openai_client=client))


def uses_chat_completions(model: "Model[Any]") -> bool:
    return type(model).__name__ == "OpenAIChatModel"  # Importing the class would load the SDK.


@lru_cache(16)
def _openai(url: str, key: str, _urgent: bool) -> "AsyncOpenAI":
    from openai import AsyncOpenAI, Timeout

    client = AsyncOpenAI(base_url=url, api_key=key, max_retries=0, timeout=Timeout(None, connect=10))
    # These import on first use, which would stall the loop.
    _ = client.chat.completions, client.responses, client.files, client.batches
    return client


@lru_cache(16)
def _anthropic(url: str, key: str, _urgent: bool) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic

    client = AsyncAnthropic(base_url=url, api_key=key, max_retries=0)  # With its default timeout, long replies stream.
    _ = client.beta.messages.batches
    return client


@lru_cache(16)
def _bedrock(new_session: Callable[[], Any], environment: frozenset[tuple[str, str]]) -> Any:
    from botocore.config import Config
    from botocore.exceptions import NoCredentialsError

    session, variables = new_session(), dict(environment)
    # A client made without credentials would stay without them.
    if not variables.get("AWS_BEARER_TOKEN_BEDROCK") and session.get_credentials() is None:
        raise NoCredentialsError
    config = Config(
        retries={"total_max_attempts": 1}, connect_timeout=10, read_timeout=3600, max_pool_connections=MOST_CALLS
    )
    region = session.region_name or variables.get("AWS_REGION") or None
    return session.client("bedrock-runtime", region_name=region, config=config)
