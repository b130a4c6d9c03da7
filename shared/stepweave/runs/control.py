"""What an operator, or the infrastructure, can do to a run from outside."""

from contextlib import suppress
from dataclasses import replace

from stepweave.errors import Conflict, Kind, NotFound
from stepweave.flow import barrier
from stepweave.flow.graph import TOP
from stepweave.ids import run_of
from stepweave.runs import closing, parks
from stepweave.runs.change import changing
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place
from stepweave.runs.services import Services


def abort(services: Services, run: str) -> None:
    """Ends the run and its sub-flows. A run that has already ended stays as it is."""
    with changing(services, run) as commit:
        closing.abort_run(commit, run)


def step(services: Services, run: str, node: str | None = None) -> str:
    """Lets one ready top-level node go: the one named, or else the first."""
    with changing(services, run) as commit:
        if not commit.facts(run).stepped:
            raise Conflict('This run was not started with `"step": true`.')
        graph, state = commit.plan(run).graph, commit.state(run)
        standing = commit.entries(run, "", graph.members[TOP])
        for id, entry in standing.items() if not (state.ended or state.failing) else ():
            # A node is ready from its release on, even if its handler has not parked it yet.
            released = entry.status != "pending" or (
                barrier.decide(graph.nodes[id].wait, graph.inputs[id], standing).outcome == "run"
            )
            if released and not entry.ended and not entry.progress.let_go and node in (None, id):
                let_go = replace(entry.advanced("running"), progress=replace(entry.progress, let_go=True))
                parks.move(commit, Place(run, "", id), let_go)
                return id
        raise Conflict(f'Node "{node[:80]}" is not ready to step.' if node else "No node is ready to step.")


def execution_died(services: Services, run: str, kind: Kind, message: str, *, execution: str | None = None) -> None:
    """Name the `execution` where it is known: then hearing of the same death again does no harm."""
    with changing(services, run) as commit:
        closing.execution_died(commit, run, Failure(kind, message, "ExecutionDied"), execution)


def execution_stopped(services: Services, execution: str, error: str, cause: str) -> None:
    """Settles the run of an execution that did not succeed. One that was no longer needed changes nothing."""
    run = run_of(execution)
    limited = any(word in f"{error} {cause}".lower() for word in ("limit", "timed_out", "maximum number of history"))
    message = f"An execution of the run stopped on {error}. {cause[:500]}".strip()
    with suppress(NotFound), changing(services, run) as commit:
        needed = [
            run,
            closing.last_execution(run),
            *(row.execution for row in commit.db.all("batches.kept", roots=[run])),
        ]
        if execution in needed or commit.db.all("items.in_execution", run=run, name=execution):
            failure = Failure("limit" if limited else "unknown", message, "ExecutionDied")
            closing.execution_died(commit, run, failure, execution)
