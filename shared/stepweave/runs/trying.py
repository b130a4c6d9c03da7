"""Calls one tool by itself, as a real run of a flow that is generated for it."""

from dataclasses import replace

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.flow.lowering import AGENT, agent_tools
from stepweave.flow.model import NAME, Object
from stepweave.ids import derived_id, new_id
from stepweave.mcp import catalog as mcp
from stepweave.runs import facts, pinning, start
from stepweave.runs.facts import Pins, RunFacts, Version
from stepweave.runs.mint import Mint
from stepweave.runs.services import Services
from stepweave.store import flows, listing, saving
from stepweave.tools.builtins import BUILTINS

_LISTED_AS = "try:"
"""What the run's `flow` starts with. No flow's name can."""


def try_tool(services: Services, name: str, arguments: Object, *, starter: str | None = None) -> str:
    """Returns the run's id once it is committed. Arguments that do not fit fail the run, as they would in a flow."""
    name = listing.tool(services, name).name
    text = jsonio.dumps_within_limits(arguments, f'The input of "{name}"')
    reachable = agent_tools(name, arguments)
    if strays := [one for one in reachable if not NAME.fullmatch(one)]:
        raise Invalid(f"`tools` holds {jsonio.dumps(strays[0][:80])}, which cannot name a tool.")
    called = list(dict.fromkeys([name, *reachable]))
    version = _version(services, _document(name, reachable), called)
    pins, tools = _pinned(services, version, called)

    id = new_id()
    run = RunFacts(id, version.id, version.machine, id, 0, None, id, False, False, tools, starter=starter)
    start.start_root(services, run, _LISTED_AS + name, text, Mint(), pins)
    return id


def _document(tool: str, reachable: list[str]) -> Object:
    """The arguments are the run's input, so they are pruned with it. Only an agent's tools must be literal."""
    node: Object = {"id": "tried", "type": "tool", "tool": tool, "expr": ".flow_graph_kwargs"}
    if tool == AGENT and reachable:
        node["kwargs"] = {"tools": reachable}
    return {"kind": "flow", "name": f"try-{derived_id(tool)}", "nodes": [node], "edges": []}


def _version(services: Services, document: Object, called: list[str]) -> Version:
    """Tries of one tool share a version. Its machine is installed each time, since a prune may have removed it."""
    compiled = saving.validate(services, document).require("The call")
    text, machine = jsonio.dumps(document), flows.install(services, compiled.machine)
    id = derived_id(text, machine)
    services.db.all("trying.save", id=id, name=document["name"], document=text, machine=machine, tools=called)
    return facts.version(services, id)


def _pinned(services: Services, version: Version, called: list[str]) -> tuple[Pins, list[str]]:
    """A flow that is tried sees the records that it would see if it were run itself."""
    own = version.plan.flow.name
    pins, tools = Pins({own: version.id}, {}, ambient=own), set()
    for name in (name for name in called if name not in BUILTINS):
        if name in services.tools.signatures:
            tools.add(name)
            continue
        if remote := mcp.find(services.db, [name]).get(name):
            pins = replace(pins, mcp=pins.mcp | {name: remote.written()})
            continue
        more, its_tools = pinning.pin(services, name)
        tools.update(its_tools)
        pins = replace(
            pins,
            flows=more.flows | pins.flows,
            templates=more.templates | pins.templates,
            bindings=more.bindings | pins.bindings,
            states=more.states | pins.states,
            mcp=more.mcp | pins.mcp,
            last_rename=more.last_rename,
            ambient=name if name == called[0] else own,
        )
    return pins, sorted(tools)
