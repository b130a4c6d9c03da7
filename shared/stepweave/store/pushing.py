"""Checks flows and jq templates together, and saves those that differ from what is stored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from stepweave import expr, jsonio
from stepweave.check import check, shape
from stepweave.errors import Finding, Invalid, NotFound
from stepweave.flow.model import NAME, NAME_RULE, Flow, Object
from stepweave.flow.schemas import schema_fault
from stepweave.jsonio import Json
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.spelling import listed
from stepweave.states import bindings, sidecar
from stepweave.states.bindings import Planned
from stepweave.states.sidecar import Reattached
from stepweave.store import flows, saving, templates
from stepweave.tools.signature import Signature, flow_signature


@dataclass(frozen=True)
class FlowText:
    file: str
    text: str


@dataclass(frozen=True)
class JqText:
    file: str
    name: str
    jq: str


@dataclass(frozen=True)
class Push:
    flows: Sequence[FlowText] = ()
    templates: Sequence[JqText] = ()
    along_with: Sequence[Signature] = ()
    """Flows that these call, and that another push brings."""
    dry_run: bool = False
    definitions: bool = False
    other_bindings: Mapping[str, Object] = field(default_factory=dict)
    """The sidecars of flows that another push brings, by name."""


@dataclass(frozen=True)
class PushedFile:
    file: str
    status: Literal["saved", "unchanged", "would_save", "invalid"]
    version: int | None = None
    """That of a flow which is saved or unchanged. Templates have none."""
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    definition: Object | None = None
    """If asked for: a valid flow's Step Functions definition, with placeholder ARNs."""
    bindings: list[Reattached] = field(default_factory=list)
    """Of a valid flow: each binding that it carries, and each that it removes."""


@dataclass(frozen=True)
class Pushed:
    files: list[PushedFile]
    """The templates and then the flows, each in the order given."""


def push(services: Services, given: Push) -> Pushed:
    """Saves nothing unless every file is valid, and all its bindings can be made. Repeating it saves nothing twice.

    A file's bindings become all of its flow's bindings.
    """
    documents = [jsonio.parse(one.text, one.file) for one in given.flows]
    shaped = [(one.file, shape.read(document)) for one, document in zip(given.flows, documents, strict=True)]
    _require_distinct([(file, flow.name) for file, flow in shaped if isinstance(flow, Flow)])
    _require_distinct([(one.file, one.name) for one in given.templates])
    known = [_usable(one) for one in (*given.along_with, *filter(None, map(signature_of, documents)))]
    texts = {one.name: _unix(one.jq) for one in given.templates}
    sidecars = {flow.name: flow.state_bindings for _, flow in shaped if isinstance(flow, Flow)}
    planned = {name: sidecar.readable(one) for name, one in {**given.other_bindings, **sidecars}.items()}

    jq_files = [_check_template(services, one) for one in given.templates]
    flow_files = [
        _check_flow(services, one.file, document, known, texts, planned, define=given.definitions)
        for one, document in zip(given.flows, documents, strict=True)
    ]
    if given.dry_run:
        return Pushed(jq_files + flow_files)
    if errors := [in_file(one.file, error) for one in jq_files + flow_files for error in one.errors]:
        raise Invalid("Nothing was saved.", errors)

    done = []
    for template, found in zip(given.templates, jq_files, strict=True):
        if found.status == "would_save":
            templates.save(services, template.name, texts[template.name])
            found = replace(found, status="saved")
        done.append(found)
    for source, (_, flow), found in zip(given.flows, shaped, flow_files, strict=True):
        if found.status == "would_save":
            assert isinstance(flow, Flow)
            if version := found.version:
                with services.db.transaction() as db:
                    bindings.replace_all(services, db, flow, planned[flow.name], planned)
            else:
                version = saving.save(services, source.text, known, draft=True, planned=planned).version
            found = replace(found, status="saved", version=version)
        done.append(found)
    return Pushed(done)


def signature_of(document: Json) -> Signature | None:
    """A flow of the wrong shape has one too, so that its own faults are reported and not its absence."""
    if isinstance(flow := shape.read(document), Flow):
        return flow_signature(flow)
    name = document.get("name") if isinstance(document, dict) else None
    return Signature(name) if isinstance(name, str) else None


def in_file(file: str, finding: Finding) -> Finding:
    return replace(finding, message=f"In {file}: {finding.message}")


def _require_distinct(named: list[tuple[str, str]]) -> None:
    files: dict[str, list[str]] = {}
    for file, name in named:
        files.setdefault(name, []).append(file)
    for name, group in files.items():
        if len(group) > 1:
            raise Invalid(f'{listed(group)} all define "{name[:80]}". Keep one.')


def _usable(flow: Signature) -> Signature:
    """A broken schema is its own flow's fault, and not that of its callers."""
    schemas = (flow.input_schema, flow.output_schema)
    return Signature(flow.name) if any(one is not None and schema_fault(one) for one in schemas) else flow


def _check_template(services: Services, given: JqText) -> PushedFile:
    if not NAME.fullmatch(given.name):
        message = f"{jsonio.dumps(given.name[:80])} cannot name a template: {NAME_RULE}."
        return PushedFile(given.file, "invalid", errors=[Finding("schema", message)])
    jq = _unix(given.jq)
    # Its users supply its variables, so any `$name` may be free here.
    if fault := expr.syntax_error(jq, set(re.findall(r"\$(?!__)([A-Za-z_]\w*)", jq, re.ASCII))):
        return PushedFile(given.file, "invalid", errors=[Finding("jq_syntax", f"It is not valid jq: {fault}")])
    stored = templates.texts(services, [given.name]).get(given.name)
    return PushedFile(given.file, "unchanged" if stored is not None and _unix(stored) == jq else "would_save")


def _check_flow(
    services: Services,
    file: str,
    document: Json,
    known: list[Signature],
    texts: Mapping[str, str],
    planned: Planned,
    *,
    define: bool,
) -> PushedFile:
    catalog = saving.catalog_for(services, document, along_with=known, draft=True)
    report = check(document, replace(catalog, templates={**(catalog.templates or {}), **texts}))
    flow = shape.read(document)
    rebound, faults = sidecar.plan(services, flow, planned) if isinstance(flow, Flow) else ([], [])
    if report.compiled is None or faults:
        return PushedFile(file, "invalid", None, report.errors + faults, report.warnings)
    version = _stored_as(services, document)
    definition = jsonio.loads(report.compiled.machine.definition) if define else None
    same = version and not any(one.change for one in rebound)
    return PushedFile(file, "unchanged" if same else "would_save", version, [], report.warnings, definition, rebound)


def _stored_as(services: Services, document: Object) -> int | None:
    """The current version, if it is this document. Key order counts, because expressions can see it."""
    try:
        row = flows.find(services, document["name"])
    except NotFound:
        return None
    kept = {key: value for key, value in document.items() if key != sidecar.KEY}
    return (
        facts.version(services, row.id).number
        if jsonio.dumps(jsonio.loads(row.document)) == jsonio.dumps(kept)
        else None
    )


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n")
