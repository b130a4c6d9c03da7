"""Takes a renamed flow's records along: those whose target is `tool` and the flow's name."""

import re
from collections.abc import Iterable

from stepweave import jsonio
from stepweave.db.session import Queries, Row
from stepweave.errors import Conflict
from stepweave.states.model import FLOW_TARGET, Subject

_BATCH = 2000


def follow(subject: Subject, renames: Iterable[Row]) -> Subject:
    """Gives the subject as it is called after these renames, which are in order."""
    for rename in renames:
        subject = _renamed(subject, rename.old, rename.new)
    return subject


def move(db: Queries, old: str, new: str) -> None:
    """Moves records, aliases and the bindings that spell the target out, once the flow itself has its new name."""
    db.all("states.lock_definitions")  # It also makes renames commit in the order of their numbers.
    prefix = jsonio.dumps([FLOW_TARGET, old]).removesuffix("]")
    for state in (row.name for row in db.all("states.list", after="", limit=None)):
        db.all("states.lock", state=state)
        aliases = db.all("renames.take_aliases", state=state, prefix=prefix)
        _move_records(db, state, old, new)
        for row in aliases:
            _restore_alias(db, state, row, old, new)
    _retarget_bindings(db, old, new)
    db.all("renames.add", old=old, new=new)


def _renamed(subject: Subject, old: str, new: str) -> Subject:
    return subject._replace(target_name=new) if subject[:2] == (FLOW_TARGET, old) else subject


def _move_records(db: Queries, state: str, old: str, new: str) -> None:
    after = {"after_key": "", "after_id": ""}
    while rows := db.all("renames.records", state=state, old=old, **after, limit=_BATCH):
        moved = [Subject(FLOW_TARGET, new, row.kind, row.key) for row in rows]
        _require_free(db, state, moved)
        new_ids = [subject.id(state) for subject in moved]
        db.all("renames.move_records", old_ids=[row.id for row in rows], new_ids=new_ids, new=new)
        after = {"after_key": rows[-1].key, "after_id": rows[-1].id}


def _restore_alias(db: Queries, state: str, row: Row, old: str, new: str) -> None:
    subject, survivor = (Subject(*jsonio.loads(text)) for text in (row.subject, row.survivor))
    alias, record = _renamed(subject, old, new), _renamed(survivor, old, new)
    if record != survivor:
        db.all("renames.move_records", old_ids=[survivor.id(state)], new_ids=[record.id(state)], new=new)
    if alias != record:  # Otherwise one name had been folded into the other.
        _require_free(db, state, [alias])
        names = {"subject": jsonio.dumps(alias), "survivor": jsonio.dumps(record)}
        db.all("renames.add_alias", id=alias.id(state), state=state, record=record.id(state), **names)


def _require_free(db: Queries, state: str, subjects: list[Subject]) -> None:
    by_id = {subject.id(state): subject for subject in subjects}
    if row := db.one("renames.taken", ids=list(by_id)):
        raise Conflict(
            f'The flow cannot take its records along, because "{state}" already has {by_id[row.id]}. '
            "Erase that record, or choose another name."
        )


def _retarget_bindings(db: Queries, old: str, new: str) -> None:
    kind = re.compile(rf'\btarget_kind"?\s*:\s*"{FLOW_TARGET}"')
    name = re.compile(rf'(\btarget_name"?\s*:\s*)"{re.escape(old)}"')
    for row in db.all("renames.bindings", old=old):
        binding = jsonio.loads(row.binding)
        for bound in binding["states"]:
            if kind.search(bound["subject_expr"]):
                bound["subject_expr"] = name.sub(rf'\1"{new}"', bound["subject_expr"])
        db.all("bindings.save", flow=row.flow, node=row.node, binding=jsonio.dumps(binding), states=row.states)
