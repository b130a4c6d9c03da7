"""Finds, as a root run starts, all that its tree can reach."""

from stepweave.errors import Unavailable
from stepweave.mcp import catalog as mcp
from stepweave.runs.facts import Pins
from stepweave.runs.services import Services
from stepweave.states import bindings, catalog
from stepweave.store import flows, templates
from stepweave.tools.names import BUILTIN_NAMES


def pin(services: Services, name: str, version_id: str | None = None) -> tuple[Pins, list[str]]:
    """Also gives the Python tools that those flows call. Only the flow itself can be at an earlier version."""
    versions: dict[str, str] = {}
    named, wanted, template_names, bound = {flows.valid_name(name)}, {name}, set(), []
    tools: set[str] = set()
    remote: dict[str, mcp.RemoteTool] = {}
    last_rename = 0
    while wanted:
        if version_id and not versions:
            rows = services.db.all("flows.as_of", id=version_id)
        else:
            rows = services.db.all("flows.current", names=list(wanted))
        if rows and not versions:
            last_rename = rows[0].last_rename
        versions |= {row.name: row.id for row in rows}
        template_names |= {template for row in rows for template in row.templates}
        bound += [row.name for row in rows if row.bound and services.settings.states]
        called = {tool for row in rows for tool in row.tools} - BUILTIN_NAMES
        tools |= called & services.tools.signatures.keys()
        remote |= mcp.find(services.db, called - tools - remote.keys())
        wanted = called - tools - remote.keys() - named
        named |= wanted
    if name not in versions:
        raise flows.no_such_flow(services, name)

    found = bindings.of_flows(services.db, bound)
    states = {one.state for nodes in found.values() for binding in nodes.values() for one in binding.states}
    if len(hashes := catalog.hashes(services.db, states)) < len(states):
        raise Unavailable("A state that the flow binds was deleted just now. Try again.")
    written = {flow: {node: one.written() for node, one in nodes.items()} for flow, nodes in found.items()}
    texts, served = templates.texts(services, template_names), {tool: one.written() for tool, one in remote.items()}
    return Pins(versions, texts, written, hashes, name, mcp=served, last_rename=last_rename), sorted(tools)
