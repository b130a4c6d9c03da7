"""Decides whether what an earlier attempt made of a node still stands.

It does if the node is written as it was, and reads what it read. The run's id, the time and the states do not count:
they differ in every attempt, not least through the node's own updates. Under `only_failed` it stands however it is
written now, unless something failed in it, or it reads what has come out differently. A node that does not stand is
done again, and `earlier_calls` may still spare it its call.
"""

from collections.abc import Iterable, Iterator

from stepweave import expr, jsonio
from stepweave.expr import Reads
from stepweave.flow.model import Conditional, Expression, Loop, Map, Node, ToolNode
from stepweave.flow.slots import node_slots
from stepweave.jsonio import Json
from stepweave.nodes import earlier
from stepweave.nodes.earlier import Earlier
from stepweave.nodes.envelope import node_envelope
from stepweave.nodes.perform import is_flow
from stepweave.nodes.visit import Visit
from stepweave.runs import facts
from stepweave.runs.journal import Values

_IDLE = {"description", "ui", "inputs", "wait", "retry", "timeout_seconds", "on_error", "on_item_error", "router"}
_IDLE |= {"parallel", "max_concurrency", "max_items", "max_runs", "refresh_states"}
"""Fields that do not change what a node gave when it finished."""
_COMPARED = ("flow_graph_kwargs", "upstream_outputs", "outputs", "iterate")


def standing(visit: Visit) -> Earlier | None:
    """Gives the entry that the node can take as it is."""
    only_failed, superseded = earlier.only_failed(visit), False
    for one in earlier.entries(visit):
        if one.row.output is None or one.row.discarded:
            superseded |= one.row.status == "failed" or visit.place.node in visit.graph.members
        elif ((only_failed or superseded) and one.flawed()) or not one.has_subjects_of(visit):
            superseded = True
        elif _unchanged(visit, one) or (only_failed and not superseded and _unaffected(visit, one.visit)):
            return one if not one.row.input or earlier.claim(visit, one.key) else None
    return None


def carried_values(visit: Visit, one: Earlier) -> Values:
    """Gives what a reused node keeps beside its output, so that a further retry finds its call."""
    values: Values = {"flawed": one.flawed()}
    node = visit.graph.nodes[visit.place.node]
    if not one.row.input or not isinstance(node, ToolNode) or node.tool != one.tool:
        return values
    if one.result is not None:
        values["result"] = one.result
    elif node.return_expr is None and one.row.status != "recovered":
        return values  # Its output would pass for the call's own result.
    values["input"], values["key"] = one.row.input, one.key
    return values


def kept_items(visit: Visit, input: Expression) -> list[Json] | None:
    """Gives a loop's earlier items under `only_failed`, unless its `input` has been mended or reads other values.

    Evaluating it again could lose the very items that failed, as when it reads a queue that the loop has emptied.
    """
    for one in earlier.entries(visit) if earlier.only_failed(visit) else ():
        was = one.visit.graph.nodes[visit.place.node]
        if not isinstance(was, Loop | Map) or (was.input, _text(one.visit, was.input)) != (input, _text(visit, input)):
            return None
        if items := earlier.items(visit, one.visit.place):
            return items if _agree(visit, one.visit.load(), _read_by(visit, [input])) else None
    return None


def updated_before(visit: Visit, output: str) -> bool:
    """Whether a loop or sub-flow that was gone through again has only come to the result that it had."""
    return any(one.row.output == output for one in earlier_passes(visit))


def earlier_passes(visit: Visit) -> Iterator[Earlier]:
    """Gives the entries in which a loop or sub-flow has succeeded before, and made its updates. The latest is first."""
    node = visit.graph.nodes[visit.place.node]
    if isinstance(node, Loop | Map) or (isinstance(node, ToolNode) and is_flow(visit, node.tool)):
        yield from (
            one for one in earlier.entries(visit) if one.row.status == "succeeded" and one.has_subjects_of(visit)
        )


def _unchanged(visit: Visit, one: Earlier) -> bool:
    node = visit.place.node
    handled = one.row.status == "recovered" or isinstance(visit.graph.nodes[node], Loop | Map)
    if [*_written(visit, node, handled)] != [*_written(one.visit, node, handled)]:
        return False
    return _agree(visit, one.visit.load(), _reads(visit, node, handled))


def _unaffected(visit: Visit, before: Visit) -> bool:
    """Whether all that the node reads, as it was written or as it is, has come out the same.

    Nodes that only one of the versions has, or lets it see, do not count. Nor does an item's position.
    """
    id = visit.place.node
    if type(visit.graph.nodes[id]) is not type(before.graph.nodes[id]):
        return False
    reads = expr.merge(_reads(visit, id, False), _reads(before, id, False))
    wanted = {key: None if reads is None else reads.get(key, {}) for key in _COMPARED}
    now, then = ({*one.graph.inputs[one.graph.upstream_owner(id)]} for one in (visit, before))
    visible = set.intersection(*({*one.graph.ids(one.graph.visible(id))} for one in (visit, before)))
    rewired = _only(wanted["upstream_outputs"], now ^ then)
    wanted["outputs"] = _only(expr.merge(wanted["outputs"], rewired), visible)
    wanted["upstream_outputs"] = _only(wanted["upstream_outputs"], now & then)
    wanted["iterate"] = _without_position(wanted["iterate"], visit.place.path.count(":"))
    return _agree(visit, before.load(), {key: below for key, below in wanted.items() if below != {}})


def _only(outputs: Reads, nodes: set[str]) -> Reads:
    return {node: outputs and outputs[node] for node in nodes if outputs is None or node in outputs}


def _without_position(iterate: Reads, depth: int) -> Reads:
    if not depth:
        return {}
    read = dict.fromkeys(("item", "prior_outputs", "parent")) if iterate is None else iterate
    kept = {key: below for key, below in read.items() if key != "iteration"}
    return kept | {"parent": _without_position(kept["parent"], depth - 1)} if "parent" in kept else kept


def _written(visit: Visit, id: str, handled: bool) -> Iterator[object]:
    """All that defines a node: its fields, the templates and flows that it uses, its handlers and its body."""
    graph, pins = visit.graph, facts.pins(visit.services, visit.facts)
    for node in _with_wired(visit, id, handled):
        yield repr(sorted((key, value) for key, value in vars(node).items() if key not in _IDLE))
        if isinstance(node, ToolNode) and is_flow(visit, node.tool):
            yield {name: version for name, version in pins.flows.items() if name != pins.ambient}, pins.templates
    yield [_text(visit, one) for one in _expressions(visit, id, handled)]
    yield repr(graph.possible_handlers(id)) if handled else None
    for member in graph.members.get(id, ()):
        yield graph.inputs[member], graph.nodes[member].wait
        yield from _written(visit, member, True)


def _reads(visit: Visit, id: str, handled: bool) -> Reads:
    """What a node reads of its envelope, and through it what its body does."""
    found = _read_by(visit, _expressions(visit, id, handled))
    for member in visit.graph.members.get(id, ()):
        if (inner := _reads(visit, member, True)) is None:
            return None
        iterate = inner.get("iterate", {})
        found = expr.merge(found, {**inner, "iterate": None if iterate is None else iterate.get("parent", {})})
    return found


def _with_wired(visit: Visit, id: str, handled: bool) -> list[Node]:
    wired = [one.node for one in visit.graph.possible_handlers(id) if one.node] if handled else []
    return [visit.graph.nodes[one] for one in (id, *wired)]


def _expressions(visit: Visit, id: str, handled: bool) -> Iterator[Expression | None]:
    for node in _with_wired(visit, id, handled):
        # A router routes anew on the verdict that it reuses.
        own = [(name, sees, given) for name, sees, given in node_slots(node) if sees != "results"]
        yield from (given for name, _, given in own if isinstance(node, Conditional) or "." not in name)
        if isinstance(node, Loop | Map) and not isinstance(node.collect, str):
            yield node.collect
    yield from (one.expr for one in visit.graph.possible_handlers(id) if handled)


def _text(visit: Visit, given: Expression | None) -> str:
    if given is None or isinstance(given, str):
        return given or "null"
    return facts.pins(visit.services, visit.facts).templates.get(given.template, ".")


def _read_by(visit: Visit, expressions: Iterable[Expression | None]) -> Reads:
    return expr.merge({}, *(expr.reads(_text(visit, one)) for one in expressions))


def _agree(visit: Visit, before: Visit, reads: Reads) -> bool:
    wanted = {key: None if reads is None else reads[key] for key in _COMPARED if reads is None or key in reads}
    now, then = (
        jsonio.dumps([expr.prune(parts[key](below), below) for key, below in wanted.items()])
        for parts in (node_envelope(one).parts for one in (visit, before))
    )
    return now == then
