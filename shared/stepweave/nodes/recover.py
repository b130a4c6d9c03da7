"""Runs an error handler."""

from collections.abc import Callable
from dataclasses import replace

from stepweave import jsonio
from stepweave.errors import Fault
from stepweave.flow.lowering import item_node
from stepweave.flow.model import Conditional, Handler, Object, Producer, Transform
from stepweave.jsonio import Json
from stepweave.nodes import binding, earlier, updates
from stepweave.nodes.call import arguments_of, call, keep_result
from stepweave.nodes.envelope import Envelope, node_envelope
from stepweave.nodes.outcome import Outcome, outcome_of
from stepweave.nodes.visit import Visit
from stepweave.runs.commit import Commit
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place
from stepweave.spelling import listed


def handler_of(visit: Visit) -> Handler | None:
    arrived = [source for source in visit.release.arrived if source in visit.standing]
    return visit.graph.handler_of(visit.place.node, {source: visit.standing[source].routes for source in arrived})


def node_outcome(visit: Visit) -> Outcome:
    handler, node = handler_of(visit), visit.graph.nodes[visit.place.node]
    assert handler
    slot = "on_item_error" if node.id == item_node(visit.label) else "on_error"
    outcome = handle(visit, handler, node_envelope(visit), slot, visit.label)
    if not isinstance(node, Conditional):
        return outcome
    keys = [row.key for row in node.routes]
    if not isinstance(outcome.value, list) or any(key not in keys for key in outcome.value):
        problem = f"must give a list of route keys to fire, out of {listed(keys)}"
        raise Fault(f'Node "{node.id}" is a conditional, so its handler {problem}.', "bad_input")
    return replace(outcome, routes=tuple(outcome.value))


def handle(visit: Visit, handler: Handler, base: Envelope, slot: str, failed_node: str | None = None) -> Outcome:
    row = visit.services.db.one("journal.values", **visit.place._asdict())
    failure = Failure.read(row.error)
    report = {
        "error": failure.message if failure.payload is None else failure.payload,
        "error_type": failure.type,
        "error_kind": failure.kind,
        "failed_node": failed_node or failure.node,
    }

    def arguments(_: object) -> Json:
        failed = visit.place.beside(failure.node or visit.place.node)
        found = row if failed == visit.place else visit.services.db.one("journal.values", **failed._asdict())
        return jsonio.loads(found.input) if found else None

    envelope = base.having(upstream_outputs=lambda _: report, inputs=arguments)
    own = envelope.of(handler.node) if handler.node else envelope
    try:
        if handler.node and not visit.entry.progress.settled:
            own.memory.refresh()
        outcome = outcome_of(visit, "recovered", _value(handler, envelope, own, f"{slot}.expr"))
        due = handler.node and not (visit.reused and visit.reused.updated)
        update = updates.prepare(own, outcome.value, lambda: arguments_of(visit) or {}) if due else None
    except Fault as fault:
        fault.message += f" (This came from the handler of an earlier failure: {failure.message})"
        raise
    if (wired := handler.node) is None:
        return outcome

    def also(commit: Commit) -> None:
        if update:
            update(commit)
        note_wired(commit, visit, wired, outcome.text)

    return replace(outcome, also=also)


def note_wired(commit: Commit, visit: Visit, node: str, output: str | None) -> None:
    """A wired handler is a top-level node, which reads as its latest use ended."""
    place = Place(visit.place.run, "", node)
    entry = commit.entry(place)
    if output is None:
        commit.put(place, entry.advanced("failed"))
    else:
        commit.put(place, entry.advanced("succeeded"), output=output, started=visit.values["started"])


def noting_earlier_handlers(visit: Visit, reused: earlier.Earlier) -> Callable[[Commit], None]:
    """Gives what restores the outputs of the wired handlers that served a reused node, or its body."""
    graph, node = visit.graph, visit.place.node
    if reused.row.status == "recovered" and (handler := handler_of(visit)) and handler.node:
        outputs = {handler.node: reused.row.output}
    else:
        wired = [one.node for id in earlier.with_body(graph, node) for one in graph.possible_handlers(id) if one.node]
        rows = visit.services.db.all("journal.outputs", run=reused.visit.place.run, path="", nodes=wired)
        outputs = {row.node: row.output for row in rows}

    def note(commit: Commit) -> None:
        for id, output in outputs.items():
            note_wired(commit, visit, id, output)

    return note


def _value(handler: Handler, envelope: Envelope, own: Envelope, slot: str) -> Json:
    """`own` is the envelope of a wired node's own expressions."""
    visit = envelope.visit
    wired = visit.graph.nodes[handler.node] if handler.node else None
    if node := visit.graph.handler_call(handler):

        def arguments() -> Object:
            merged = envelope.merged(own.merged(node.kwargs, node.expr, "expr"), handler.expr, slot)
            return binding.injected(own, merged) if wired else merged

        raw = call(visit, node, arguments)
    elif isinstance(wired, Transform):
        raw = _over_transform(own.value(wired.expr, "expr"), handler, envelope, slot)
    else:
        assert handler.expr is not None
        return envelope.value(handler.expr, slot)
    if not isinstance(wired, Producer) or wired.return_expr is None:
        return raw
    output = own.returned(wired.return_expr, raw)
    keep_result(visit)
    return output


def _over_transform(value: Json, handler: Handler, envelope: Envelope, slot: str) -> Json:
    """A transform has no arguments, so the handler's `expr` is merged over its value."""
    extra: Object = envelope.merged({}, handler.expr, slot)
    if extra and not isinstance(value, dict):
        raise envelope.bad(slot, f'cannot be merged over {jsonio.type_name(value)}, which "{handler.node}" gave.')
    return value | extra if extra else value
