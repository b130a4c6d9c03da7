"""Paged lists of runs, and of one run's events and iterations."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from stepweave import jsonio, paging
from stepweave.compiler.plan import Plan
from stepweave.db.session import Row
from stepweave.errors import Invalid, NotFound
from stepweave.flow.lowering import item_node, written_id
from stepweave.flow.model import NAME, Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.paging import Page
from stepweave.runs import facts, labels, views
from stepweave.runs.commit import RunStatus
from stepweave.runs.failure import Failure
from stepweave.runs.place import Place, is_path, scope_at
from stepweave.runs.services import Services
from stepweave.runs.views import NodeRun, RunError
from stepweave.spelling import listed

IterationStatus: TypeAlias = Literal["pending", "running", "waiting", "succeeded", "recovered", "failed", "cancelled"]


@dataclass(frozen=True)
class RunSummary:
    id: str
    flow: str
    version: int
    status: RunStatus
    parent: str | None
    trace_id: str
    error: RunError | None
    created_at: datetime
    ended_at: datetime | None
    labels: dict[str, str]
    started_by: str | None
    """The name of the key that started it, if one did."""


@dataclass(frozen=True)
class RunEvent:
    id: int
    """Pass it as `cursor` to get what happened since."""
    at: datetime
    type: str
    node: str | None
    path: str | None
    data: Object


@dataclass(frozen=True)
class Iteration:
    index: int
    item_id: str | int | None
    path: str
    status: IterationStatus
    item: Json
    item_url: str | None
    nodes: dict[str, NodeRun]


def list_runs(
    services: Services,
    *,
    flow: str | None = None,
    status: RunStatus | None = None,
    parent: str | None = None,
    roots: bool = False,
    flows: list[str] | None = None,
    starter: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    label: Iterable[str] = (),
    channel: str | None = None,
    address: str | None = None,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[RunSummary]:
    """Newest first. A run must have every `label`, written as key:value, and a root that is of one of `flows`."""
    if flow is not None and not NAME.fullmatch(flow):
        return Page([], None)
    if parent is not None:
        facts.run_facts(services, parent)
    filters: Object = {"flow": flow, "status": status, "parent": parent, "roots": roots, "since": since, "until": until}
    filters |= {"flows": flows, "labels": labels.wanted(label), "conversation": _conversation(channel, address)}
    rows = services.db.all(
        "views.runs", **filters, starter=starter, before=paging.text_cursor(cursor, "~"), limit=limit + 1
    )
    return paging.page(rows, limit, _summary, lambda row: row.id, _summary_size)


def list_events(
    services: Services, run: str, *, limit: int = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[RunEvent]:
    """Oldest first. Reading under the tree's lock means that no event can later appear before one already seen."""
    root, after = facts.run_facts(services, run).root, paging.number_cursor(cursor) or 0
    with services.db.transaction() as db:
        db.all("runs.lock", root=root)
        rows = db.all("views.events", run=run, after=after, limit=limit + 1)
    return paging.page(rows, limit, _event, lambda row: row.id, lambda row: len(row.data or ""))


def list_iterations(
    services: Services,
    run: str,
    node: str,
    *,
    path: str = "",
    route: str | None = None,
    status: IterationStatus | None = None,
    tracebacks: bool = False,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Iteration]:
    """For a loop inside another, `path` is that of the outer iteration."""
    plan, loop = _find_loop(services, run, path, node, route)
    after = paging.number_cursor(cursor)
    rows = services.db.all(
        "views.iterations",
        run=run,
        loop=loop.key,
        status=status,
        after=-1 if after is None else after,
        limit=limit + 1,
        **views.INLINE,
    )
    return paging.page(rows, limit, lambda row: _iteration(plan, loop, row, tracebacks), lambda row: row.index, _size)


def item_value(services: Services, run: str, node: str, index: int, *, path: str = "") -> str:
    _, loop = _find_loop(services, run, path, node)
    if not (row := services.db.one("items.value", run=run, loop=loop.key, index=index)):
        raise NotFound(f'Node "{node}" has no item {index}.')
    return str(row.value)


def _conversation(channel: str | None, address: str | None) -> str | None:
    if channel is None and address is None:
        return None
    if not channel or not address:
        raise Invalid("A conversation is named by `channel` and `address` together. Give both.")
    return derived_id(channel, address)


def _find_loop(services: Services, run: str, path: str, node: str, route: str | None = None) -> tuple[Plan, Place]:
    plan = facts.version(services, facts.run_facts(services, run).version_id).plan
    if loops := {row.key: id for id, row in plan.graph.kind_loops.items() if written_id(id) == node}:
        if route not in loops:
            raise NotFound(
                f'The router "{node}" has a loop for each of the routes {listed(loops)}. Pass one as `route`.'
            )
        node = loops[route]
    if not node or node not in plan.graph.members:
        raise NotFound(f'The flow of run {run} has no loop or map "{node[:80]}".')
    scope = plan.graph.scope_of[node]
    if not is_path(path) or scope_at(path) != scope:
        wanted = f'the `path` of an iteration of "{scope}"' if scope else "no `path`"
        raise NotFound(f'Node "{node}" is not at "{path[:400]}". Pass {wanted}.')
    return plan, Place(run, path, node)


def _summary(row: Row) -> RunSummary:
    failure = Failure.read(row.error) if row.status == "failed" else None
    error = views.run_error(failure) if failure else None
    labelled = labels.from_column(row.labels)
    return RunSummary(
        row.id,
        row.flow,
        row.version,
        row.status,
        row.parent,
        row.root,
        error,
        row.created_at,
        row.ended_at,
        labelled,
        row.started_by,
    )


def _summary_size(row: Row) -> int:
    return min(len(row.error or ""), 4000) + sum(len(label.encode()) for label in row.labels or ())


def _event(row: Row) -> RunEvent:
    return RunEvent(
        row.id,
        row.at,
        row.type,
        row.node and row.node.removesuffix(item_node("")),
        row.path,
        jsonio.loads(row.data) or {},
    )


def _iteration(plan: Plan, loop: Place, row: Row, tracebacks: bool) -> Iteration:
    nodes = {}
    if row.lane is not None:
        entries = views.read_entries(row.entries)
        over = row.state in ("done", "cancelled")
        nodes = views.node_runs(plan, loop.run, row.path, entries, over=over, tracebacks=tracebacks)
    url = f"/api/runs/{loop.run}/nodes/{loop.node}/iterations/{row.index}/item?path={loop.path}"
    return Iteration(
        row.index,
        jsonio.loads(row.label),
        row.path,
        row.status,
        jsonio.loads(row.value),
        None if row.value else url,
        nodes,
    )


def _size(row: Row) -> int:
    return len(row.value or "") + sum(
        300 + len(entry["output"] or "") + len(entry["error"] or "") for entry in row.entries or ()
    )
