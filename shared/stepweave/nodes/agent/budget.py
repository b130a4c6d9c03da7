"""Stops a run whose model calls have cost more than its `budget_usd`."""

from typing import NoReturn

from stepweave.compiler.cursor import Halted
from stepweave.errors import Fault
from stepweave.flow.lowering import written_id
from stepweave.llm import prices
from stepweave.nodes.visit import Visit
from stepweave.runs import closing, facts
from stepweave.runs.change import changing
from stepweave.runs.failure import Failure
from stepweave.runs.place import FLOW_HANDLER

_UNKNOWN = "so the run's `budget_usd` cannot be kept. Give it in STEPWEAVE_MODEL_PRICES."


def of_run(visit: Visit) -> float | None:
    budget: float | None = facts.pins(visit.services, visit.facts).options.get("budget_usd")
    return budget


def enforce(visit: Visit, upcoming: str | None = None) -> None:
    """Before a call of the `upcoming` model, and after each call."""
    if (budget := of_run(visit)) is None:
        return
    if upcoming and not prices.known(visit.services.providers, upcoming):
        _stop(visit, f'The price of "{upcoming}" is unknown, {_UNKNOWN}')
    row = visit.services.db.one("agents.spent", root=visit.facts.root)
    if (spent := row.cost_usd if row else 0) is None:
        _stop(visit, f"The cost of a call is unknown, {_UNKNOWN}")
    if spent > budget or (upcoming and spent == budget):
        _stop(visit, f"The run has spent ${spent:g}, and its `budget_usd` is ${budget:g}.")


def _stop(visit: Visit, message: str) -> NoReturn:
    """It fails the root at once, so that no handler can go on spending."""
    if visit.place.node == FLOW_HANDLER:
        raise Fault(message, "limit")
    place = visit.place
    with changing(visit.services, place.run) as commit:
        while caller := commit.facts(place.run).caller:
            place = caller
        closing.fail_run(commit, place.run, Failure("limit", message, node=written_id(place.key.partition(":")[0])))
    raise Halted
