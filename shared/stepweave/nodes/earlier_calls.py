"""Keeps a retry from making a finished call again. A call is known by its tool and its evaluated arguments."""

from collections.abc import Iterable
from itertools import chain

from stepweave.flow.model import ToolNode
from stepweave.ids import derived_id
from stepweave.nodes import earlier
from stepweave.nodes.earlier import Earlier
from stepweave.nodes.perform import is_flow
from stepweave.nodes.visit import Reused, Visit
from stepweave.runs import facts
from stepweave.runs.place import FLOW_HANDLER


def take_over(visit: Visit, tool: str, arguments: str) -> str | None:
    """Gives the result of the same call in an earlier attempt, if it finished. Notes the key that the call has."""
    own = list(earlier.entries(visit))
    claimed = _claimed(visit, tool, arguments, chain(own, earlier.with_arguments(visit, arguments)))
    if is_flow(visit, tool):
        # Its key leads the new sub-flow to the earlier one's nodes, each of which decides for itself.
        claimed = claimed or _claimed(visit, tool, None, earlier.forerunners(visit))
    if claimed is None:
        visit.values["key"] = _key_of_new_call(visit, own)
        return None
    visit.values["key"] = claimed.key
    if is_flow(visit, tool):
        return None
    # The latest attempt to have this call need not be the one that finished it.
    same = [*(one for one in own if one.key == claimed.key), *earlier.with_arguments(visit, arguments, claimed.key)]
    if (finished := next((one for one in same if one.result is not None), None)) is None:
        return None
    if flawed := finished.flawed() and finished.row.status != "recovered":
        if earlier.only_failed(visit):
            return None
        visit.values["flawed"] = flawed
    updated = any(one.row.status == "succeeded" and one.has_subjects_of(visit) for one in same)
    visit.reused = Reused(finished.visit.place.run, updated)
    return finished.result


def take_over_handler(visit: Visit, tool: str, arguments: str) -> str | None:
    """The same for the call of a node's handler. The flow's own handler reports each failure anew."""
    for one in earlier.entries(visit) if visit.place.node != FLOW_HANDLER else ():
        if one.row.handler_input == arguments and (result := _handler_result(one, tool)) is not None:
            visit.reused = Reused(one.visit.place.run, one.row.status == "recovered")
            return result
    return None


def _claimed(visit: Visit, tool: str, arguments: str | None, candidates: Iterable[Earlier]) -> Earlier | None:
    """Without `arguments`, any call of the tool will do."""
    for one in candidates:
        if one.row.input and arguments in (None, one.row.input) and one.tool == tool and earlier.claim(visit, one.key):
            return one
    return None


def _key_of_new_call(visit: Visit, own: list[Earlier]) -> str:
    # A call that was under way when its process died has left no record, and may have acted under its first key.
    places = [] if any(one.row.input for one in own) else list(earlier.places(visit))
    if places and not facts.run_facts(visit.services, places[-1].run).reuses:
        return earlier.first_key(visit.facts.origin, places[-1])
    return derived_id(visit.place.run, visit.place.key, "again")


def _handler_result(one: Earlier, tool: str) -> str | None:
    graph = one.visit.graph
    calls: list[ToolNode | None] = [graph.handler_call(each) for each in graph.possible_handlers(one.visit.place.node)]
    if not calls or any(call is None or call.tool != tool for call in calls):
        return None
    plain = one.row.status == "recovered" and all(call and call.return_expr is None for call in calls)
    text: str | None = one.row.handler_result or (one.row.output if plain else None)
    return text
