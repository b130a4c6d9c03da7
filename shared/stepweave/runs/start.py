"""Creates runs: a root for a caller outside, and a sub-flow for a node."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stepweave import jsonio
from stepweave.access.principal import Principal
from stepweave.compiler import cursor
from stepweave.compiler.lower import compile_plan
from stepweave.db.session import Queries, Row
from stepweave.errors import Conflict, Invalid
from stepweave.flow.model import Flow, Object
from stepweave.flow.schemas import misfit
from stepweave.flow.schemas.defaults import with_defaults
from stepweave.ids import derived_id, new_id
from stepweave.jsonio import Json
from stepweave.runs import facts, labels, mint, outbox, pinning
from stepweave.runs.backend import Start
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit
from stepweave.runs.facts import Pins, RunFacts, Version
from stepweave.runs.mint import Mint
from stepweave.runs.options import RunOptions
from stepweave.runs.outbox import Letter
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.store import flows


@dataclass(frozen=True)
class Turn:
    described: Object
    claim: Callable[[Commit, str], None]
    """Marks the turn as having started this run, in the commit that makes the run."""


def checked_input(flow: Flow, input: Json) -> str:
    """Returns the text of the input with its defaults, or refuses it."""
    if not isinstance(input, dict):
        raise Invalid(f'The input of "{flow.name}" must be an object, not {jsonio.type_name(input)}.')
    text = jsonio.dumps_within_limits(input, f'The input of "{flow.name}"')
    if flow.input_schema is None:
        return text
    if (filled := with_defaults(given := jsonio.loads(text), flow.input_schema)) is not given:
        text = jsonio.dumps_within_limits(filled, f'The input of "{flow.name}"')
    if problem := misfit(filled, flow.input_schema):
        raise Invalid(f'The input does not fit the `input_schema` of "{flow.name}": {problem}.')
    return text


def start_run(
    services: Services,
    name: str,
    input: Json,
    id: str | None = None,
    /,
    *,
    idempotency_key: str | None = None,
    step: bool = False,
    turn: Turn | None = None,
    by: Principal | None = None,
    **options: Json,
) -> str:
    """Returns the run's id once it is committed. A key used before gives that run. See `RunOptions`."""
    caller = by.only_starter if by else None
    key = None if idempotency_key is None else _stored_key(idempotency_key, caller)
    if key and (earlier := _started_before(services, name, key, input)):
        return earlier
    if caller and idempotency_key is not None:
        _refuse_unrecorded_repeat(services, name, idempotency_key, input, caller)
    pins, tools = pinning.pin(services, name)
    if given := {key: value for key, value in options.items() if value is not None}:
        jsonio.dumps_within_limits(given, "The run's options")
        pins = replace(pins, options=RunOptions.read(given, "The run's options").written())
    if turn:
        pins = replace(pins, turn=turn.described)
    version = facts.version(services, pins.flows[name])
    text = checked_input(version.plan.flow, input)
    machine = flows.install(services, compile_plan(version.plan, stepped=True)) if step else version.machine

    id, minted = id or new_id(), mint.resolve(services, version.plan, pins, input)
    run = RunFacts(id, version.id, machine, id, 0, None, id, False, step, tools, minted.epoch, by.id if by else None)
    created = start_root(services, run, name, text, minted, pins, key, turn.claim if turn else None)
    # Otherwise another request won the key, or the insert was repeated after its acknowledgement was lost.
    return id if created else (key and _started_before(services, name, key, input)) or id


def start_root(
    services: Services,
    run: RunFacts,
    flow: str,
    input: str,
    minted: Mint,
    pins: Pins,
    key: str | None = None,
    also: Callable[[Commit, str], None] | None = None,
) -> bool:
    """Whether it was made. `also` is done in the same commit."""
    new = _New(run, flow, input, services.backend.owner, minted, key, pins)
    facts.remember(services, run)
    if new.owner is not None:  # This very process will schedule it. A copy keeps the caller's later changes out.
        text = jsonio.dumps(vars(pins))
        facts.remember_pins(services, run.id, Pins(**jsonio.loads(text)), len(text))
    if minted.bound or minted.failure or also:
        with changing(services, run.id) as commit:
            if (created := new.commit(commit)) and also:
                also(commit, run.id)
        return created
    services.backend.expect_letters()
    if (letters := new.insert(services.db)) and new.owner is not None:  # This very process will execute it.
        services.values.put(("input", run.id), jsonio.loads(input), len(input))
    outbox.send(services, letters)
    return bool(letters)


def start_child(
    commit: Commit, id: str, caller: Place, version: Version, input: str, origin: str, minted: Mint
) -> None:
    parent = commit.facts(caller.run)
    run = replace(
        parent,
        id=id,
        version_id=version.id,
        machine=version.machine,
        depth=parent.depth + 1,
        caller=caller,
        origin=origin,
        reuses=bool(commit.db.all("runs.attempted", origin=origin)),
        stepped=False,
        epoch=minted.epoch,
    )
    _New(run, version.plan.flow.name, input, commit.state(parent.id).owner, minted).commit(commit)


@dataclass(frozen=True)
class _New:
    run: RunFacts
    flow: str
    input: str
    owner: int | None
    minted: Mint
    key: str | None = None
    pins: Pins | None = None

    def commit(self, commit: Commit) -> bool:
        if letters := self.insert(commit.db):
            commit.stored_letters += letters
            mint.record(commit, self.run.id, self.minted)
        return bool(letters)

    def insert(self, db: Queries) -> list[Letter]:
        """The letter that starts the run, unless its key has been used."""
        run, pins = self.run, self.pins
        letter = Letter(run.id, self.owner, Start(run.machine, run.id, cursor.first(run.id)), run.id)
        created = db.one(
            "runs.create",
            **vars(run),
            **dict(zip(("parent", "parent_path", "parent_node"), run.caller or (None, None, None), strict=True)),
            flow=self.flow,
            input=self.input,
            owner=self.owner,
            key=self.key,
            pins=pins and jsonio.dumps(vars(pins)),
            labels=labels.to_column(pins.options.get("labels") if pins else None),
            pinned=list(pins.flows.values()) if pins else [],
            subjects=None if run.epoch is None else jsonio.dumps(self.minted.subjects),
            letter=letter.id,
            effect=letter.text(),
        )
        return [letter] if created else []


def _stored_key(idempotency_key: str, caller: str | None) -> str:
    """Gives each caller keys of its own, since it must neither get nor learn of another's run."""
    return derived_id(jsonio.dumps(idempotency_key), *([caller] if caller else []))


def _refuse_unrecorded_repeat(services: Services, name: str, idempotency_key: str, input: Json, caller: str) -> None:
    """Refuses to repeat a run whose starter was not recorded, and may have been this caller.

    The run may as well be another's, so the refusal names no run, and comes only for the very same input.
    """
    row = services.db.one("runs.by_key", flow=name, key=_stored_key(idempotency_key, None))
    if row and services.db.one("runs.may_be_of", run=row.id, starter=caller) and _has_input(services, row, input):
        raise Conflict(
            "This idempotency key has already started a run with this input, so no other was started. "
            "That run has no recorded starter, so it takes an operator's key to read it."
        )


def _has_input(services: Services, run: Row, input: Json) -> bool:
    """Tells whether the run was started with this input, given the defaults of the run's own version."""
    stored, given = jsonio.loads(run.input), jsonio.loads(jsonio.dumps_within_limits(input, "The input"))
    schema = facts.version(services, run.version_id).plan.flow.input_schema
    return jsonio.same(stored, given) or jsonio.same(stored, with_defaults(given, schema))


def _started_before(services: Services, name: str, key: str, input: Json) -> str | None:
    if not (row := services.db.one("runs.by_key", flow=flows.valid_name(name), key=key)):
        return None
    if not _has_input(services, row, input):
        raise Conflict(f"This idempotency key started run {row.id} with other input. Use a new key for new input.")
    return str(row.id)
