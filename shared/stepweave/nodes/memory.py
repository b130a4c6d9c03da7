"""One node's view of the run's states."""

from functools import cached_property

from stepweave.errors import Fault
from stepweave.expr import Reads
from stepweave.flow.lowering import written_id
from stepweave.flow.model import Object
from stepweave.flow.refresh import refreshed
from stepweave.jsonio import Json
from stepweave.memo import MISSING
from stepweave.nodes.visit import Visit
from stepweave.runs import facts, mint
from stepweave.runs.place import enclosing
from stepweave.spelling import listed
from stepweave.states import snapshots
from stepweave.states.model import BoundState, Subject
from stepweave.states.snapshots import Snapshot


class Memory:
    def __init__(self, visit: Visit, wired: str | None = None) -> None:
        """`wired` is the handler node whose view this is, if not the visited node's."""
        self.visit = visit
        self.mint = mint.of_run(visit.services, visit.facts, visit.plan)
        self.node = wired or visit.label
        self._places = [] if wired is None else [(wired, f"{visit.place.key}!{wired}")]

    @cached_property
    def engaged(self) -> list[tuple[BoundState, Subject]]:
        """The node's own bindings that are in scope."""
        subjects = self.mint.subjects.get(self.node, {})
        return [(one, subjects[one.state]) for one in self.mint.bound.get(self.node, ()) if one.state in subjects]

    def refresh(self) -> None:
        """Reads the records anew, if the node asks for that. Doing it again changes nothing."""
        node = self.visit.graph.nodes[self.node]
        if not self.mint.bound or self._levels[0][0] != self.node:
            return  # A map's items inherit what the map read.
        bound = [one.state for one in self.mint.bound.get(self.node, ())]
        if isinstance(node.refresh_states, list) and (strays := [n for n in node.refresh_states if n not in bound]):
            raise Fault(
                f'Node "{self.node}": `refresh_states` names {listed(strays)}, which it does not bind. '
                f"Its bound states are {listed(bound)}.",
                "bad_input",
            )
        if subjects := self._refreshed(self.node):
            services, run = self.visit.services, self.visit.facts
            snapshots.take(services.db, run.id, self._levels[0][1], subjects, facts.pins(services, run).last_rename)

    def states(self, reads: Reads) -> Object:
        return {state: self.record(state) for state in self._subjects if reads is None or state in reads}

    def record(self, state: str) -> Json:
        return self.snapshot(state).data if state in self._subjects else None

    def snapshot(self, state: str) -> Snapshot:
        services, run, subject = self.visit.services, self.visit.place.run, self._subjects[state]
        places = [place for node, place in self._levels if (state, subject) in self._refreshed(node)]
        key = ("record", run, id := subject.id(state), *places)
        found: Snapshot = services.values.get(key)
        if found is MISSING:
            found = snapshots.read(services.db, run, id, places)
            services.values.put(key, found, found.size)
        return found

    @cached_property
    def _subjects(self) -> dict[str, Subject]:
        return self.mint.visible([written_id(node) for node, _ in self._levels]) if self.mint.bound else {}

    @cached_property
    def _levels(self) -> list[tuple[str, str]]:
        """The node and the loops around it, each with the place of its snapshots."""
        place, graph = self.visit.place, self.visit.graph
        found = [*self._places, (place.node, place.key)]
        while place.path:
            place = enclosing(place.run, place.path)[0]
            found.append((place.node, place.key))
        if graph.kind_loops:  # A router's loops see what it saw.
            for position, (node, key) in reversed(list(enumerate(found))):
                if node in graph.kind_loops:
                    found.insert(position + 1, (written_id(node), written_id(key)))
        return found

    def _refreshed(self, node: str) -> list[tuple[str, Subject]]:
        if not (subjects := self.mint.subjects.get(node)):
            return []
        names = refreshed(self.visit.plan.flow, self.visit.graph.nodes[node], subjects)
        return [(state, subjects[state]) for state in names]
