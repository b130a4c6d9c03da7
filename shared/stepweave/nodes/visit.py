"""One handler's view of one node, and the only way in which it writes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Unpack

from stepweave.calls import Call
from stepweave.compiler.cursor import HOPS, Halted, Station
from stepweave.flow import barrier
from stepweave.flow.lowering import written_id
from stepweave.jsonio import Json
from stepweave.runs import ending, facts, journal
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit, halts
from stepweave.runs.journal import ABSENT, Entry, Park, Progress, Release, Values
from stepweave.runs.place import Place
from stepweave.runs.services import Services


class Moved(Exception):
    """The node's entry has changed, by this handler or another. Look at it again."""


@dataclass(frozen=True)
class Reused:
    """Says that a call's result comes from an earlier attempt."""

    run: str
    updated: bool
    """The node's updates were made there."""


class Visit:
    def __init__(self, services: Services, place: Place, station: Station = "tool") -> None:
        """Assumes an untouched node until `load` or `adopt` is called."""
        self.services, self.place, self.station = services, place, station
        self.facts = facts.run_facts(services, place.run)
        self.plan = facts.version(services, self.facts.version_id).plan
        self.graph = self.plan.graph
        self.label = written_id(place.node)
        self.entry = ABSENT
        self.standing: dict[str, Entry] = {}
        """The entries of the node's inputs."""
        self._verdict: barrier.Verdict | None = None
        self.halted = self.ended_quietly = False
        self.values: Values = {"started": services.clock()}
        """Stored with the next write."""
        self.called: list[Json] = []
        """Holds the result of a call that has finished since the last write."""
        self.reused: Reused | None = None
        self.calls: dict[Hashable, Call[Any]] = {}
        """Those that were made and are not recorded yet. A resumed visit finds them here."""
        self.agent: Any = None
        """The conversation that those calls belong to."""

    def load(self) -> "Visit":
        self.load_with([self.place.node])
        return self

    def load_with(self, nodes: list[str]) -> dict[str, Entry]:
        """Gives the entries of `nodes`, which include this one, and of their inputs."""
        run, path, _ = self.place
        wanted = list({*nodes}.union(*(self.graph.inputs.get(node, ()) for node in nodes)))
        rows = self.services.db.all("journal.visit", run=run, path=path, nodes=wanted, **self.place.item_columns())
        self.halted = not rows or halts(self.place, rows[0].run_ended, rows[0].run_failing, rows[0].item)
        self.adopt(entries := {row.node: journal.entry_of(row) for row in rows if row.node})
        return entries

    def adopt(self, entries: dict[str, Entry]) -> None:
        self.entry, self._verdict = entries.get(self.place.node, ABSENT), None
        self.standing = {id: entries[id] for id in self.graph.inputs.get(self.place.node, ()) if id in entries}

    def forget_calls(self) -> None:
        self.calls, self.agent = {}, None

    @property
    def has_arguments(self) -> bool:
        """Whether the condition and the arguments have been evaluated, which happens only once."""
        return self.entry.progress.settled or bool(self.calls)

    def be_at(self, station: Station) -> None:
        if station != self.station:
            raise HOPS[station]

    def verdict(self) -> barrier.Verdict:
        if self._verdict is None:
            node = self.place.node
            self._verdict = barrier.decide(self.graph.nodes[node].wait, self.graph.inputs[node], self.standing)
        return self._verdict

    @property
    def release(self) -> Release:
        if self.entry.release or self.place.node not in self.graph.nodes:
            return self.entry.release or Release([], [])
        return Release(self.verdict().arrived, [])

    def write(self, change: Callable[[Commit, Entry], None], *, finishing: bool = False) -> None:
        """Commits `change` onto the entry as it was read, or raises: a stale attempt cannot commit.

        A node that `cancel_rest` has doomed may finish. Anything else that it would do cancels it.
        """
        with changing(self.services, self.place.run) as commit:
            if commit.halted(self.place):
                raise Halted
            current = commit.entry(self.place)
            fresh = current.step == self.entry.step
            if fresh and current.doomed and not finishing:
                ending.cancel_node(commit, self.place)
            elif fresh:
                change(commit, current)
            entry = commit.entry(self.place)
        self.entry, self.values = entry, {"started": self.values["started"]}
        self.called, self.reused = [], None
        self.forget_calls()
        if not fresh:
            self.load()
            raise Moved

    def advance(self, progress: Progress, **values: Unpack[Values]) -> NoReturn:
        self.write(lambda commit, entry: commit.put(self.place, self._next(entry, progress), **(self.values | values)))
        raise Moved

    def park(
        self,
        kind: Park,
        progress: Progress,
        *,
        deadline: float | None = None,
        then: Callable[[Commit], None] | None = None,
    ) -> NoReturn:
        """`then` makes, in the same commit, what the node parks on."""

        def change(commit: Commit, entry: Entry) -> None:
            # A sub-flow or a loop starts out executing, and a pause or a full budget waits for nobody.
            status: barrier.Status = "running" if kind in ("flow", "loop", "backoff", "budget") else "waiting"
            parked = replace(self._next(entry, progress), status=status, park=kind, deadline=deadline)
            commit.put(self.place, parked, **self.values)
            commit.event(
                self.place, "node_parked", waiting_for=kind, **({"run": progress.awaiting} if kind == "flow" else {})
            )
            if then:
                then(commit)

        self.write(change)
        raise Moved

    def _next(self, entry: Entry, progress: Progress) -> Entry:
        return replace(entry.advanced("running"), release=self.release, progress=progress)
