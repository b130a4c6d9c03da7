"""The tasks that take a lane from one item to the next."""

from functools import partial

from stepweave.calls import Suspended
from stepweave.compiler import cursor as cursors
from stepweave.compiler.cursor import Cursor, Halted, Parked, Station, ToAgent, ToTool
from stepweave.errors import Fault
from stepweave.flow.lowering import item_node
from stepweave.flow.model import Expression, Loop
from stepweave.nodes import stored
from stepweave.nodes.drive import drive
from stepweave.nodes.envelope import node_envelope
from stepweave.nodes.loop import body_envelope
from stepweave.nodes.outcome import Outcome, record_item_quietly, record_under_lock
from stepweave.nodes.pace import Pace
from stepweave.nodes.visit import Visit
from stepweave.runs import ending, lanes, tally
from stepweave.runs.change import changing
from stepweave.runs.failure import Failure
from stepweave.runs.journal import ABSENT
from stepweave.runs.place import Place, enclosing
from stepweave.runs.services import Services


def map_items(services: Services, cursor: Cursor, station: Station, pace: Pace, resumed: Visit | None = None) -> Cursor:
    """Makes a map's calls, one item after another, each committed before the next starts."""
    loop, first = enclosing(cursor["run"], cursor["path"])
    retire = cursor["turns"] <= 1
    index: int | None = enclosing(loop.run, resumed.place.path)[1] if resumed else first
    untouched = False
    while index is not None:
        visit = resumed or Visit(services, Place(loop.run, loop.iteration(index), item_node(loop.node)), station)
        try:
            index, untouched = _map_item(visit if resumed or untouched else visit.load(), loop, index, retire=retire)
        except Suspended as suspended:
            suspended.resume = partial(map_items, services, cursor, station, pace, visit)
            raise
        except (Parked, ToAgent, ToTool):
            if index == first:
                raise
            break  # The next state needs a cursor that points at this item.
        if retire or not pace.allows(item_node(loop.node)):
            break
        resumed = None
    return _going_on(cursor, loop, index)


def _map_item(visit: Visit, loop: Place, index: int, *, retire: bool) -> tuple[int | None, bool]:
    """The item that the lane holds next, and whether this very call claimed it."""
    services = visit.services
    claimed: list[int] = []

    def end(visit: Visit, outcome: Outcome) -> None:
        row = None
        if not retire and visit.entry is ABSENT:
            row = record_item_quietly(visit, outcome, loop, index)
        if row is None:
            record_under_lock(visit, outcome)
        elif tally.is_over(row.total):
            with changing(services, loop.run) as commit:
                tally.stop(commit, loop)
        elif row.next is not None:
            stored.item(services, loop, row.next, row.value)
            claimed.append(row.next)

    drive(visit, end)
    if claimed:
        return claimed[0], True

    def finish_together(items: list[tuple[int, bool]]) -> list[int | None]:
        with changing(services, loop.run) as commit:
            return [lanes.finish_item(commit, loop, one, retire=retiring) for one, retiring in items]

    return services.db.groups.write(("finish", loop), (index, retire), finish_together), False


def next_iteration(services: Services, cursor: Cursor) -> Cursor:
    """Follows a loop's body. Under `while`, this is where another round is asked for."""
    loop, index = enclosing(cursor["run"], cursor["path"])
    visit = Visit(services, loop)
    node = visit.graph.nodes[loop.node]
    again: bool | Failure = False
    if isinstance(node, Loop) and node.while_ is not None:
        again = _another_round(visit.load(), node, node.while_, index + 1)

    with changing(services, loop.run) as commit:
        held = commit.item_state(loop.run, cursor["path"]) in ("running", "resting")
        if held and isinstance(again, Failure):
            ending.fail_loop(commit, loop, again)
            return _going_on(cursor, loop, None)
        if held and again:
            lanes.add(commit, loop, index + 1, ["null"], [None])
        return _going_on(cursor, loop, lanes.finish_item(commit, loop, index, retire=cursor["turns"] <= 1))


def _another_round(visit: Visit, node: Loop, predicate: Expression, round: int) -> bool | Failure:
    if visit.halted:
        raise Halted
    try:
        if not body_envelope(node_envelope(visit), round, None, prior=round).test(predicate, "while"):
            return False
    except Fault as fault:
        return Failure.of(fault)
    if round >= (most := node.max_runs or visit.plan.flow.max_runs):
        return Failure(
            "limit", f'Node "{visit.label}": `while` still holds after {most:,} rounds, which is its `max_runs`.'
        )
    return True


def _going_on(cursor: Cursor, loop: Place, index: int | None) -> Cursor:
    if index is None:
        return {**cursor, "more": False}
    return {**cursors.at(loop.run, loop.iteration(index)), "turns": cursor["turns"] - 1, "more": True}
