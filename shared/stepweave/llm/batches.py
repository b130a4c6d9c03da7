"""Many calls as one job at the provider, for about half the price. Handles and results are opaque JSON text."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stepweave.errors import Fault
from stepweave.llm import clients, prices
from stepweave.llm.faults import translated
from stepweave.llm.messages import Encoded, Request, Response, Submission
from stepweave.llm.providers import BATCHING, Providers
from stepweave.loops import awaited

if TYPE_CHECKING:
    from stepweave.llm.anthropic_batches import AnthropicBatches
    from stepweave.llm.openai_batches import OpenAIBatches

_SECONDS = 300
_CLOCK_SKEW = 300


def encode(providers: Providers, request: Request, id: str) -> Encoded:
    """`id` is 1 to 64 letters, digits, `_` or `-`."""
    with _api(providers, request.model, request.settings) as api:
        prices.overrides(providers)  # A malformed table must fail before anything is paid for.
        return awaited(api.encode(request, id), _SECONDS)


def submit(providers: Providers, model: str, batch_id: str, requests: list[Encoded]) -> str:
    with _api(providers, model) as api:
        if len({request.group for request in requests}) != 1:
            raise Fault(f'A batch for the model "{model}" needs requests, all of one group.', "bad_input")
        return json.dumps({"id": awaited(api.submit(batch_id, requests), _SECONDS)})


def find(providers: Providers, model: str, submission: Submission) -> str | None:
    """Gives the handle of the batch that a submission made, if it made one. Raises `Undecided` while none can tell."""
    widened = replace(submission, since=submission.since - _CLOCK_SKEW, until=submission.until + _SECONDS + _CLOCK_SKEW)
    with _api(providers, model) as api:
        id = awaited(api.find(widened), _SECONDS)
        return json.dumps({"id": id}) if id else None


def provider_id(handle: str) -> str:
    return str(json.loads(handle)["id"])


def results(providers: Providers, model: str, handle: str) -> dict[str, str] | None:
    """By request id, or None while the batch runs."""
    with _api(providers, model) as api:
        return awaited(api.results(provider_id(handle)), _SECONDS)


def decode(providers: Providers, request: Request, result: str) -> Response:
    with _api(providers, request.model) as api:
        from stepweave.llm import convert

        return convert.response(providers, request, awaited(api.decode(request, result), _SECONDS), batch=True)


def cancel(providers: Providers, model: str, handle: str) -> None:
    with _api(providers, model) as api:
        try:
            awaited(api.cancel(provider_id(handle)), _SECONDS)
        except Exception as error:
            if getattr(error, "status_code", None) not in (400, 409):  # It has ended already.
                raise


@contextmanager
def _api(
    providers: Providers, model: str, settings: Collection[str] = ()
) -> Iterator["AnthropicBatches | OpenAIBatches"]:
    provider, _ = clients.split(model)
    if provider not in BATCHING:
        raise Fault(f'The model "{model}" has no batches. These providers do: {", ".join(BATCHING)}.', "bad_input")
    with translated(providers, model, _SECONDS):
        connected: Any = clients.connect(providers, model, settings)
        if provider == "openai":
            from stepweave.llm.openai_batches import OpenAIBatches

            yield OpenAIBatches(connected)
        else:
            from stepweave.llm.anthropic_batches import AnthropicBatches

            yield AnthropicBatches(connected)
