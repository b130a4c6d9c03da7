"""Carries a flow's bindings in its file, and attaches them where it arrives."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from stepweave import expr, jsonio
from stepweave.errors import Finding, Invalid, StatesOff, StepweaveError, Unavailable
from stepweave.expr import Reads
from stepweave.expr.calls import subtrees
from stepweave.expr.syntax import operands
from stepweave.flow.model import Flow, Object
from stepweave.jsonio import Json
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.spelling import did_you_mean
from stepweave.states import bindings, catalog, rules
from stepweave.states.bindings import Planned
from stepweave.states.definition import Definition
from stepweave.states.model import ANY, Binding, BoundState, Path, shown
from stepweave.states.schemas import has_path
from stepweave.store import flows

KEY = "state_bindings"


@dataclass(frozen=True)
class Reattached:
    node: str
    attached: bool
    reason: str | None = None
    change: Literal["added", "changed", "removed"] | None = None
    """Null if the node's binding is as it was."""


def export(services: Services, name: str, version: int | None = None) -> str:
    """The document as it was written, and the sidecar if any of its nodes is bound."""
    row = flows.find(services, name, version)
    bound = _stored(services, name)
    carried = {
        node.id: bound[node.id].written()
        | {"fingerprints": {one.state: catalog.find(services, one.state).fingerprint for one in bound[node.id].states}}
        for node in (facts.version(services, row.id).plan.flow.nodes if bound else ())
        if node.id in bound
    }
    text: str = row.document
    if not carried:
        return text
    return f'{text.rstrip().removesuffix("}").rstrip()},\n  "{KEY}": {jsonio.dumps(carried)}\n}}\n'


def readable(sidecar: Object | None) -> dict[str, Binding]:
    """Gives those of a sidecar's bindings that have the right shape."""
    found = {}
    for node, carried in (sidecar or {}).items():
        with suppress(Invalid):
            found[node] = _read(carried)[0]
    return found


def plan(services: Services, flow: Flow, planned: Planned) -> tuple[list[Reattached], list[Finding]]:
    """Tells what making the sidecar all of the flow's bindings would change, and what forbids it. Stores nothing.

    `planned` has the bindings of the flows that are saved along with it.
    """
    sidecar, stored = flow.state_bindings or {}, _stored(services, flow.name)
    try:
        if sidecar:
            catalog.require_on(services)
    except StatesOff as error:
        return [], [Finding("state_ref", f"`{KEY}`: {error}")]
    given, faults = drafted(services, flow)
    ids = [node.id for node in flow.nodes]
    for node in (node for node in sidecar if node not in ids):
        hint = did_you_mean(node, ids) or " Remove its binding."
        faults.append(Finding("state_ref", f"`{KEY}`: the flow has no node {jsonio.dumps(node[:80])}.{hint}"))
    report = [_attached(node, binding, stored) for node, binding in given.items()]
    faulty = {fault.node for fault in faults}
    for node in (one.node for one in report if one.change and one.node not in faulty):
        try:
            binding = _still_fitting(services, sidecar[node])
            fault = bindings.second_writer(services, services.db, binding, {**planned, flow.name: given})
        except Invalid as error:
            fault = Finding("state_ref", f"{error} Mend the binding, and delete its `fingerprints`.")
        if fault:
            faults.append(_at(node, fault))
    return report + _removed(stored, sidecar), faults


def attach(services: Services, flow: str, sidecar: Object) -> list[Reattached]:
    """Removes the bindings that the sidecar lacks, and makes each of its own that can be made."""
    stored, report = _stored(services, flow), []
    for one in (removed := _removed(stored, sidecar)):
        services.db.all("bindings.delete", flow=flow, node=one.node)
    for node, carried in sidecar.items():
        try:
            catalog.require_on(services)
            bindings.put(services, flow, node, binding := _still_fitting(services, carried))
            report.append(_attached(node, binding, stored))
        except StepweaveError as error:
            if isinstance(error, Unavailable) and not isinstance(error, StatesOff):
                raise
            report.append(Reattached(node, False, " ".join(str(error).split())))
    return report + removed


def drafted(services: Services, flow: Flow) -> tuple[dict[str, Binding], list[Finding]]:
    """The sidecar of an editor's draft: the bindings that can be read, and all that is wrong with any."""
    found: dict[str, Binding] = {}
    faults: list[Finding] = []
    for node in (node for node in flow.nodes if node.id in (flow.state_bindings or ())):
        try:
            found[node.id] = _read((flow.state_bindings or {})[node.id])[0]
            own = list(bindings.faults_of(services, services.db, node, found[node.id]))
        except Invalid as error:
            own = error.errors or [Finding("schema", str(error))]
        faults += [_at(node.id, one) for one in own]
    return found, faults


def _at(node: str, fault: Finding) -> Finding:
    return Finding(fault.code, f'Node "{node}": `binding`: {fault.message}', node)


def _stored(services: Services, flow: str) -> dict[str, Binding]:
    """While states are off a flow's bindings are out of sight, so a file neither gains nor removes them."""
    return bindings.of_flows(services.db, [flow]).get(flow, {}) if services.settings.states else {}


def _attached(node: str, binding: Binding, stored: Mapping[str, Binding]) -> Reattached:
    if node not in stored:
        return Reattached(node, True, change="added")
    same = jsonio.dumps(binding.written()) == jsonio.dumps(stored[node].written())
    return Reattached(node, True, change=None if same else "changed")


def _removed(stored: Mapping[str, Binding], sidecar: Object) -> list[Reattached]:
    return [Reattached(node, False, "The file does not have it.", "removed") for node in stored if node not in sidecar]


def _read(carried: Json) -> tuple[Binding, Object]:
    if not isinstance(carried, dict) or not isinstance(fingerprints := carried.get("fingerprints", {}), dict):
        raise Invalid("A carried binding is an object with `states` and `fingerprints`.")
    own = {key: value for key, value in carried.items() if key != "fingerprints"}
    return Binding.read(own, "The binding"), fingerprints


def _still_fitting(services: Services, carried: Json) -> Binding:
    binding, fingerprints = _read(carried)
    for bound in binding.states:
        definition = catalog.find(services, bound.state)
        # One that was written by hand has no fingerprint, and is taken as the bindings route would take it.
        if fingerprints.get(bound.state, definition.fingerprint) == definition.fingerprint:
            continue
        for path in _bound_paths(bound, definition):
            if not has_path(definition.schema, path):
                raise Invalid(f'The schema of "{bound.state}" has changed, and no longer has {shown(path)}.')
    return binding


def _bound_paths(bound: BoundState, definition: Definition) -> Iterator[Path]:
    """What the binding's jq reads of the record, and the paths that it writes as literals or declares."""
    for text in bound.custom_jq():
        yield from _leaves((expr.reads(text) or {}).get("record"), ())
    for update in bound.updates:
        if update.jq is None:
            yield from rules.writer_of("", "", bound, update, definition).paths
            continue
        for node in subtrees(expr.parse(update.jq) or ()):
            match node:
                case (("const", "path"), ("collect", steps)):
                    yield tuple(step[1] if step[0] == "const" else ANY for step in operands(steps, "comma"))


def _leaves(reads: Reads, path: Path) -> Iterator[Path]:
    yield path
    for key, below in (reads or {}).items():
        yield from _leaves(below, (*path, key))
