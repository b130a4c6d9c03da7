"""Which asks a key sees, which of them it may answer, and whose links it is shown."""

from dataclasses import replace

from stepweave.access import reach
from stepweave.access.principal import Principal
from stepweave.errors import Forbidden
from stepweave.jsonio import Json
from stepweave.runs import asks, facts
from stepweave.runs.asks import Ask
from stepweave.runs.services import Services


def find(services: Services, who: Principal, id: str) -> Ask:
    """Reads an ask as the key sees it. One that it may not see is refused like one that does not exist."""
    ask = asks.get(services, id)
    if not who.sees_runs_of(facts.run_facts(services, ask.run).starter) or (who.only_inbox and ask.channel is not None):
        raise asks.no_such_ask(id)
    reach.require_run(services, who, ask.run)
    return shown_to(who, ask)


def answer(services: Services, who: Principal, id: str, given: Json, *, assistant: bool = False) -> Ask:
    """Answers an ask in the key's name. A refusal for want of rights uses no attempt."""
    if needs_a_person(who, find(services, who, id), assistant=assistant):
        barred = "An assistant cannot answer a `confirm`" if assistant else "A caller cannot answer a `confirm`"
        raise Forbidden(
            f'{barred} unless its `answerers` name the key "{who.name}". A person must approve it, in the inbox or '
            "on the channel where it was asked."
        )
    return shown_to(who, asks.answer(services, id, given, who.name))


def needs_a_person(who: Principal, ask: Ask, *, assistant: bool) -> bool:
    """Tells whether it is a `confirm` that the key must leave to others, so that no program approves its own work."""
    return ask.format == "confirm" and (assistant or not who.has("approver")) and who.name not in (ask.answerers or ())


def shown_to(who: Principal, ask: Ask) -> Ask:
    """Hides the link where it would give the key more rights: it answers without a key, and as the ask's recipient."""
    admitted = ask.answerers is None or who.name in ask.answerers
    return ask if admitted and (ask.channel is None or who.has("operator")) else replace(ask, link=None)
