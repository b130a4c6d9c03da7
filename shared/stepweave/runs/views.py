"""A run and its nodes, as a reader sees them."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from types import SimpleNamespace
from typing import Any, Literal
from urllib.parse import quote

from stepweave import jsonio, limits
from stepweave.compiler.plan import Plan
from stepweave.errors import Fault, Kind, NotFound
from stepweave.flow import barrier
from stepweave.flow.barrier import ENDED, WITH_OUTPUT, Status
from stepweave.flow.graph import TOP
from stepweave.flow.lowering import item_node, written_id
from stepweave.jsonio import Json
from stepweave.runs import facts, labels, usage
from stepweave.runs.commit import RUN_ENDED, RunStatus
from stepweave.runs.failure import Failure
from stepweave.runs.place import FLOW_HANDLER, is_path, scope_at
from stepweave.runs.services import Services
from stepweave.runs.usage import Usage

INLINE = {"most": limits.INLINE_BYTES, "budget": 5 * limits.INLINE_BYTES // 2}
"""With a run's input and result, this keeps an answer inside a Lambda's 6 MB."""
NO_VALUES = {"most": 0, "budget": 0}
WHOLE = {"most": 2**31, "budget": 2**62}


@dataclass(frozen=True)
class NodeError:
    kind: Kind
    message: str
    type: str | None = None
    """The class of the exception that a tool raised."""
    path: str | None = None
    """The iteration in which it arose, such as `each:3`. It is empty at the top level."""
    traceback: str | None = None
    """Of a tool's exception. Only operators and those above them get it."""


@dataclass(frozen=True)
class RunError:
    node: str | None
    kind: Kind
    message: str
    handled: Json = None
    """The result of the flow's `on_error`, if it ran."""
    handled_url: str | None = None
    type: str | None = None
    path: str | None = None
    traceback: str | None = None


@dataclass(frozen=True)
class NodeRun:
    status: Status
    output: Json = None
    output_url: str | None = None
    """In place of `output`, where that is too large to include."""
    error: NodeError | None = None
    """Why it failed, or what it recovered from."""
    waiting_for: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    usage: Usage | None = None
    """Of a top-level node that has called a model, itself or in its iterations and sub-flows."""
    routes: list[str] = field(default_factory=list)
    """Those that it fired."""
    arrived: list[str] | None = None
    """The inputs that had arrived when it was released. Given at least where others could still come."""


@dataclass(frozen=True, kw_only=True)
class RunView:
    id: str
    flow: str
    version: int
    status: RunStatus
    parent: str | None
    children: list[str]
    trace_id: str
    retry_of: str | None = None
    started_by: str | None = None
    """The name of the key that started it, if one did. A sub-flow and a retry have that of the first run."""
    labels: dict[str, str] = field(default_factory=dict)
    input: Json = None
    input_url: str | None = None
    result: Json = None
    result_url: str | None = None
    error: RunError | None
    nodes: dict[str, NodeRun]
    usage: Usage = field(default_factory=Usage)
    created_at: datetime
    ended_at: datetime | None


def status_of(services: Services, run: str) -> RunStatus:
    if not (row := services.db.one("views.status", run=facts.run_facts(services, run).id)):
        raise facts.no_such_run(run)
    status: RunStatus = row.status
    return status


def run_view(services: Services, run: str, room: dict[str, int] = INLINE, *, tracebacks: bool = False) -> RunView:
    """A value for which there is no `room` is left out, and a URL that serves it is given instead."""
    version = facts.version(services, facts.run_facts(services, run).version_id)
    if not (row := services.db.one("views.run", run=run, **room)):
        raise facts.no_such_run(run)
    entries = read_entries(row.entries)
    error = None
    if row.status == "failed":
        failure = Failure.read(row.error)
        handler = entries.get(FLOW_HANDLER)
        handled = _node_run(run, "", FLOW_HANDLER, handler, False) if handler else NodeRun("pending")
        error = replace(run_error(failure, tracebacks), handled=handled.output, handled_url=handled.output_url)
    over = row.status in RUN_ENDED or row.error is not None
    nodes = node_runs(version.plan, run, "", entries, over=over, tracebacks=tracebacks)
    used = usage.by_node(services, run) if row.children or version.plan.asks_models else {}
    return RunView(
        id=run,
        flow=row.flow,
        version=version.number,
        status=row.status,
        parent=row.parent,
        children=row.children,
        trace_id=row.root,
        retry_of=row.retry_of,
        started_by=row.started_by,
        labels=labels.from_column(row.labels),
        input=jsonio.loads(row.input),
        input_url=None if row.input else f"/api/runs/{run}/input",
        result=jsonio.loads(row.result),
        result_url=f"/api/runs/{run}/result" if row.status == "succeeded" and not row.result else None,
        error=error,
        nodes=nodes | {id: replace(nodes[id], usage=own) for id, own in used.items() if id in nodes},
        usage=usage.total(used.values()),
        created_at=row.created_at,
        ended_at=row.ended_at,
    )


def run_error(failure: Failure, tracebacks: bool = False) -> RunError:
    return RunError(failure.node, **vars(_node_error(failure, tracebacks)))


def _node_error(failure: Failure, tracebacks: bool) -> NodeError:
    raised = None if failure.type == Fault.__name__ else failure.type
    return NodeError(failure.kind, failure.message, raised, failure.path, failure.traceback if tracebacks else None)


def run_value(services: Services, run: str, which: Literal["input", "result"]) -> str:
    row = services.db.one("views.run_value", run=facts.run_facts(services, run).id, which=which)
    if not row or row.value is None:
        raise NotFound(f"Run {run} has no {which}.")
    return str(row.value)


def node_value(services: Services, run: str, path: str, node: str, which: Literal["input", "output"]) -> str:
    """A node's arguments or output. For one item of a map, `node` is the map and `path` the item's."""
    graph = facts.version(services, facts.run_facts(services, run).version_id).plan.graph
    if is_path(path) and (node in graph.nodes or node == FLOW_HANDLER):
        stored = item_node(node) if scope_at(path) == node else node
        row = services.db.one("views.node_value", run=run, path=path, node=stored, which=which)
        if row and row.value is not None:
            return str(row.value)
    raise NotFound(f'Node "{node[:80]}" has no {which} in run {run}{f" at {path[:400]}" if path else ""}.')


def read_entries(rows: list[dict[str, Any]] | None) -> dict[str, Any]:
    return {row["node"]: SimpleNamespace(**row) for row in rows or ()}


def node_runs(
    plan: Plan, run: str, path: str, entries: dict[str, Any], *, over: bool, tracebacks: bool
) -> dict[str, NodeRun]:
    """Every node of an iteration. The journal has no row for most nodes until they end, so those are worked out."""
    graph, scope, found = plan.graph, scope_at(path), {}
    for id, node in graph.nodes.items():
        entry = entries.get(id)
        if (graph.scope_of[id] != scope and entry is None) or id in graph.kind_loops:
            continue
        if entry and (entry.status in ENDED or (entry.status != "pending" and not over)):
            found[written_id(id)] = _node_run(run, path, written_id(id), entry, tracebacks)
        elif scope == TOP and id in graph.wired_handlers:
            found[id] = NodeRun("not_taken" if over else "pending")
        else:
            outcome = barrier.decide(node.wait, graph.inputs[id], entries).outcome
            found[written_id(id)] = NodeRun("cancelled" if over else "running" if outcome == "run" else "pending")
    return found


def _node_run(run: str, path: str, node: str, entry: Any, tracebacks: bool) -> NodeRun:
    has_output = entry.status in WITH_OUTPUT
    failure = Failure.read(entry.error) if entry.error else None
    url = f"/api/runs/{run}/nodes/{node}/output" + (f"?path={quote(path, safe=':/')}" if path else "")
    return NodeRun(
        status=entry.status,
        output=jsonio.loads(entry.output) if has_output else None,
        output_url=url if has_output and entry.output is None else None,
        error=_node_error(failure, tracebacks) if failure else None,
        waiting_for=entry.park,
        started_at=datetime.fromisoformat(entry.started_at) if entry.started_at else None,
        ended_at=datetime.fromisoformat(entry.ended_at) if entry.ended_at else None,
        routes=list(entry.routes) if has_output else [],
        arrived=[*map(written_id, jsonio.loads(entry.release)["arrived"])] if entry.release else None,
    )
