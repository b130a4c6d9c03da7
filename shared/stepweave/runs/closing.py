"""Ends runs, and stops the work under a node or a run."""

from dataclasses import replace

from stepweave.compiler import cursor
from stepweave.runs import facts, parks
from stepweave.runs.backend import Announce, Nudge, Start, Stop, Wake
from stepweave.runs.commit import Commit, RunStatus
from stepweave.runs.failure import Failure
from stepweave.runs.place import FLOW_HANDLER, Place
from stepweave.runs.services import Services


def end_run(commit: Commit, run: str, status: RunStatus, result: str | None = None) -> None:
    commit.state(run).status = status
    ended = commit.db.one("runs.end", run=run, status=status, result=result)
    commit.event(run, f"run_{status}")
    commit.noticed.add(run)
    caller = commit.facts(run).caller
    if caller and (entry := commit.entry(caller)).park == "flow" and entry.progress.awaiting == run:
        parks.unpark(commit, caller)
    traced = commit.services.settings.collector is not None
    if not caller and (traced or ended.subscribed):
        for notice in commit.db.all("notices.add", run=run, traced=traced, now=commit.now):
            commit.send(run, Announce(notice.id))


def may_end_quietly(services: Services, run: str) -> bool:
    """Whether no caller or collector is to hear of its end. The statements look for conversations and webhooks."""
    return not facts.run_facts(services, run).caller and not services.settings.collector


def succeed_quietly(services: Services, run: str, result: str) -> bool:
    """Ends a run in one statement, if nobody is to hear of it."""
    if not may_end_quietly(services, run):
        return False
    if ended := bool(services.db.all("runs.succeed_quietly", run=run, result=result)):
        services.backend.notice(run, "succeeded")
    return ended


def fail_run(commit: Commit, run: str, failure: Failure) -> None:
    """The run reads `failed` at once, unless the flow's `on_error` is to run first."""
    state = commit.state(run)
    if state.ended or state.failing:
        return
    commit.db.all("runs.set_error", run=run, error=failure.text())
    state.failing = True
    _stop_under(commit, Place(run, "", ""), "")
    commit.touched.add((run, ""))
    handler, place = commit.plan(run).flow.on_error, Place(run, "", FLOW_HANDLER)
    if handler is None or (handler.rescue and failure.node):
        end_run(commit, run, "failed")
    else:
        entry = commit.entry(place).advanced("running")
        commit.put(place, replace(entry, progress=replace(entry.progress, handling=True)), error=failure.text())


def abort_run(commit: Commit, run: str) -> None:
    if not commit.state(run).ended:
        commit.send(run, Stop(commit.facts(run).machine, run))
        _stop_under(commit, Place(run, "", ""), "")
        end_run(commit, run, "aborted")


def last_execution(run: str) -> str:
    """Runs the flow's `on_error` in place of the run's first execution. Its name is fixed, so it starts only once."""
    return f"{run}-last"


def execution_died(commit: Commit, run: str, failure: Failure, execution: str | None) -> None:
    """An execution of the run has ended without the handlers hearing of it.

    Several may die together, and one death may be reported twice, so a run that is already failing gives up on its
    `on_error` only if the last execution died, or might have.
    """
    state, machine = commit.state(run), commit.facts(run).machine
    if state.ended or (state.failing and execution not in (run, last_execution(run), None)):
        return
    commit.send(run, Stop(machine, run))
    if state.failing and execution != run:
        _stop_under(commit, Place(run, "", ""), "")
        end_run(commit, run, "failed")
        return
    fail_run(commit, run, failure)
    if not state.ended:
        # A fresh execution halts at its first node, which leads it to the flow's `on_error`.
        commit.send(run, Start(machine, last_execution(run), cursor.first(run)))


def stop_node(commit: Commit, place: Place) -> None:
    """Withdraws the node's ask, aborts its sub-flow, or cancels its iterations. Its own entry is left to the caller."""
    _stop_under(commit, place, place.under)


def _stop_under(commit: Commit, place: Place, under: str) -> None:
    run, where = place.run, {**place._asdict(), "under": under}
    for row in commit.db.all("journal.cancel_under", run=run, under=under):
        if not row.path:  # The tokens of iterations go with their executions.
            commit.send(run, Wake(row.token))
    commit.forget_entries()
    commit.frees_budget = True
    for conversation in commit.db.all("asks.withdraw", **where):
        commit.send(run, Nudge(conversation.id))
    for row in commit.db.all("items.cancel_under", run=run, loop=place.key, under=under):
        commit.send(run, Stop(commit.facts(run).machine, row.execution))
    for child in commit.db.all("runs.open_children", **where):
        abort_run(commit, child.id)
