"""The task of a stretch: its nodes one after another, each committed before the next starts."""

from collections import deque

from stepweave.calls import Suspended
from stepweave.compiler.cursor import Again, Cursor, Halted, Station, no_timer
from stepweave.nodes import finish
from stepweave.nodes.drive import drive
from stepweave.nodes.outcome import Outcome, record
from stepweave.nodes.pace import Pace
from stepweave.nodes.visit import Visit
from stepweave.runs.journal import Entry
from stepweave.runs.place import Place
from stepweave.runs.services import Services


def run(services: Services, cursor: Cursor, nodes: list[str], station: Station, pace: Pace, *, last: bool) -> Cursor:
    """It passes over the nodes that have ended, so it can be entered again after any signal."""
    return _Stretch(services, cursor, nodes, station, pace, last=last).go_on()


class _Stretch:
    def __init__(
        self, services: Services, cursor: Cursor, nodes: list[str], station: Station, pace: Pace, *, last: bool
    ) -> None:
        self.services, self.cursor, self.run, self.station = services, cursor, cursor["run"], station
        self.nodes, self.left, self.last = nodes, deque(nodes), last
        self.fired = dict(cursor.get("fired", {}))
        self.pace = pace
        self.worked = self.finished = False
        self.entries: dict[str, Entry] = {}
        self.current = False
        """Whether `entries` can be trusted for the next node."""
        self.visit: Visit | None = None
        """That of the node in hand."""

    def go_on(self) -> Cursor:
        try:
            self.work_through()
        except Suspended as suspended:
            suspended.resume = self.go_on
            raise
        except Halted:
            # A repeated delivery finds that the run has ended, and must not fail an execution whose run has succeeded.
            if not self.last or not finish.has_succeeded(self.services, self.run):
                raise
        after: Cursor = {**self.cursor, "timer": no_timer()}
        if self.fired:
            after["fired"] = self.fired
        return after

    def work_through(self) -> None:
        while self.left:
            node = self.left[0]
            visit = self.visit = self.visit or self.visit_of(node)
            passed_over = visit.entry.ended
            drive(visit, self.record_last if self.last and len(self.left) == 1 else record)
            self.entries[self.left.popleft()], self.visit = visit.entry, None
            # A quiet commit proves that the run goes on, and that no other delivery is ahead of this one.
            self.current = visit.ended_quietly or (passed_over and not self.worked)
            self.worked |= not passed_over
            if visit.entry.routes and (routes := _fired(visit)):
                self.fired[node] = routes
        if self.last and not self.finished:
            self.keep_time(None)
            finish.succeed(self.services, self.run)

    def visit_of(self, node: str) -> Visit:
        self.keep_time(node)
        visit = Visit(self.services, Place(self.run, self.cursor["path"], node), self.station)
        if node == self.nodes[0]:
            self.entries = visit.load_with(self.nodes)
        elif self.current and not (self.worked and _changed_by_others(visit)):
            visit.adopt(self.entries)
        else:
            self.entries |= visit.load_with([node])
        return visit

    def record_last(self, visit: Visit, outcome: Outcome) -> None:
        self.finished = finish.succeed_with(visit, outcome)
        if not self.finished:
            record(visit, outcome)

    def keep_time(self, node: str | None) -> None:
        if self.worked and not self.pace.allows(node):
            raise Again


def _changed_by_others(visit: Visit) -> bool:
    """Whether another node's commit can have released or cancelled this one, or its iteration."""
    node = visit.place.node
    return bool(visit.place.path) or node in visit.plan.recorded or node in visit.plan.cancellers


def _fired(visit: Visit) -> dict[str, bool]:
    graph, node = visit.graph, visit.place.node
    wired = (key for consumer in graph.consumers[node] for key in graph.inputs[consumer][node])
    return {key: True for key in wired if key in visit.entry.routes}
