"""Tells the checks of a flow about its states."""

from stepweave import expr
from stepweave.check.catalog import StateCatalog
from stepweave.flow.graph import tool_uses
from stepweave.flow.model import NAME, Flow
from stepweave.runs.services import Services
from stepweave.states import bindings, catalog
from stepweave.states.model import Binding, BoundState


def state_catalog(services: Services, flow: Flow, instead: dict[str, Binding] | None = None) -> StateCatalog:
    """`instead` takes the place of the flow's stored bindings."""
    if not services.settings.states:
        return StateCatalog((), {}, {}, {}, {})
    calls = [(node.id, name) for node, _, name in tool_uses(flow) if node and NAME.fullmatch(name)]
    found = bindings.of_flows(services.db, {flow.name, *(name for _, name in calls)})
    stored = found.get(flow.name, {}) if instead is None else instead
    own = {node.id: stored[node.id].states for node in flow.nodes if node.id in stored}
    hashes = catalog.hashes(services.db, {one.state for states in own.values() for one in states})
    own = {node: [one for one in states if one.state in hashes] for node, states in own.items()}

    written = {node: {one.state for one in states if one.updates} for node, states in own.items()}
    for node, name in calls:
        inner = (one for binding in found.get(name, {}).values() for one in binding.states)
        written.setdefault(node, set()).update(one.state for one in inner if one.updates)
    return StateCatalog(
        declared={*catalog.names(services.db), *hashes},
        schemas={name: catalog.by_hash(services, hash).schema for name, hash in hashes.items()},
        bound={node: [one.state for one in states] for node, states in own.items()},
        read={node: [one.state for one in states if _reads_its_record(one)] for node, states in own.items()},
        written=written,
    )


def _reads_its_record(bound: BoundState) -> bool:
    """Whether an injection reads the node's view. An update reads the record as it is at the commit."""
    return any(
        one.jq is None or "record" in (expr.reads(one.jq) or ()) or expr.state_calls(one.jq)
        for one in bound.input_injections
    )
