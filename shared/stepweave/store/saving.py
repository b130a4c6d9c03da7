"""Checks a flow against what is stored, and saves it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from stepweave import jsonio
from stepweave.check import Report, check, shape
from stepweave.check.catalog import Catalog
from stepweave.db.session import Queries
from stepweave.errors import Finding, Invalid, Overtaken
from stepweave.flow.graph import tool_uses
from stepweave.flow.model import NAME, Flow
from stepweave.flow.slots import template_names
from stepweave.ids import new_id
from stepweave.jsonio import Json
from stepweave.mcp import catalog as mcp
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.states import bindings, sidecar
from stepweave.states.bindings import Planned
from stepweave.states.checking import state_catalog
from stepweave.states.sidecar import Reattached
from stepweave.store import flows, templates
from stepweave.tools.builtins import BUILTINS
from stepweave.tools.signature import Signature, flow_signature

_CARD_CHARACTERS = 2000


@dataclass(frozen=True)
class Saved:
    kind: Literal["flow", "node"]
    name: str
    version: int
    warnings: list[Finding]
    bindings: list[Reattached] = field(default_factory=list)
    """What became of each binding that the file carried, and of each that it removed."""


def catalog_for(
    services: Services, document: Json, along_with: Iterable[Signature] = (), *, draft: bool = False
) -> Catalog:
    """The tools, and those stored flows and templates that the document names.

    `along_with` are flows that are being saved together with it. The bindings of a `draft` are those of its sidecar.
    """
    tools = {flow.name: flow for flow in along_with} | services.tools.signatures | BUILTINS
    flow = shape.read(document)
    if not isinstance(flow, Flow):
        return Catalog(tools)
    tools |= mcp.signatures(services.db, {name for _, _, name in tool_uses(flow)} - services.tools.signatures.keys())
    others = {name for _, _, name in tool_uses(flow) if NAME.fullmatch(name)} - tools.keys() - {flow.name}
    for row in services.db.all("flows.current", names=list(others)) if others else ():
        tools[row.name] = flow_signature(facts.version(services, row.id).plan.flow)
    suggestions = [*flows.names(services), *mcp.signatures(services.db)] if others - tools.keys() else ()
    states = state_catalog(services, flow, sidecar.drafted(services, flow)[0] if draft else None)
    return Catalog(tools, templates.texts(services, template_names(flow)), suggestions, states)


def validate(
    services: Services, document: Json, along_with: Iterable[Signature] = (), *, draft: bool = False
) -> Report:
    report = check(document, catalog_for(services, document, along_with, draft=draft))
    if draft and services.settings.states and isinstance(flow := shape.read(document), Flow):
        faults = sidecar.drafted(services, flow)[1]
        return Report(report.errors + faults, report.warnings) if faults else report
    return report


def save(
    services: Services,
    text: str,
    along_with: Iterable[Signature] = (),
    *,
    attach: bool = False,
    baton: str | None = None,
    base_version: int | None = None,
    draft: bool = False,
    planned: Planned | None = None,
    first: Callable[[Queries], None] | None = None,
) -> Saved:
    """A refused document stores nothing. With `attach`, its sidecar's bindings replace the flow's where they can.

    `baton` is the definition that the flow was translated from. With `base_version`, the flow must still be at
    that version, where 0 means that it does not exist. The sidecar of a `draft` replaces all the flow's bindings, and
    they are saved with it or not at all; `planned` has those of `along_with`. `first` is done in the same transaction.
    """
    document = jsonio.parse(text, "The flow")
    report = validate(services, document, along_with, draft=draft)
    compiled = report.require()
    flow, machine = compiled.plan.flow, compiled.machine
    if sidecar.KEY in document:
        text = jsonio.dumps({key: value for key, value in document.items() if key != sidecar.KEY})

    drafted = sidecar.drafted(services, flow)[0] if draft else {}

    flows.install(services, machine)
    with services.db.transaction() as db:
        if first:
            first(db)
        row = db.one(
            "flows.save",
            id=new_id(),
            name=flow.name,
            document=text,
            baton=baton,
            machine=machine.hash,
            **derived(flow),
        )
        if base_version not in (None, row.version - 1):
            raise _overtaken(flow.name, base_version or 0, row.version - 1)
        if draft and services.settings.states:
            bindings.replace_all(services, db, flow, drafted, planned or {})
    carried = flow.state_bindings or {}
    if draft or not (carried or attach):
        return Saved(flow.kind, flow.name, row.version, report.warnings)
    if not attach:
        left = [Reattached(node, False, "It was not asked for. Upload with `attach`.") for node in carried]
        return Saved(flow.kind, flow.name, row.version, report.warnings, left)
    attached = sidecar.attach(services, flow.name, carried)
    # Reads of the states can be checked only now, too late to refuse the save.
    report = validate(services, document, along_with)
    return Saved(flow.kind, flow.name, row.version, report.errors + report.warnings, attached)


def publish(services: Services, text: str) -> Saved:
    """Saves a flow with exactly the bindings of its sidecar. If one of them cannot be made, nothing is saved."""
    flow = shape.read(jsonio.parse(text, "The flow"))
    report, faults = sidecar.plan(services, flow, {}) if isinstance(flow, Flow) else ([], [])
    if faults:
        raise Invalid("The flow was not saved, because its bindings cannot be made.", faults)
    return replace(save(services, text, draft=True), bindings=report)


def derived(flow: Flow) -> dict[str, Json]:
    """The columns of a version that follow from its document."""
    card = {"description": flow.description, "folder": flow.folder, "icon": flow.icon}
    return {
        "kind": flow.kind,
        "card": jsonio.dumps({key: value and value[:_CARD_CHARACTERS] for key, value in card.items()}),
        "tools": sorted({name for _, _, name in tool_uses(flow)}),
        "templates": sorted(template_names(flow)),
    }


def _overtaken(name: str, base: int, current: int) -> Overtaken:
    if not base:
        return Overtaken(f'There is already a flow "{name}". Nothing was saved.')
    since = f"saved as version {current}" if current else "deleted"
    return Overtaken(f'The flow "{name}" has been {since} since you opened version {base}. Nothing was saved.')


def roll_back(services: Services, name: str, version: int) -> Saved:
    """Saves an earlier version again as the newest, so the history only ever grows."""
    earlier = flows.find(services, name, version)
    return save(services, named(earlier.document, name), baton=earlier.baton)


def named(text: str, name: str) -> str:
    """A stored document under its flow's present name."""
    document = jsonio.loads(text)
    return text if document["name"] == name else jsonio.dumps(document | {"name": name})
