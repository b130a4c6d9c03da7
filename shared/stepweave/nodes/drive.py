"""Takes a node as far as it can go now."""

import random
from collections.abc import Callable
from dataclasses import replace

from stepweave import jsonio
from stepweave.calls import Suspended
from stepweave.compiler.cursor import Broken, Halted, Parked
from stepweave.errors import Fault, Unavailable
from stepweave.flow.lowering import ModelCall
from stepweave.flow.model import Conditional, Loop, Map, Node, ToolNode, Transform
from stepweave.jsonio import Json
from stepweave.nodes import binding, loop, recover, reuse, routing, updates
from stepweave.nodes.call import arguments_of, call, keep_result
from stepweave.nodes.envelope import Envelope, node_envelope
from stepweave.nodes.outcome import Outcome, keeping_late_result, outcome_of, record
from stepweave.nodes.visit import Moved, Reused, Visit
from stepweave.runs import asks, ending, parks
from stepweave.runs.commit import Commit
from stepweave.runs.failure import Failure
from stepweave.runs.journal import Entry, Progress
from stepweave.spelling import listed

_COMMIT_PAUSE = (0.2, 1)


def drive(visit: Visit, end: Callable[[Visit, Outcome], None] = record) -> None:
    """Returns once the node has ended and the run goes on. Otherwise raises `Parked` or `Halted`.

    After `Suspended`, call it again with the same visit.
    """
    keep_going(visit, lambda: _step(visit, end))
    if visit.entry.status == "failed":
        raise Halted


def keep_going(visit: Visit, step: Callable[[], None]) -> None:
    """Repeats `step`, which must move the entry on, until the entry has ended or must wait."""
    while True:
        entry = visit.entry
        if visit.halted:
            raise Halted
        if entry.ended:
            return
        if entry.park and (entry.deadline is None or entry.deadline > visit.services.clock()):
            raise Parked
        try:
            if entry.park:
                visit.write(lambda commit, current: _lapse(commit, visit, current))
            else:
                step()
        except Moved:
            visit.forget_calls()
        except Unavailable:
            if not visit.calls:
                raise
            # Another delivery would make the call again, so this one keeps its result until Postgres takes it.
            raise Suspended(seconds=random.uniform(*_COMMIT_PAUSE)) from None


def _lapse(commit: Commit, visit: Visit, entry: Entry) -> None:
    if entry.park == "gate":
        ending.give_up(commit, visit.place)
    elif entry.park == "ask" and entry.progress.awaiting:
        asks.close(commit, entry.progress.awaiting, visit.place, "expired")
    else:
        parks.unpark(commit, visit.place)


def _step(visit: Visit, end: Callable[[Visit, Outcome], None]) -> None:
    entry, place = visit.entry, visit.place
    if entry.status == "pending":
        if place.node in visit.plan.gated:
            raise Parked
        match visit.verdict().outcome:
            case "not_taken":
                return visit.write(
                    lambda commit, current: ending.end_node(commit, place, current.advanced("not_taken"))
                )
            case "wait":
                raise Broken(f"Node {place.node} was reached before its inputs had ended.")
    if entry.doomed:
        return visit.write(lambda commit, _: ending.cancel_node(commit, place))
    if visit.facts.stepped and not place.path and not entry.progress.let_go:
        visit.park("step", entry.progress)

    try:
        outcome = recover.node_outcome(visit) if entry.progress.handling else _reused(visit) or _perform(visit)
        return end(visit, _routed(visit, _noting_reuse(visit, outcome)))
    except Fault as fault:
        if fault.kind in ("bad_input", "limit"):  # With another kind, `return_expr` has declared the call failed.
            keep_result(visit)
        with keeping_late_result(visit):
            return _fail(visit, Failure.of(fault).at(place.path))


def _routed(visit: Visit, outcome: Outcome) -> Outcome:
    """A router routes on its output, whether that is the model's verdict or a handler's."""
    node = visit.graph.nodes[visit.place.node]
    if not isinstance(node, ModelCall) or not node.router:
        return outcome
    return replace(outcome, routes=tuple(routing.fired(node.router, node_envelope(visit), outcome.value)))


def _fail(visit: Visit, failure: Failure) -> None:
    progress, handler = visit.entry.progress, recover.handler_of(visit)
    if handler and not progress.handling:
        visit.advance(Progress(let_go=progress.let_go, handling=True), error=failure.text())

    def change(commit: Commit, entry: Entry) -> None:
        if handler and handler.node:
            recover.note_wired(commit, visit, handler.node, None)
        ending.fail_node(commit, visit.place, entry, failure, **visit.values)

    visit.write(change)


def _perform(visit: Visit) -> Outcome:
    """The order within a node: refresh, condition, arguments, injections, the call, `return_expr`, updates."""
    node, envelope, release = visit.graph.nodes[visit.place.node], node_envelope(visit), visit.entry.release
    if release and release.gave_up and node.wait.raise_on_timeout:
        late = listed(id for id in visit.graph.inputs[node.id] if id not in release.arrived)
        raise Fault(
            f'Node "{node.id}" gave up after {node.wait.timeout_seconds:g} s, still missing {late}.', "timed_out"
        )
    if not visit.has_arguments:
        envelope.memory.refresh()
    if isinstance(node, Conditional):
        keys = routing.fired(node, envelope)
        return _with_updates(envelope, replace(outcome_of(visit, "succeeded", keys), routes=tuple(keys)))

    condition = None if visit.has_arguments else node.condition
    runs = condition is None or envelope.test(condition, "condition")
    raw = _raw_output(visit, node, envelope) if runs else None
    outcome = outcome_of(visit, "succeeded" if runs else "skipped", envelope.returned(node.return_expr, raw))
    if node.return_expr is not None:
        keep_result(visit)
    return _with_updates(envelope, outcome) if runs else outcome


def _with_updates(envelope: Envelope, outcome: Outcome) -> Outcome:
    """A map's updates follow the map, not each item."""
    visit = envelope.visit
    if not envelope.memory.engaged or visit.place.node != visit.label:
        return outcome
    if visit.reused.updated if visit.reused else visit.facts.reuses and reuse.updated_before(visit, outcome.text):
        return outcome
    return replace(outcome, also=updates.prepare(envelope, outcome.value, lambda: arguments_of(visit) or {}))


def _raw_output(visit: Visit, node: Node, envelope: Envelope) -> Json:
    match node:
        case Transform():
            return envelope.value(node.expr, "expr")
        case ToolNode():
            return call(
                visit, node, lambda: binding.injected(envelope, envelope.merged(node.kwargs, node.expr, "expr"))
            )
        case Loop() | Map():
            return loop.run(visit, node, envelope)
        case _:
            raise Broken(f"A {node.type} has no output of its own.")


def _reused(visit: Visit) -> Outcome | None:
    """What an earlier attempt at the same work made of the node."""
    if not visit.facts.reuses or visit.has_arguments or not (found := reuse.standing(visit)):
        return None
    row = found.row
    visit.values |= reuse.carried_values(visit, found)
    visit.reused = Reused(found.visit.place.run, row.status != "cancelled" or reuse.updated_before(visit, row.output))
    outcome = Outcome(row.status, jsonio.loads(row.output), row.output, tuple(row.routes))
    if visit.values["flawed"]:
        outcome.also = recover.noting_earlier_handlers(visit, found)
    if row.status == "cancelled":  # It came too late to be recorded as a result, so its updates are still to be made.
        (envelope := node_envelope(visit)).memory.refresh()
        outcome = _with_updates(envelope, replace(outcome, status="succeeded"))
    return outcome


def _noting_reuse(visit: Visit, outcome: Outcome) -> Outcome:
    if (reused := visit.reused) is None:
        return outcome

    def also(commit: Commit) -> None:
        if outcome.also:  # States are locked before the run's row, as in a rename.
            outcome.also(commit)
        commit.event(visit.place, "node_reused", run=reused.run)

    return replace(outcome, also=also)
