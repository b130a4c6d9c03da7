"""Records a node's output: in one statement where that decides nothing else, and otherwise under the lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from stepweave import jsonio
from stepweave.compiler.cursor import Halted
from stepweave.db.session import Row
from stepweave.flow import barrier
from stepweave.flow.barrier import Status
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.nodes.envelope import storable
from stepweave.nodes.visit import Moved, Visit
from stepweave.runs import ending, tally
from stepweave.runs.commit import Commit
from stepweave.runs.journal import ABSENT, Entry
from stepweave.runs.place import Place

_SHARED_CHARACTERS = 100_000


@dataclass(slots=True)
class Outcome:
    status: Status
    value: Json
    text: str
    routes: tuple[str, ...] = ()
    also: Callable[[Commit], None] | None = None
    """Whatever else belongs in the same commit."""


def outcome_of(visit: Visit, status: Status, value: Json) -> Outcome:
    return Outcome(status, value, storable(value, f'The output of node "{visit.label}"'))


def record(visit: Visit, outcome: Outcome) -> None:
    continues = visit.place.node in visit.plan.continuing
    statement = "journal.end_quietly" if visit.entry is ABSENT else "journal.end_resumed_quietly"
    item = visit.place.item_columns()
    if not record_quietly(visit, outcome, statement, continues=continues, step=visit.entry.step, **item):
        record_under_lock(visit, outcome)


def record_quietly(visit: Visit, outcome: Outcome, statement: str, **more: object) -> Row:
    """The statement's row, or None if the outcome must be recorded under the lock."""
    if not _decides_nothing(visit, outcome):
        return None
    row = visit.services.db.one(statement, **_columns(visit, outcome), root=visit.facts.root, **more)
    return row and _noted(visit, outcome, row)


def record_item_quietly(visit: Visit, outcome: Outcome, loop: Place, index: int) -> Row:
    """As `record_quietly`, with the lane's next item in the row. Lanes in one process share their commits."""
    if not _decides_nothing(visit, outcome):
        return None
    db, node, given = visit.services.db, visit.place.node, visit.values.get("input")
    at = {"run": loop.run, "root": visit.facts.root, "loop": loop.key, "node": node, "scope": loop.node}

    def write(items: list[Object]) -> list[Row]:
        first = {item["index"]: item for item in reversed(items)}  # An item can be delivered twice.
        text = jsonio.dumps([first[index] for index in sorted(first)])  # Rows are locked in this order.
        rows = {row.index: row for row in db.all("journal.end_items_quietly", **at, **tally.COUNTING, items=text)}
        return [rows.pop(item["index"], None) for item in items]

    started = visit.values["started"]
    item = {"index": index, "status": outcome.status, "input": given, "output": outcome.text, "started": started}
    small = len(outcome.text) + len(given or "") <= _SHARED_CHARACTERS
    row = db.groups.write(loop, item, write) if small else write([item])[0]
    return row and _noted(visit, outcome, row)


def _decides_nothing(visit: Visit, outcome: Outcome) -> bool:
    node, graph = visit.place.node, visit.graph
    if node in visit.plan.deciding or outcome.also or visit.entry.progress.handling or "key" in visit.values:
        return False
    return all(barrier.arrives(outcome, graph.inputs[consumer][node]) for consumer in graph.consumers[node])


def _noted(visit: Visit, outcome: Outcome, row: Row) -> Row:
    visit.entry, visit.ended_quietly = Entry(outcome.status, visit.entry.step + 1, routes=outcome.routes), True
    visit.services.values.put(visit.place, outcome.value, len(outcome.text))
    return row


def record_under_lock(visit: Visit, outcome: Outcome) -> None:
    def change(commit: Commit, entry: Entry) -> None:
        if outcome.also:
            outcome.also(commit)
        ended = replace(entry.advanced(outcome.status), routes=outcome.routes)
        ending.end_node(commit, visit.place, ended, **(visit.values | {"output": outcome.text}))

    with keeping_late_result(visit, outcome):
        visit.write(change, finishing=True)
    visit.services.values.put(visit.place, outcome.value, len(outcome.text))


@contextmanager
def keeping_late_result(visit: Visit, outcome: Outcome | None = None) -> Iterator[None]:
    """Keeps finished work for a retry, if its write comes too late. Of a node that failed, that is its calls' results.

    Reused work stays with the attempt that did it, which also knows that its updates were made.
    """
    values, output = visit.values, outcome if outcome and outcome.status == "succeeded" else None
    handled = outcome.text if outcome and outcome.status == "recovered" and visit.called else None
    handler = {"handler_input": values.get("handler_input"), "handler_result": values.get("handler_result", handled)}
    finished = output or "result" in values or handler["handler_result"]
    late = _columns(visit, output) | handler if finished and not visit.reused else None
    try:
        yield
    except (Halted, Moved) as stop:
        if late and (isinstance(stop, Halted) or visit.halted or visit.entry.ended):
            visit.services.db.all("journal.keep_late_result", **late)
        raise


def _columns(visit: Visit, outcome: Outcome | None) -> dict[str, object]:
    return visit.place._asdict() | {
        "scope": visit.graph.scope_of[visit.place.node],
        "status": outcome and outcome.status,
        "routes": list(outcome.routes) if outcome else [],
        "input": visit.values.get("input"),
        "key": visit.values.get("key"),
        "output": outcome and outcome.text,
        "result": visit.values.get("result"),
        "started": visit.values["started"],
    }
