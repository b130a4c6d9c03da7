"""One call to a model, answered at once and not in a batch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from stepweave.calls import Call
from stepweave.llm import clients, prices
from stepweave.llm.faults import refuses_schema, translated
from stepweave.llm.messages import Request, Response
from stepweave.llm.providers import Providers
from stepweave.loops import started

if TYPE_CHECKING:
    from collections.abc import Coroutine

    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model

Wait: TypeAlias = Callable[[Callable[[], Call[Any]], bool], Any]
"""Starts a request once and gives its answer. It is also told whether this is the first request for the reply."""


def _block(start: Callable[[], Call[Any]], _first: bool) -> Any:
    return start().result()


def ask(
    providers: Providers, request: Request, seconds: float, wait: Wait = _block, *, urgent: bool = False
) -> Response:
    """`seconds` start once the libraries are loaded."""
    with translated(providers, request.model, seconds):
        prices.overrides(providers)  # A malformed table must fail before anything is paid for.
        model = clients.connect(providers, request.model, request.settings, urgent=urgent)
        from stepweave.llm import convert

        try:
            answer = wait(lambda: started(call(model, request), seconds, urgent=urgent), True)
        except Exception as error:
            if not (request.output and refuses_schema(error)):
                raise
            answer = wait(lambda: started(call(model, request, native=False), seconds, urgent=urgent), False)
        return convert.response(providers, request, answer)


def call(
    model: "Model[Any]", request: Request, *, batch: bool = False, native: bool = True
) -> "Coroutine[None, None, ModelResponse]":
    """Converts in the caller's thread, to keep that work off the shared loop."""
    from anyio.to_thread import current_default_thread_limiter
    from pydantic_ai.direct import model_request

    from stepweave.llm import convert

    history, settings, parameters = convert.prepared(model, request, batch=batch, native=native)

    async def send() -> "ModelResponse":
        # Each Bedrock call takes one of anyio's threads, of which there are 40.
        current_default_thread_limiter().total_tokens = clients.MOST_CALLS
        return await model_request(
            model, history, model_settings=settings, model_request_parameters=parameters, instrument=False
        )

    return send()
