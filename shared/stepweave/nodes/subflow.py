"""A saved flow as a tool: a run of its own, on which the caller parks."""

from dataclasses import replace

from stepweave import jsonio, limits
from stepweave.errors import Fault, Invalid
from stepweave.ids import new_id
from stepweave.jsonio import Json
from stepweave.nodes.attempt import Attempt
from stepweave.runs import facts, mint, start
from stepweave.runs.failure import Failure


def call(attempt: Attempt) -> Json:
    visit, name = attempt.visit, attempt.node.tool
    if attempt.progress.awaiting:
        return _result(attempt)
    pins = facts.pins(visit.services, visit.facts)
    if name not in pins.flows:
        raise Fault(f'There is no tool or flow "{name}". Define the tool, or save a flow of that name.', "not_found")
    if visit.facts.depth >= limits.NESTED_FLOWS:
        raise Fault(f'Calling "{name}" would nest sub-flows deeper than the limit of {limits.NESTED_FLOWS}.', "limit")
    version = facts.version(visit.services, pins.flows[name])
    try:
        input = start.checked_input(version.plan.flow, attempt.arguments)
    except Invalid as error:
        raise Fault(str(error), "bad_input") from None
    child, origin = new_id(), attempt.context.idempotency_key
    minted = mint.resolve(visit.services, version.plan, pins, attempt.arguments)
    attempt.park(
        "flow", child, then=lambda commit: start.start_child(commit, child, visit.place, version, input, origin, minted)
    )


def _result(attempt: Attempt) -> Json:
    child = attempt.visit.services.db.one("runs.outcome", run=attempt.progress.awaiting)
    if child.status == "succeeded":
        return jsonio.loads(child.result)
    if child.status == "aborted":
        raise Fault(f'The sub-flow "{child.flow}" was aborted.', "cancelled")
    failure = replace(Failure.read(child.error), path=None)  # Its path is one of the sub-flow's own run.
    raise failure.fault("" if failure.message.startswith("In sub-flow") else f'In sub-flow "{child.flow}": ')
