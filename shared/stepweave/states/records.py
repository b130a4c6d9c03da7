"""Writes a record: under its lock, validated whole, and with a row in its audit trail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from stepweave import etags, jsonio, limits
from stepweave.db.session import Queries
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.runs.services import Services
from stepweave.states import catalog, indexing, ops, renames
from stepweave.states.definition import Definition
from stepweave.states.model import FLOW_TARGET, NAME, Path, Subject
from stepweave.states.ops import TRACE, Op
from stepweave.states.snapshots import Snapshot

_ESCAPE = re.compile(r"\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})")


@dataclass(frozen=True)
class Author:
    consumer: str
    """`flow:NAME`, or the door that was used."""
    node: str | None = None
    run: str | None = None
    turn: Json = None
    inbound: Json = None


@dataclass(frozen=True)
class SkippedOp:
    op: str
    path: list[str | int]


@dataclass(frozen=True)
class Written:
    applied: bool
    """False if the batch's `op_id` was used before."""
    data: Object
    seq: int
    """0 while there is no record."""
    skipped: list[SkippedOp]
    """The ops whose guard did not hold."""


class Locked:
    """A record, or the place of one, until the transaction ends. Lock several in the order of their states' names."""

    def __init__(
        self, services: Services, db: Queries, state: str, subject: Subject, *, last_rename: int | None = None
    ) -> None:
        """With `last_rename`, the subject is named as it was after that rename of a flow."""
        self._services, self._db = services, db
        row = None
        if NAME.fullmatch(state):
            db.all("records.share_state", state=state)
            if last_rename is not None and subject.target_kind == FLOW_TARGET:
                subject = renames.follow(subject, db.all("renames.after", number=last_rename))
            row = db.one("records.lock", state=state, id=subject.id(state))
        if row is None:
            raise catalog.no_such_state(db, state)
        self.definition: Definition = catalog.by_hash(services, row.definition, db)
        self.subject = Subject(*jsonio.loads(row.survivor)) if row.survivor else subject
        self.definition.require_kind(self.subject)
        self.id, self._folded = self.subject.id(state), bool(row.survivor)
        self.unindexed = False
        """A write has left the record out of the index. Call `catch_up` after the commit."""

    def catch_up(self) -> None:
        if self.unindexed:
            indexing.catch_up(self._services.db, self.definition.name)

    def read(self) -> tuple[Object, int]:
        """Gives the document, which must not be changed, and its `seq`."""
        return self._current[:2]

    def erased_since(self, snapshot: Snapshot) -> bool:
        """Whether the record that was copied has gone, even if another has taken its place. Erasing drops aliases."""
        if not snapshot.found or self._folded:
            return False
        _, seq, created_at = self._current
        return not seq or bool(created_at and snapshot.written_at and created_at > snapshot.written_at)

    @cached_property
    def _current(self) -> tuple[Object, int, datetime | None]:
        row = self._db.one("records.current", id=self.id)
        return (jsonio.loads(row.data), row.seq, row.created_at) if row else ({}, 0, None)

    def require(self, if_match: etags.IfMatch | None) -> None:
        """Raises `Stale` unless the record's `seq` meets the condition."""
        if if_match:
            if_match.require(etags.of_seq(self.read()[1]), f'The record {self.subject} of "{self.definition.name}"')

    def apply(self, batch: Sequence[Op], author: Author, op_id: Json = None) -> tuple[Written, list[Op]]:
        """Also gives the ops that touched something. If there is none, the batch is no write."""
        key = None if op_id is None else derived_id(jsonio.dumps(op_id))
        before, seq = self.read()
        if key and self._db.one("records.op_id_used", id=self.id, op_id=key):
            return Written(False, before, seq, []), []
        self.definition.regimes.require_composing(batch)
        trace = self._trace(author)
        done = ops.apply(before, batch, lambda at, value: value | trace if self.definition.traces(at) else value)
        if done.written:
            # What was stored fits. An op puts its value and a trace at most two levels below its path.
            shallow = all(jsonio.nests_within([op.value, trace], limits.NESTING - len(op.path) - 2) for op in batch)
            seq = self.store(done.data, [op.path for op in done.written], author, shallow=shallow)
        if key:
            self._db.all("records.use_op_id", id=self.id, op_id=key, state=self.definition.name)
        return Written(True, done.data, seq, [SkippedOp(op.op, list(op.path)) for op in done.skipped]), done.written

    def store(self, data: Json, paths: Sequence[Path], author: Author, *, shallow: bool = False) -> int:
        if not isinstance(data, dict):
            raise Invalid(f"A record is an object, not {jsonio.type_name(data)}.")
        text = jsonio.dumps_within_limits(data, "The record", shallow=shallow)
        if problem := self.definition.misfit(data, text):
            raise Invalid(f'The record would not fit the schema of "{self.definition.name}": {problem}.')
        plain = searchable(text)
        if plain == text and len(text) > indexing.LARGE:
            plain, self.unindexed = indexing.POSTPONED, True
        row = self._db.one(
            "records.write",
            id=self.id,
            state=self.definition.name,
            **self.subject._asdict(),
            data=text,
            searchable=None if plain == text else plain,
            paths=jsonio.dumps(list(dict.fromkeys(paths))),
            **vars(author),
        )
        vars(self).pop("_current", None)
        return int(row.seq)

    def _trace(self, author: Author) -> Object:
        at = datetime.fromtimestamp(self._services.clock(), UTC).isoformat(timespec="milliseconds")
        meta = {"node": author.node} if author.node else {}
        stamp = {"meta": meta, "run": author.run, "turn": author.turn, "inbound": author.inbound}
        return {TRACE: stamp | {"at": at.replace("+00:00", "Z")}}


def searchable(text: str) -> str:
    """JSON text that jsonb takes: U+0000 and lone surrogates become U+FFFD."""
    return _ESCAPE.sub(lambda found: found[0] if found[0] == "\\\\" else "\ufffd", text) if "\\u" in text else text


def apply(
    services: Services,
    state: str,
    subject: Subject,
    batch: Json,
    author: Author,
    op_id: Json = None,
    if_match: etags.IfMatch | None = None,
) -> Written:
    parsed = ops.read(batch)
    ops.require_id(op_id)
    with services.db.transaction() as db:
        record = Locked(services, db, state, subject)
        record.require(if_match)
        written = record.apply(parsed, author, op_id)[0]
    record.catch_up()
    return written


def put(
    services: Services, state: str, subject: Subject, data: Json, author: Author, if_match: etags.IfMatch | None = None
) -> Written:
    """Replaces the whole document. It is how an operator repairs a record, so no regime stands in its way."""
    with services.db.transaction() as db:
        record = Locked(services, db, state, subject)
        record.require(if_match)
        seq = record.store(data, [()], author)
    record.catch_up()
    return Written(True, data, seq, [])
