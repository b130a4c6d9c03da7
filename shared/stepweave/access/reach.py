"""What a key may touch: a caller its own runs, and a limited key its flows. Other keys are checked at no cost."""

from stepweave import jsonio
from stepweave.access.principal import Principal
from stepweave.check import shape
from stepweave.errors import Forbidden
from stepweave.flow.graph import tool_uses
from stepweave.flow.model import Flow
from stepweave.jsonio import Json
from stepweave.mcp import catalog as mcp
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.states import bindings
from stepweave.tools.builtins import BUILTINS


def require_run(services: Services, who: Principal, run: str | None) -> None:
    """Refuses a run of another starter like one that does not exist. A run belongs to the flow at its root."""
    if run is None:
        return
    if who.only_starter and not who.sees_runs_of(facts.run_facts(services, run).starter):
        raise facts.no_such_run(run)
    if who.flows is None:
        return
    owner = services.db.one("keys.run_owner", run=facts.run_facts(services, run).id)
    if not owner or not who.may_use(owner.flow):
        raise Forbidden(f'The key "{who.name}" is limited to other flows than that of run {run}.')


def may_call(services: Services, who: Principal, tool: str) -> bool:
    shared = tool in BUILTINS or tool in services.tools.signatures
    return who.may_use(tool) or shared or bool(mcp.find(services.db, [tool]))


def require_document(services: Services, who: Principal, document: Json) -> None:
    """Before it is checked or saved. One of the wrong shape passes, since nothing is looked up or stored for it."""
    if who.flows is None or not isinstance(flow := shape.read(document), Flow):
        return
    who.require_flow(flow.name)
    for node, _, tool in tool_uses(flow):
        if not may_call(services, who, tool):
            place = f'Node "{node.id}"' if node else "The flow's `on_error`"
            raise Forbidden(
                f"{place} calls {jsonio.dumps(tool[:80])}, which is neither a tool nor one of the flows that the key "
                f'"{who.name}" is limited to.'
            )
    # States are shared between flows, so a binding may be kept, moved or dropped, but not made or changed.
    stored = bindings.of_flows(services.db, [flow.name]).get(flow.name, {})
    granted = [one.written()["states"] for one in stored.values()]
    for id, carried in (flow.state_bindings or {}).items():
        if not isinstance(carried, dict) or carried.get("states") not in granted:
            who.require_all_flows(f"make or change the binding of node {jsonio.dumps(id[:80])}")
