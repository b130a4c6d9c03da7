"""Resolves a run's bindings as it starts: which states are in scope, under which subjects."""

from dataclasses import dataclass, field

from stepweave import expr, jsonio
from stepweave.compiler.plan import Plan
from stepweave.errors import Fault, Invalid, Unavailable
from stepweave.flow.schemas.defaults import with_defaults
from stepweave.flow.slots import where
from stepweave.jsonio import Json
from stepweave.memo import MISSING
from stepweave.runs import closing, facts
from stepweave.runs.commit import Commit
from stepweave.runs.facts import Pins, RunFacts
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.states import catalog, programs, snapshots
from stepweave.states.definition import Definition
from stepweave.states.model import FLOW_TARGET, Binding, BoundState, Subject


@dataclass
class Mint:
    bound: dict[str, list[BoundState]] = field(default_factory=dict)
    """By node, in the order of the document."""
    definitions: dict[str, Definition] = field(default_factory=dict)
    subjects: dict[str, dict[str, Subject]] = field(default_factory=dict)
    """By node and state, of the states that are in scope."""
    epoch: int | None = None
    failure: Failure | None = None
    last_rename: int = 0

    def visible(self, owners: list[str]) -> dict[str, Subject]:
        """The subject of each state for a node: its own, or that of a loop around it, or else the flow's first."""
        found: dict[str, Subject] = {}
        for node in (*owners, *self.subjects):
            found |= {state: subject for state, subject in self.subjects.get(node, {}).items() if state not in found}
        return found

    def reach(self, node: str | None) -> programs.Reach:
        groups = (self.subjects.get(node or "", {}), self.visible([]), self.definitions)
        return [[one for state in group for one in self.definitions[state].attached.values()] for group in groups]


def resolve(services: Services, plan: Plan, pins: Pins, input: Json) -> Mint:
    """A fault is kept in the result, to fail the run that is about to be made."""
    mint = _pinned(services, plan, pins)
    if mint.bound:
        mint.epoch = int(services.clock() * 1000)
        input = with_defaults(input, plan.flow.input_schema)
    try:
        for node, states in mint.bound.items():
            mint.subjects[node] = {
                bound.state: _subject(node, bound, mint.definitions[bound.state], pins.ambient, input)
                for bound in states
                if _in_scope(node, bound, input)
            }
        _require_programs(mint, plan, pins)
    except Fault as fault:
        if fault.kind == "unavailable":
            raise Unavailable(fault.message) from fault
        mint.failure = Failure.of(fault)
    return mint


def record(commit: Commit, run: str, mint: Mint) -> None:
    """In the commit that makes the run."""
    if subjects := {pair for states in mint.subjects.values() for pair in states.items()}:
        snapshots.take(commit.db, run, "", subjects, mint.last_rename)
    for node, engaged in mint.subjects.items():
        for bound in mint.bound[node]:
            if bound.state not in engaged:
                commit.event(Place(run, "", node), "binding_skipped", state=bound.state)
    if mint.failure:
        closing.fail_run(commit, run, mint.failure)


def of_run(services: Services, run: RunFacts, plan: Plan) -> Mint:
    if run.epoch is None:
        return Mint()
    mint: Mint = services.values.get(("mint", run.id))
    if mint is MISSING:
        mint, text = _pinned(services, plan, facts.pins(services, run)), services.db.one("runs.subjects", run=run.id)[0]
        for node, states in jsonio.loads(text).items():
            mint.subjects[node] = {state: Subject(*parts) for state, parts in states.items()}
        services.values.put(("mint", run.id), mint, 2000 * len(mint.bound) + len(text))
    return mint


def _pinned(services: Services, plan: Plan, pins: Pins) -> Mint:
    if not (own := pins.bindings.get(plan.flow.name)):
        return Mint()
    bound = {node.id: Binding.model_validate(own[node.id]).states for node in plan.flow.nodes if node.id in own}
    names = (one.state for states in bound.values() for one in states)
    definitions = {name: catalog.by_hash(services, pins.states[name]) for name in names}
    return Mint(bound, definitions, last_rename=pins.last_rename)


def _in_scope(node: str, bound: BoundState, input: Json) -> bool:
    if bound.scope_expr is None:
        return True
    if not isinstance(verdict := _value(node, bound, "scope_expr", bound.scope_expr, input), bool):
        raise _bad(node, bound, "scope_expr", f"gave {jsonio.dumps(verdict)[:200]}, and must give true or false.")
    return verdict


def _subject(node: str, bound: BoundState, definition: Definition, ambient: str, input: Json) -> Subject:
    given = _value(node, bound, "subject_expr", bound.subject_expr, input)
    whole = given
    if isinstance(given, str):
        whole = Subject(FLOW_TARGET, ambient, definition.declaration.default_subject_kind, given)._asdict()
    try:
        definition.require_kind(subject := Subject.read(whole))
    except Invalid as error:
        remedy = "" if isinstance(given, str | dict) else " A bare key is a string: for a number, add `| tostring`."
        raise _bad(node, bound, "subject_expr", f"gave {jsonio.dumps(given)[:200]}. {error}{remedy}") from None
    return subject


def _value(node: str, bound: BoundState, slot: str, text: str, input: Json) -> Json:
    try:
        return expr.evaluate(text, expr.prune(input, expr.reads(text)))
    except Fault as fault:
        raise Fault(_bad(node, bound, slot, f"failed: {fault.message}").message, fault.kind) from None


def _bad(node: str, bound: BoundState, slot: str, problem: str) -> Fault:
    return Fault(f'{where(node, slot)} of the state "{bound.state}" {problem}', "bad_input")


def _require_programs(mint: Mint, plan: Plan, pins: Pins) -> None:
    for slot in plan.state_callers:
        given = slot.expression
        try:
            text = given if isinstance(given, str) else pins.templates.get(given.template, "")
            programs.called(text, mint.reach(slot.node))
        except Invalid as error:
            raise Fault(f"{where(slot.node, slot.name)}: {error}", "bad_input") from None
