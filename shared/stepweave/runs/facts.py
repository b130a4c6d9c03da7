"""What never changes about a run or a version, read once per process."""

from dataclasses import dataclass, field

from stepweave import jsonio
from stepweave.compiler.plan import Plan
from stepweave.db.session import Queries
from stepweave.errors import NotFound
from stepweave.fairness import Share
from stepweave.flow.model import Flow, Object
from stepweave.ids import is_id
from stepweave.memo import MISSING
from stepweave.runs.place import Place
from stepweave.runs.services import Services


@dataclass(frozen=True)
class Version:
    id: str
    number: int
    machine: str
    plan: Plan


@dataclass(frozen=True)
class RunFacts:
    id: str
    version_id: str
    machine: str
    root: str
    depth: int
    caller: Place | None
    origin: str
    reuses: bool
    stepped: bool
    tools: list[str]
    epoch: int | None = None
    """When it read its states, in Unix milliseconds. None without bindings."""
    starter: str | None = None
    """The id of the key that started its root, or the run that its root retries. None if no key is known to have."""


@dataclass(frozen=True)
class Pins:
    """The flows (as version ids) and jq templates that a run's tree can reach, as they were when it started."""

    flows: dict[str, str]
    templates: dict[str, str]
    bindings: dict[str, Object] = field(default_factory=dict)
    """By flow and node."""
    states: dict[str, str] = field(default_factory=dict)
    """The hashes of the bound states' definitions."""
    ambient: str = ""
    """The root run's flow, which is the target of a subject that is given as a bare key."""
    mcp: dict[str, Object] = field(default_factory=dict)
    """The tools of MCP servers, each with its address and schemas."""
    options: Object = field(default_factory=dict)
    """The `RunOptions` that were given."""
    turn: Object | None = None
    """The turn of a conversation that started it: `{id, inbound, conversation, sender?}`."""
    last_rename: int = 0
    """The number of the latest rename of any flow. The names here and in subjects are those after it."""
    only_failed: bool = False
    """It is a retry that keeps all that finished, however that is written now."""


def version(services: Services, id: str, db: Queries | None = None) -> Version:
    """Inside a transaction, pass it as `db`: a Lambda has only one connection."""
    found: Version = services.versions.get(id)
    if found is MISSING:
        row = (db or services.db).one("flows.version", id=id)
        found = Version(id, row.version, row.machine, Plan(Flow.model_validate(jsonio.loads(row.document))))
        services.versions.put(id, found, len(row.document) + 2000)
    return found


def run_facts(services: Services, run: str, db: Queries | None = None) -> RunFacts:
    found: RunFacts = services.values.get(("run", run))
    if found is MISSING:
        if not is_id(run) or not (row := (db or services.db).one("runs.facts", run=run)):
            raise no_such_run(run)
        caller = Place(row.parent, row.parent_path, row.parent_node) if row.parent else None
        found = RunFacts(
            run,
            row.version_id,
            row.machine,
            row.root,
            row.depth,
            caller,
            row.origin,
            row.reuses,
            row.stepped,
            row.tools,
            row.epoch,
            row.starter,
        )
        remember(services, found)
    return found


def remember(services: Services, facts: RunFacts) -> None:
    services.values.put(("run", facts.id), facts, 400)


def pins(services: Services, facts: RunFacts) -> Pins:
    found: Pins = services.values.get(("pins", facts.root))
    if found is MISSING:
        if not (row := services.db.one("runs.pins", run=facts.root)):
            raise no_such_run(facts.root)
        remember_pins(services, facts.root, found := Pins(**jsonio.loads(row.pins)), len(row.pins))
    return found


def remember_pins(services: Services, root: str, pins: Pins, size: int) -> None:
    services.values.put(("pins", root), pins, size)


def share(services: Services, facts: RunFacts) -> Share:
    pinned = pins(services, facts)
    return Share(pinned.ambient, facts.root, pinned.turn is not None)


def no_such_run(run: str) -> NotFound:
    return NotFound(f'There is no run "{run[:80]}".')
