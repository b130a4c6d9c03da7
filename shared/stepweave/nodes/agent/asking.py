"""Gets one reply: from the first model that is up, live or in a batch."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from stepweave import jsonio, limits
from stepweave.calls import Call
from stepweave.errors import Fault
from stepweave.flow.model import Iterating, Transport
from stepweave.ids import derived_id
from stepweave.llm import live, prices
from stepweave.llm.messages import Reply, Request, Response
from stepweave.llm.providers import BATCHING, Providers
from stepweave.nodes.agent import batching, budget, reservations, trimming
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.visit import Visit
from stepweave.runs import facts
from stepweave.tools.agent import MODEL_SETTING, Task, model_name

_PROVIDERS_OWN_TOKENS = 1000
"""What a provider adds to a request, such as its instructions for calling tools."""
_LONGEST_REPLY = 128_000
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def ask(attempt: Attempt, task: Task, request: Request, step: str, started: float) -> tuple[str, Response]:
    """Also gives the model that answered. `step` names this reply within the run."""
    visit = attempt.visit
    until, faults = started + limits.CALL_SECONDS, []
    for number, model in enumerate(models_of(visit, task)):
        own = replace(request, model=model)
        try:
            if visit.services.mocks:
                return model, visit.services.mocks.reply(attempt, own)
            if _batched(visit, task.transport, model):
                id = derived_id(visit.place.run, step, str(attempt.progress.attempt), str(number))
                return model, batching.response(attempt, own, id)
            return model, _live(attempt, own, (step, number), until)
        except Fault as fault:
            if fault.kind not in ("unavailable", "timed_out"):
                raise
            faults.append(fault)
    if len(faults) == 1:
        raise faults[0]
    outage = Fault(" ".join(fault.message for fault in faults), "unavailable")
    outage.retry_after = min(fault.retry_after or 0 for fault in faults)
    raise outage


def _live(attempt: Attempt, request: Request, name: Hashable, until: float) -> Response:
    visit = attempt.visit
    if (name, True) not in visit.calls:
        budget.enforce(visit, request.model)

    def wait(start: Callable[[], Call[Any]], first: bool) -> Any:
        return attempt.wait_for(start, (name, first))

    seconds = max(1, min(attempt.seconds, until - visit.services.clock()))
    return live.ask(visit.services.providers, request, seconds, wait, urgent=attempt.share.urgent)


def models_of(visit: Visit, task: Task) -> list[str]:
    """Gives the models in the order in which they are tried."""
    return [task.model or _default_model(visit), *task.fallback_models]


def reserving(attempt: Attempt, task: Task, request: Request, step: str) -> AbstractContextManager[None]:
    """Holds the most that the reply can cost of the run's budget, if it has one."""
    visit, providers = attempt.visit, attempt.visit.services.providers
    if (most := budget.of_run(visit)) is None or visit.services.mocks:
        return nullcontext()
    # No token is shorter than a byte. A reply that is sent again may bring its thinking along.
    natives = [message.native for message in request.messages if isinstance(message, Reply)]
    sent = trimming.request_size(request) + len(jsonio.encode(natives)) + _PROVIDERS_OWN_TOKENS
    ways = {model: _can_batch(model) and _batched(visit, task.transport, model) for model in models_of(visit, task)}
    usd = max(
        prices.highest_cost(providers, model, sent, _longest_reply(providers, request, model), batch)
        for model, batch in ways.items()
    )
    return reservations.reserving(attempt, step, most, usd, batch=any(ways.values()))


def _longest_reply(providers: Providers, request: Request, model: str) -> int:
    given = request.settings | request.settings.get("extra_body", {})
    stated = [given[name] for name in _REPLY_LIMITS if isinstance(given.get(name), int)]
    return max(stated, default=min(prices.context_window(providers, model), _LONGEST_REPLY))


def _can_batch(model: str) -> bool:
    return model.partition(":")[0] in BATCHING


def _default_model(visit: Visit) -> str:
    if not (model := visit.services.providers.setting(MODEL_SETTING)):
        remedy = visit.services.providers.remedy(MODEL_SETTING)
        raise Fault(f'Node "{visit.label}" names no `model`, and there is no default. {remedy}', "bad_input")
    try:
        return model_name(model)
    except ValueError as error:
        raise Fault(f"{MODEL_SETTING} cannot be used: {error}.", "bad_input") from None


def _batched(visit: Visit, own: Transport | None, model: str) -> bool:
    """The run's default gives way where a batch makes no sense. The node's own choice does not."""
    able = _can_batch(model)
    if own == "batch" and not able:
        raise Fault(f'"{model}" cannot be called in a batch: only Anthropic and OpenAI take them.', "bad_input")
    if own:
        return own == "batch"
    if not able or facts.pins(visit.services, visit.facts).options.get("transport") != "batch":
        return False
    loop = visit.graph.nodes.get(visit.graph.scope_of.get(visit.place.node, ""))
    return not isinstance(loop, Iterating) or loop.parallel
