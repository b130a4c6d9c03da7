"""One transaction on a run's tree: what it has read, what it has changed, and what must be sent after it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, TypeAlias, Unpack

from stepweave import jsonio
from stepweave.compiler.plan import Plan
from stepweave.db.session import Session
from stepweave.jsonio import Json
from stepweave.runs import facts, journal
from stepweave.runs.backend import Effect
from stepweave.runs.journal import ABSENT, Entry, Values
from stepweave.runs.outbox import Letter
from stepweave.runs.place import FLOW_HANDLER, Place, enclosing, scope_at
from stepweave.runs.services import Services

RunStatus: TypeAlias = Literal["running", "waiting", "succeeded", "failed", "aborted"]
RUN_ENDED = frozenset({"succeeded", "failed", "aborted"})

_NO_VALUES = dict.fromkeys(Values.__annotations__)


@dataclass
class RunState:
    status: RunStatus
    failing: bool
    """It has failed, and at most the flow's `on_error` is still to run."""
    owner: int | None
    parked_scopes: list[str]
    conversations: list[str]
    """Those whose next turn waits for this root run."""

    @property
    def ended(self) -> bool:
        return self.status in RUN_ENDED


def halts(place: Place, run_ended: bool, run_failing: bool, item_state: str | None) -> bool:
    """Whether nothing more may start at this place."""
    return run_ended or item_state == "cancelled" or (run_failing and place.node != FLOW_HANDLER)


class Commit:
    """Made by `runs.change.changing`, which holds the tree's lock, so whatever is read here stays true."""

    def __init__(self, services: Services, db: Session) -> None:
        self.services, self.db = services, db
        self.now = services.clock()
        self.letters: list[Letter] = []
        self.stored_letters: list[Letter] = []
        """Letters that another statement has already put in the outbox."""
        self.touched: set[tuple[str, str]] = set()
        """The iterations (run and path) that may have come to rest, or left it."""
        self.noticed: set[str] = set()
        self.frees_budget = False
        """Whether cancelled nodes may have reservations to give back."""
        self.afterwards: list[Callable[[], None]] = []
        """Upkeep that needs no lock, and may be lost."""
        self._states: dict[str, RunState] = {}
        self._entries: dict[Place, Entry] = {}

    def facts(self, run: str) -> facts.RunFacts:
        return facts.run_facts(self.services, run, self.db)

    def plan(self, run: str) -> Plan:
        return facts.version(self.services, self.facts(run).version_id, self.db).plan

    def state(self, run: str) -> RunState:
        if run not in self._states:
            if not (row := self.db.one("runs.state", run=run)):
                raise facts.no_such_run(run)
            self._states[run] = RunState(*row)
        return self._states[run]

    def entry(self, place: Place) -> Entry:
        return self.entries(place.run, place.path, [place.node])[place.node]

    def entries(self, run: str, path: str, nodes: Collection[str]) -> dict[str, Entry]:
        if unread := [node for node in nodes if (run, path, node) not in self._entries]:
            self._entries |= {Place(run, path, node): ABSENT for node in unread}
            for row in self.db.all("journal.entries", run=run, path=path, nodes=unread):
                self._entries[Place(run, path, row.node)] = journal.entry_of(row)
        return {node: self._entries[Place(run, path, node)] for node in nodes}

    def item_state(self, run: str, path: str) -> str:
        loop, index = enclosing(run, path)
        return str(self.db.one("items.get", run=run, loop=loop.key, index=index).state)

    def halted(self, place: Place) -> bool:
        state = self.state(place.run)
        return halts(place, state.ended, state.failing, self.item_state(place.run, place.path) if place.path else None)

    def forget_entries(self) -> None:
        """After a statement that changed many."""
        self._entries.clear()

    def put(self, place: Place, entry: Entry, **values: Unpack[Values]) -> None:
        if entry.status != self.entry(place).status:
            self.touched.add((place.run, place.path))
        self.frees_budget |= entry.status == "cancelled"
        scope = scope_at(place.path)
        self.db.all("journal.put", **place._asdict(), scope=scope, **journal.columns(entry), **(_NO_VALUES | values))
        self._entries[place] = entry
        if entry.status == "waiting" and scope not in (scopes := self.state(place.run).parked_scopes):
            self.set_parked_scopes(place.run, [*scopes, scope])

    def set_parked_scopes(self, run: str, scopes: list[str]) -> None:
        self.db.all("runs.set_parked_scopes", run=run, scopes=scopes)
        self.state(run).parked_scopes = scopes

    def event(self, at: Place | str, type: str, **data: Json) -> None:
        """`at` is a node's place, or a run's id."""
        run, path, node = at if isinstance(at, Place) else (at, None, None)
        self.db.all(
            "runs.add_event", run=run, type=type, path=path, node=node, data=jsonio.dumps(data) if data else None
        )

    def send(self, run: str, effect: Effect) -> None:
        self.letters.append(Letter(run, self.state(run).owner, effect))
