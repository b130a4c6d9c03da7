"""Starts a failed run anew. `nodes/reuse.py` then passes over what need not be done again."""

from dataclasses import replace

from stepweave import jsonio
from stepweave.compiler.lower import Machine, compile_plan
from stepweave.errors import Conflict
from stepweave.ids import new_id
from stepweave.runs import facts, flaws, mint, pinning, start
from stepweave.runs.commit import RUN_ENDED, Commit
from stepweave.runs.facts import RunFacts
from stepweave.runs.services import Services
from stepweave.store import flows


def retry(services: Services, run: str, version: int | None = None, *, only_failed: bool = False) -> str:
    """Gives the new run's id. It has all that the old one pinned or, with `version`, what is saved now.

    With `only_failed`, whatever finished is kept however it is written now, and recovered failures are redone.
    """
    old = facts.run_facts(services, run)
    if not (row := services.db.one("runs.outcome", run=run)):
        raise facts.no_such_run(run)
    if old.caller:
        raise Conflict(f"This run is a sub-flow. Retry its root, run {old.root}.")
    if row.status not in RUN_ENDED:
        raise Conflict(f"Only a run that has ended can be retried, and this one is {row.status}.")
    if row.status == "succeeded" and not flaws.in_run(services.db, run):
        raise Conflict("This run has succeeded, and nothing in it failed.")
    if row.status == "succeeded" and not only_failed:
        raise Conflict("This run has succeeded. To redo the failures that it recovered from, pass `only_failed`.")

    name, pins, tools, own = row.flow, facts.pins(services, old), old.tools, old.version_id
    if version is not None:
        name, own = _version_of(services, run, name, version)
        fresh, tools = pinning.pin(services, name, own)
        pins = replace(fresh, options=pins.options, turn=pins.turn)
    pins = replace(pins, only_failed=only_failed)
    for id in pins.flows.values() if version is None else [own]:  # A prune may have removed their machines.
        hash = facts.version(services, id).machine
        flows.install(services, Machine(services.db.one("flows.definition", machine=hash).definition, hash))
    pinned, text = facts.version(services, own), services.db.one("runs.input", run=run).input
    if own != old.version_id:
        text = start.checked_input(pinned.plan.flow, jsonio.loads(text))
    minted = mint.resolve(services, pinned.plan, pins, jsonio.loads(text))

    def alone(commit: Commit, id: str) -> None:
        commit.db.all("runs.lock", root=old.origin)
        for other in commit.db.all("retries.attempts", origin=old.origin):
            if other.id != id and (other.status not in RUN_ENDED or (other.status == "succeeded" and other.id > run)):
                raise Conflict(f"This work has been retried as run {other.id}, which is {other.status}.")
        commit.db.all("retries.link", run=id, of=run)
        # The person has had the reply of a run that succeeded.
        if pins.turn and row.status != "succeeded":
            for turn in commit.db.all("conversations.reopen_turn", id=pins.turn["id"], run=id):
                commit.db.all("conversations.await_run", run=id, conversation=turn.conversation)
                commit.state(id).conversations = [turn.conversation]

    id = new_id()
    machine = flows.install(services, compile_plan(pinned.plan, stepped=True)) if old.stepped else pinned.machine
    new = RunFacts(id, own, machine, id, 0, None, old.origin, True, old.stepped, tools, minted.epoch, old.starter)
    start.start_root(services, new, name, text, minted, pins, also=alone)
    return id


def _version_of(services: Services, run: str, name: str, version: int) -> tuple[str, str]:
    """The flow's present name, and the version's id. After a rename, the run's own `flow` may be another's name."""
    if owner := services.db.one("keys.run_owner", run=run):
        name = owner.flow
    id = flows.find(services, name, version).id
    if facts.version(services, id).plan.flow.name != name:  # It would find none of its bindings.
        raise Conflict(f'Version {version} is from before the flow was renamed to "{name}". Roll back to it first.')
    return name, id
