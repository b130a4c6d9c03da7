"""The two ways out of a definition's top level."""

from contextlib import suppress
from functools import partial

from stepweave import jsonio
from stepweave.calls import Suspended
from stepweave.compiler.cursor import Broken, Cursor, Halted, Station
from stepweave.errors import Fault
from stepweave.flow.graph import TOP
from stepweave.flow.model import Handler
from stepweave.flow.schemas import misfit
from stepweave.nodes import recover, stored
from stepweave.nodes.drive import keep_going
from stepweave.nodes.envelope import flow_envelope, storable
from stepweave.nodes.outcome import Outcome, record_quietly
from stepweave.nodes.visit import Visit
from stepweave.runs import closing
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit
from stepweave.runs.failure import Failure
from stepweave.runs.journal import Entry
from stepweave.runs.place import FLOW_HANDLER, Place
from stepweave.runs.services import Services


def succeed(services: Services, run: str) -> None:
    """Every node has ended."""
    outcome: str | Failure
    try:
        outcome = _result(Visit(services, Place(run, "", "")))
    except Fault as fault:
        outcome = Failure.of(fault)
    if isinstance(outcome, str) and closing.succeed_quietly(services, run, outcome):
        return
    with changing(services, run) as commit:
        state = commit.state(run)
        if isinstance(outcome, Failure):
            closing.fail_run(commit, run, outcome)
        elif not state.ended and not state.failing:
            closing.end_run(commit, run, "succeeded", outcome)
    if state.status != "succeeded":
        raise Halted


def succeed_with(visit: Visit, outcome: Outcome) -> bool:
    """Records the last node and ends the run in one statement, if the node's output is the result as it stands."""
    services, flow, (run, _, node) = visit.services, visit.plan.flow, visit.place
    plain = flow.return_expr is None and flow.output_schema is None and visit.graph.ends[TOP] == [node]
    if not plain or not closing.may_end_quietly(services, run):
        return False
    if ended := bool(record_quietly(visit, outcome, "journal.end_last_quietly", step=visit.entry.step)):
        services.backend.notice(run, "succeeded")
    return ended


def has_succeeded(services: Services, run: str) -> bool:
    row = services.db.one("views.status", run=run)
    return bool(row and row.status == "succeeded")


def _result(visit: Visit) -> str:
    flow, ends = visit.plan.flow, visit.graph.ends[TOP]
    if flow.return_expr is None:
        result = stored.end_result(ends, stored.outputs(visit.services, visit.place.run, "", ends))
    else:
        result = flow_envelope(visit).value(flow.return_expr, "return_expr")
    text = storable(result, "The run's result")
    if flow.output_schema is not None and (problem := misfit(jsonio.loads(text), flow.output_schema)):
        raise Fault(f"The result does not fit the flow's `output_schema`: {problem}.", "bad_input")
    return text


def fail(services: Services, cursor: Cursor, station: Station) -> Cursor:
    """The top level has stopped on an error. Records that if nothing has, and runs the flow's `on_error`."""
    run, error = cursor["run"], cursor.get("error", {}).get("Error", "")
    with changing(services, run) as commit:
        closing.fail_run(commit, run, _unrecorded(error))
        if commit.state(run).ended:
            return cursor
    return _run_handler(Visit(services, Place(run, "", FLOW_HANDLER), station).load(), cursor)


def _run_handler(visit: Visit, cursor: Cursor) -> Cursor:
    handler = visit.plan.flow.on_error
    assert handler
    try:
        with suppress(Halted):
            keep_going(visit, lambda: _report(visit, handler))
    except Suspended as suspended:
        suspended.resume = partial(_run_handler, visit, cursor)
        raise
    return cursor


def _unrecorded(error: str) -> Failure:
    if error == Broken.__name__:
        return Failure("unknown", "A handler failed unexpectedly. Its log has the cause.", error)
    return Failure("unavailable", f"A handler could not be run, even after many attempts: {error}.", error)


def _report(visit: Visit, handler: Handler) -> None:
    place = visit.place

    def handled(commit: Commit, entry: Entry) -> None:
        if outcome.also:
            outcome.also(commit)
        commit.put(place, entry.advanced("succeeded"), **(visit.values | {"output": outcome.text}))
        closing.end_run(commit, place.run, "failed")

    def unhandled(commit: Commit, entry: Entry) -> None:
        commit.put(place, entry.advanced("failed"), **visit.values)
        commit.event(place.run, "on_error_failed", kind=failure.kind, message=failure.message)
        if handler.node:
            recover.note_wired(commit, visit, handler.node, None)
        closing.end_run(commit, place.run, "failed")

    try:
        outcome = recover.handle(visit, handler, flow_envelope(visit), "on_error")
        visit.write(handled)
    except Fault as fault:
        failure = Failure.of(fault)
        visit.write(unhandled)
