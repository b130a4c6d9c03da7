"""Makes a node's state updates, in the commit of its result.

Each is evaluated first on the node's view, outside any lock. If the record differs at the commit and the update reads
it, it is evaluated again under the record's lock, so no other writer's work is lost. A batch with a guard is not: its
author compares and sets, and wants to see the race.
"""

from collections.abc import Callable
from functools import partial

from stepweave import expr, jsonio
from stepweave.errors import Fault
from stepweave.flow.model import Object
from stepweave.flow.slots import slots
from stepweave.jsonio import Json
from stepweave.nodes import earlier, reuse
from stepweave.nodes.binding import BoundJq, may_read, refusing
from stepweave.nodes.envelope import Envelope
from stepweave.runs import facts, mint
from stepweave.runs.commit import Commit
from stepweave.states import ops, snapshots
from stepweave.states.model import BoundState, Subject
from stepweave.states.ops import Op
from stepweave.states.records import Author, Locked
from stepweave.states.remainder import remainder

_MOST_SHOWN = 50


def prepare(envelope: Envelope, output: Json, arguments: Callable[[], Json]) -> Callable[[Commit], None] | None:
    """Gives what applies the updates, if there are any. That raises a `Fault` if one is refused."""
    engaged = sorted((one for one in envelope.memory.engaged if one[0].updates), key=lambda one: one[0].state)
    call = {"output": output, "input": arguments()} if engaged else {}
    pending = [
        _Update(envelope, bound, subject, number, call)
        for bound, subject in engaged
        for number in range(len(bound.updates))
    ]
    pending = [update for update in pending if update.planned or update.reads_record]
    return partial(_apply, pending) if pending else None


def _apply(pending: list["_Update"], commit: Commit) -> None:
    for update in pending:
        update.apply(commit)


class _Update:
    """One update of one binding. All that it needs from the database is read before the commit begins."""

    def __init__(self, envelope: Envelope, bound: BoundState, subject: Subject, number: int, call: Object) -> None:
        self._envelope, self._bound, self._subject, self._call = envelope, bound, subject, call
        self._update, self._slot = bound.updates[number], f"states.{bound.state}.updates[{number}]"
        self._pins = facts.pins(envelope.visit.services, envelope.visit.facts)
        self._view = envelope.memory.snapshot(bound.state)
        visit, id = envelope.visit, subject.id(bound.state)
        attempts = earlier.attempts(visit) if visit.facts.reuses else []
        self._earlier_views = [snapshots.read(visit.services.db, run, id, []) for run in attempts]
        self._made_for = _earlier_call(envelope, bound, call) if visit.facts.reuses else None
        self._jq = BoundJq(envelope, bound, self._view.data)
        with refusing(envelope, self._slot):
            self.reads_record = self._jq.reads_record(self._update)
        self.planned: list[Op] | None = None
        """The batch for the node's view. None if that view made it fail, which the record may not."""
        try:
            self.planned = self._jq.batch(self._update, self._slot, call)
        except Fault:
            if not self.reads_record:
                raise
        self._op_id = self._evaluate_op_id() if self.planned else None

    def apply(self, commit: Commit) -> None:
        state = self._bound.state
        with refusing(self._envelope, self._slot):
            record = Locked(commit.services, commit.db, state, self._subject, last_rename=self._pins.last_rename)
            report = partial(
                commit.event, self._envelope.visit.place, "state_changed", state=state, subject=record.subject._asdict()
            )
            batch = self._after_erasure(record) if self._erased(commit, record) else self._still_due(record)
            if batch is None:
                report(seq=record.read()[1], applied=False, erased=True, ops=[], skipped=[])
            elif batch:
                op_id = self._op_id if self.planned else self._evaluate_op_id()
                written, touched = record.apply(batch, self._author(), op_id)
                commit.afterwards.append(record.catch_up)
                report(
                    seq=written.seq,
                    applied=written.applied,
                    ops=[_summary(op) for op in touched[:_MOST_SHOWN]],
                    skipped=[vars(one) for one in written.skipped[:_MOST_SHOWN]],
                )

    def _erased(self, commit: Commit, record: Locked) -> bool:
        """Whether the record has gone since the node's view, or since that of an attempt whose work the run reuses."""
        visit = self._envelope.visit
        return record.erased_since(self._view) or (
            any(map(record.erased_since, self._earlier_views))
            and bool(visit.reused or commit.db.one("retries.has_reused", run=visit.place.run))
        )

    def _still_due(self, record: Locked) -> list[Op]:
        batch = self._batch_for(record)
        if self._made_for is None:
            return batch
        try:
            made = self._evaluate_on(record, self._made_for)
        except Fault:  # So it is not the update that was made then.
            return batch
        return remainder(batch, made, record.read()[0] if self.reads_record else None)

    def _batch_for(self, record: Locked) -> list[Op]:
        if self.planned is not None and (
            not self.reads_record
            or any(op.guard for op in self.planned)
            or jsonio.same(record.read()[0], self._jq.record)
        ):
            return self.planned
        return self._evaluate_on(record)

    def _after_erasure(self, record: Locked) -> list[Op] | None:
        """Gives a batch that holds nothing of the erased record, or None if there is no such batch."""
        if self._may_carry_view() or not all(ops.guard_holds(record.read()[0], op) for op in self.planned or ()):
            return None
        return self._evaluate_on(record)

    def _evaluate_on(self, record: Locked, call: Object | None = None) -> list[Op]:
        data, seq = record.read()
        return BoundJq(self._envelope, self._bound, data if seq else None).batch(
            self._update, self._slot, call or self._call
        )

    def _evaluate_op_id(self) -> Json:
        with refusing(self._envelope, self._slot):
            op_id = self._update.op_id and self._jq.custom(self._update.op_id, f"{self._slot}.op_id", self._call)
            ops.require_id(op_id)
        return op_id

    def _may_carry_view(self) -> bool:
        """Whether the update stores the node's output or arguments, in a flow that can make those of the record."""
        own, state = self._update.jq or self._update.adapter or "", self._bound.state
        if not may_read(own, "output") and not may_read(own, "input"):
            return False
        bound = (one for states in self._envelope.memory.mint.bound.values() for one in states)
        written = (slot.expression for slot in slots(self._envelope.visit.plan.flow) if slot.sees != "results")
        texts = (one if isinstance(one, str) else self._pins.templates.get(one.template, "null") for one in written)
        return any(one.state == state and one.input_injections for one in bound) or any(
            may_read(text, "states", state) or expr.state_calls(text) for text in texts
        )

    def _author(self) -> Author:
        visit, turn = self._envelope.visit, self._pins.turn or {}
        consumer = f"flow:{visit.plan.flow.name}"
        return Author(consumer, self._envelope.memory.node, visit.place.run, turn.get("id"), turn.get("inbound"))


def _earlier_call(envelope: Envelope, bound: BoundState, call: Object) -> Object | None:
    """Gives what the node's updates were made for before, if it is a loop or sub-flow that went over the same work."""
    visit = envelope.visit
    for one in reuse.earlier_passes(visit) if envelope.memory.node == visit.label else ():
        before = mint.of_run(visit.services, one.visit.facts, one.visit.plan).bound.get(visit.label, ())
        updated = any(was.state == bound.state and was.updates for was in before)
        if updated and jsonio.same(jsonio.loads(one.row.input) or {}, call["input"]):
            return call | {"output": jsonio.loads(one.row.output)}
    return None


def _summary(op: Op) -> Object:
    if op.key_field is None:
        return {"op": op.op, "path": op.path}
    keys = [key for items in op.value.values() for key in items] if op.op == "set_by_key_each" else list(op.value)
    return {"op": op.op, "path": op.path, "key_field": op.key_field, "keys": keys[:_MOST_SHOWN]}
