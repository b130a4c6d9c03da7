"""Changes declarations, templates and attachments, unless that would leave a stored record or a binding invalid."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from stepweave import etags, jsonio, wire
from stepweave.db.session import Queries
from stepweave.errors import Conflict, Invalid, NotFound
from stepweave.runs.services import Services
from stepweave.spelling import listed
from stepweave.states import bindings, catalog, rules
from stepweave.states.catalog import NamedTemplate
from stepweave.states.definition import Attached, Definition
from stepweave.states.model import NAME, NAME_RULE, Attachment, Declaration, StateTemplate, Subject

_BEGINNING = datetime.fromtimestamp(0, UTC)
_BATCH = {"limit": 200, "bytes": 20_000_000}


@dataclass(frozen=True)
class State(catalog.State):
    etag: str
    """For `If-Match`. It changes with the declaration and the attachments, and not with the records."""


@dataclass(frozen=True)
class DeletedState:
    name: str
    records: int


def with_etag(state: catalog.State) -> State:
    return State(**vars(state), etag=etags.of_text(wire.dumps(state)))


def describe(services: Services, name: str, db: Queries | None = None) -> State:
    return with_etag(catalog.view(catalog.find(services, name, db)))


def declare(services: Services, name: str, declaration: Declaration, if_match: etags.IfMatch | None = None) -> State:
    _require_name(name, "state")

    def plan(db: Queries) -> list[Definition]:
        _require_match(services, db, name, if_match)
        attached = catalog.find(services, name, db).attached if catalog.hashes(db, [name]) else {}
        return [Definition(name, declaration, attached)]

    return with_etag(catalog.view(_redefine(services, plan)[0]))


def attach(
    services: Services, state: str, template: str, attachment: Attachment, if_match: etags.IfMatch | None = None
) -> State:
    def plan(db: Queries) -> list[Definition]:
        now = catalog.find(services, state, db)
        _require_match(services, db, state, if_match)
        added = Attached(state, template, catalog.template(db, template), attachment)
        return [replace(now, attached=now.attached | {template: added})]

    return with_etag(catalog.view(_redefine(services, plan)[0]))


def detach(services: Services, state: str, template: str, if_match: etags.IfMatch | None = None) -> State:
    """What the records hold under the attachment's path stays."""

    def plan(db: Queries) -> list[Definition]:
        now = catalog.find(services, state, db)
        _require_match(services, db, state, if_match)
        if template not in now.attached:
            raise NotFound(f'{jsonio.dumps(template[:80])} is not attached to the state "{state}".')
        return [replace(now, attached={name: one for name, one in now.attached.items() if name != template})]

    return with_etag(catalog.view(_redefine(services, plan)[0]))


def save_template(services: Services, name: str, template: StateTemplate) -> NamedTemplate:
    """Every state that it is attached to changes with it."""
    _require_name(name, "state template")
    if faults := list(rules.template_faults(name, template)):
        raise Invalid("The template was not stored.", faults)

    def plan(db: Queries) -> list[Definition]:
        users = [
            catalog.by_hash(services, row.definition, db) for row in db.all("states.using_template", template=name)
        ]
        return [
            replace(one, attached=one.attached | {name: replace(one.attached[name], template=template)})
            for one in users
        ]

    document = jsonio.dumps(template.written())
    _redefine(services, plan, lambda db: db.all("states.save_template", name=name, document=document))
    return NamedTemplate(name, template)


def delete_template(services: Services, name: str) -> NamedTemplate:
    with services.db.transaction() as db:
        db.all("states.lock_definitions")
        template = catalog.template(db, name)
        if users := [row.name for row in db.all("states.using_template", template=name)]:
            raise Conflict(f'The template "{name}" is attached to {listed(users)}. Detach it first.')
        db.all("states.delete_template", name=name)
    return NamedTemplate(name, template)


def delete_state(services: Services, name: str, if_match: etags.IfMatch | None = None) -> DeletedState:
    with services.db.transaction() as db:
        db.all("states.lock_definitions")
        catalog.find(services, name, db)
        _require_match(services, db, name, if_match)
        if users := [f"{row.flow}/{row.node}" for row in db.all("bindings.of_state", state=name)]:
            raise Conflict(f'The state "{name}" is bound to {listed(users)}. Delete those bindings first.')
        db.all("states.lock", state=name)
        return DeletedState(name, db.one("states.delete", state=name).records)


def _require_match(services: Services, db: Queries, name: str, if_match: etags.IfMatch | None) -> None:
    if if_match:
        current = describe(services, name, db).etag if catalog.hashes(db, [name]) else etags.ABSENT
        if_match.require(current, f'The state "{name}"')


def _redefine(
    services: Services, plan: Callable[[Queries], list[Definition]], also: Callable[[Queries], object] | None = None
) -> list[Definition]:
    """The records are checked while their writers go on. Those are held up only for what they wrote meanwhile."""
    checked_until: dict[str, datetime] = {}
    with services.db.transaction() as db:
        stricter = [one for one in _checked(services, db, plan) if _may_refuse_records(services, db, one)]
        fences = [db.one("states.lock", state=one.name).now for one in stricter]
    for definition, fence in zip(stricter, fences, strict=True):
        _require_fitting_records(services.db, definition, _BEGINNING)
        checked_until[definition.hash] = fence

    with services.db.transaction() as db:
        for one in (planned := _checked(services, db, plan)):
            db.all("states.lock", state=one.name)
            if _may_refuse_records(services, db, one):
                _require_fitting_records(db, one, checked_until.get(one.hash, _BEGINNING))
            days, templates = one.declaration.retention_days, list(one.attached)
            db.all("states.save", name=one.name, hash=one.hash, text=one.text, templates=templates, days=days)
        if also:
            also(db)
    return planned


def _checked(services: Services, db: Queries, plan: Callable[[Queries], list[Definition]]) -> list[Definition]:
    db.all("states.lock_definitions")
    for definition in (planned := plan(db)):
        if faults := list(rules.attachment_faults(definition)):
            raise Invalid("Nothing was changed.", faults)
        uses = bindings.uses_of(db, definition.name)
        for flow, node, bound in uses:
            if fault := next(rules.binding_faults(bound, definition), None):
                raise Conflict(f'That would break the binding of node "{node}" of "{flow}". {fault.message}')
        if fault := next(rules.second_writers(definition, uses), None):
            raise Conflict(fault.message)
    return planned


def _may_refuse_records(services: Services, db: Queries, new: Definition) -> bool:
    if not catalog.hashes(db, [new.name]):
        return False
    old = catalog.find(services, new.name, db)
    return old.fingerprint != new.fingerprint or not {*old.declaration.subject_kinds} <= {
        *new.declaration.subject_kinds
    }


def _require_fitting_records(db: Queries, definition: Definition, since: datetime) -> None:
    after = ""
    while rows := db.all("records.written_since", state=definition.name, since=since, after=after, **_BATCH):
        for row in rows:
            record = f'The record {Subject(*row[1:5])} of "{definition.name}"'
            if row.kind not in definition.declaration.subject_kinds:
                raise Conflict(f'{record} has the subject kind "{row.kind}". Keep that kind, or erase the record.')
            if problem := definition.misfit(jsonio.loads(row.data), row.data):
                raise Conflict(f"{record} would not fit the new schema: {problem}. Change or erase the record first.")
        since, after = rows[-1].updated_at, rows[-1].id


def _require_name(name: str, what: str) -> None:
    if not NAME.fullmatch(name):
        raise Invalid(f"{jsonio.dumps(name[:80])} cannot name a {what}: {NAME_RULE}.")
