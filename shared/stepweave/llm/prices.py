"""What a call costs: by STEPWEAVE_MODEL_PRICES, or else by the table that ships in genai-prices."""

import json
import math
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from stepweave.errors import Fault
from stepweave.llm import clients
from stepweave.llm.providers import Providers

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

SETTING = "STEPWEAVE_MODEL_PRICES"
_UNKNOWN_WINDOW = 128_000


def known(providers: Providers, model: str) -> bool:
    if model in overrides(providers):
        return True
    return _listed(providers, model, _usage(1, 1), {}) is not None


def cost(providers: Providers, model: str, answer: "ModelResponse", batch: bool) -> float | None:
    usage = answer.usage
    if usage.unmeasured_requests or not (usage.input_tokens or usage.output_tokens):
        return None
    if price := overrides(providers).get(model):
        return _at(price, usage.input_tokens, usage.output_tokens, batch)
    context = {**(answer.provider_details or {}), **({"processing": "batch"} if batch else {})}
    return _listed(providers, model, usage, context)


def highest_cost(providers: Providers, model: str, input_tokens: int, output_tokens: int, batch: bool) -> float:
    """Gives the cost of a call of this size. It is 0 where the price is unknown, since a budget stops such a call."""
    if price := overrides(providers).get(model):
        return _at(price, input_tokens, output_tokens, batch)
    usage = _usage(input_tokens, output_tokens)
    return _listed(providers, model, usage, {"processing": "batch"} if batch else {}) or 0


def context_window(providers: Providers, model: str) -> int:
    """Gives the most tokens that a request and its reply can have together."""
    found = _calculated(providers, model, _usage(1, 1), {})
    return (found and found.model.context_window) or _UNKNOWN_WINDOW


def overrides(providers: Providers) -> dict[str, dict[str, float]]:
    return _parsed(providers.setting(SETTING) or "{}")


@lru_cache(4)
def _parsed(text: str) -> dict[str, dict[str, float]]:
    with suppress(ValueError):
        table = json.loads(text, parse_int=float)
        if isinstance(table, dict) and all(":" in model and _is_price(price) for model, price in table.items()):
            return table
    example = '{"openai:llama": {"input": 0.1, "output": 0.4}}'
    raise Fault(f"{SETTING} must be JSON like {example}, in USD per million tokens.", "bad_input")


def _is_price(price: object) -> bool:
    if not isinstance(price, dict) or price.keys() != {"input", "output"}:
        return False
    return all(isinstance(usd, float) and 0 <= usd < math.inf for usd in price.values())


def _at(price: dict[str, float], input_tokens: int, output_tokens: int, batch: bool) -> float:
    full = (input_tokens * price["input"] + output_tokens * price["output"]) / 1e6
    return full / 2 if batch else full


def _usage(input_tokens: int, output_tokens: int) -> Any:
    with clients.LOADING:
        from genai_prices import Usage

    return Usage(input_tokens=input_tokens, output_tokens=output_tokens)


def _listed(providers: Providers, model: str, usage: Any, context: dict[str, Any]) -> float | None:
    found = _calculated(providers, model, usage, context)
    return float(found.total_price) or None if found else None  # The table lists some models without prices.


def _calculated(providers: Providers, model: str, usage: Any, context: dict[str, Any]) -> Any:
    with clients.LOADING:
        from genai_prices import calc_price
        from genai_prices.data_snapshot import get_snapshot

        get_snapshot()
    provider, id = clients.split(model)
    url = clients.base_url(providers, provider)
    # An address that the table does not know is taken for a gateway to the provider.
    sellers: list[dict[str, Any]] = [{"provider_api_url": url}] if url else []
    for seller in [*sellers, {"provider_id": "aws" if provider == "bedrock" else provider}]:
        with suppress(LookupError, ValueError):
            return calc_price(usage, id, price_context=context, **seller)
    return None
