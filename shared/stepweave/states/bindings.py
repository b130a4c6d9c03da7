"""Which states each node reads and writes. A binding is kept by the names of its flow and node, across versions."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from stepweave import jsonio, paging
from stepweave.db.session import Queries, Row
from stepweave.errors import Conflict, Finding, Invalid, NotFound
from stepweave.flow.model import NAME, Calling, Flow, Node
from stepweave.paging import Page
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.spelling import did_you_mean
from stepweave.states import catalog, model, rules
from stepweave.states.definition import Definition
from stepweave.states.model import Binding, BoundState
from stepweave.store import flows

Planned: TypeAlias = Mapping[str, Mapping[str, Binding]]
"""By flow and node, all the bindings that some flows are about to have."""


@dataclass(frozen=True)
class NodeBinding:
    flow: str
    node: str
    states: list[BoundState]


@dataclass(frozen=True)
class Removed:
    removed: int


def put(services: Services, flow: str, node: str, binding: Binding) -> NodeBinding:
    target = _node(services, flow, node)
    with services.db.transaction() as db:
        db.all("states.lock_definitions")
        _save(services, db, flow, target, binding)
    return NodeBinding(flow, node, binding.states)


def move(services: Services, flow: str, from_node: str, to_node: str) -> NodeBinding:
    """For a node that was renamed. The flow's current version must have `to_node`."""
    target = _node(services, flow, to_node)
    with services.db.transaction() as db:
        db.all("states.lock_definitions")
        own = of_flows(db, [flow]).get(flow, {})
        if from_node not in own:
            raise _unbound(flow, from_node)
        if to_node in own and to_node != from_node:
            raise Conflict(f'Node "{to_node}" of "{flow}" already has a binding. Delete that first.')
        db.all("bindings.delete", flow=flow, node=from_node)
        _save(services, db, flow, target, own[from_node])
    return NodeBinding(flow, to_node, own[from_node].states)


def get(services: Services, flow: str, node: str) -> NodeBinding:
    if binding := of_flows(services.db, [flows.valid_name(flow)]).get(flow, {}).get(node):
        return NodeBinding(flow, node, binding.states)
    raise _unbound(flow, node)


def delete(services: Services, flow: str, node: str | None = None) -> Removed:
    """Without a node, all of the flow's."""
    if node is not None:
        get(services, flow, node)
    with services.db.transaction() as db:
        return Removed(len(db.all("bindings.delete", flow=flows.valid_name(flow), node=node)))


def list_bindings(
    services: Services,
    *,
    flow: str | None = None,
    state: str | None = None,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[NodeBinding]:
    if (flow is not None and not NAME.fullmatch(flow)) or (state is not None and not model.NAME.fullmatch(state)):
        return Page([], None)
    after = dict(zip(("after_flow", "after_node"), paging.pair_cursor(cursor), strict=True))
    return paging.page(
        services.db.all("bindings.list", flow=flow, state=state, **after, limit=limit + 1),
        limit,
        lambda row: NodeBinding(row.flow, row.node, _binding(row).states),
        lambda row: paging.pair(row.flow, row.node),
        lambda row: len(row.binding),
    )


def of_flows(db: Queries, names: Collection[str]) -> dict[str, dict[str, Binding]]:
    found: dict[str, dict[str, Binding]] = {}
    for row in db.all("bindings.of_flows", flows=list(names)) if names else ():
        found.setdefault(row.flow, {})[row.node] = _binding(row)
    return found


def uses_of(db: Queries, state: str) -> list[tuple[str, str, BoundState]]:
    rows = db.all("bindings.of_state", state=state)
    return [(row.flow, row.node, bound) for row in rows for bound in _binding(row).states if bound.state == state]


def replace_all(services: Services, db: Queries, flow: Flow, given: Mapping[str, Binding], planned: Planned) -> None:
    """Makes `given` all of the flow's bindings, in the caller's transaction."""
    db.all("states.lock_definitions")
    db.all("bindings.delete", flow=flow.name, node=None)
    for node in (node for node in flow.nodes if node.id in given):
        _save(services, db, flow.name, node, given[node.id], {**planned, flow.name: given})


def second_writer(services: Services, db: Queries, binding: Binding, planned: Planned) -> Finding | None:
    """Finds a path of the binding's states with one writer too many, once `planned` has replaced what is stored."""
    for name, definition in _definitions(services, db, binding).items():
        if not any(rule.regime == "single" for one in definition.attached.values() for rule in one.template.regimes):
            continue
        kept = [use for use in uses_of(db, name) if use[0] not in planned]
        coming = [
            (flow, node, bound)
            for flow, nodes in planned.items()
            for node, one in nodes.items()
            for bound in one.states
            if bound.state == name and bound.updates and not any(rules.binding_faults(bound, definition))
        ]
        if fault := next(rules.second_writers(definition, kept + coming), None):
            return fault
    return None


def faults_of(services: Services, db: Queries, node: Node, binding: Binding) -> Iterator[Finding]:
    definitions = _definitions(services, db, binding)
    for bound in binding.states:
        if bound.state in definitions:
            yield from rules.binding_faults(bound, definitions[bound.state])
        else:
            yield Finding("state_ref", str(catalog.no_such_state(db, bound.state)))
        if bound.input_injections and not isinstance(node, Calling):
            problem = f"A {node.type} has no arguments to inject into. Read `.states` or call `tjq_…` in its jq."
            yield Finding("schema", problem)


def _definitions(services: Services, db: Queries, binding: Binding) -> dict[str, Definition]:
    declared = catalog.hashes(db, [bound.state for bound in binding.states])
    return {name: catalog.by_hash(services, hash, db) for name, hash in declared.items()}


def _save(
    services: Services, db: Queries, flow: str, node: Node, binding: Binding, planned: Planned | None = None
) -> None:
    if faults := list(faults_of(services, db, node, binding)):
        raise Invalid(f'The binding of node "{node.id}" was not stored.', faults)
    states = list(_definitions(services, db, binding))
    db.all("bindings.save", flow=flow, node=node.id, binding=jsonio.dumps(binding.written()), states=states)
    if fault := second_writer(services, db, binding, planned or {}):
        raise Conflict(fault.message)


def _node(services: Services, flow: str, id: str) -> Node:
    document: Flow = facts.version(services, flows.find(services, flow).id).plan.flow
    nodes = {node.id: node for node in document.nodes}
    if id not in nodes:
        raise NotFound(f'The flow "{flow}" has no node {jsonio.dumps(id[:80])}.{did_you_mean(id, nodes)}')
    return nodes[id]


def _binding(row: Row) -> Binding:
    return Binding.model_validate(jsonio.loads(row.binding))


def _unbound(flow: str, node: str) -> NotFound:
    return NotFound(f'Node {jsonio.dumps(node[:80])} of "{flow}" has no binding.')
