"""Tokens and cost: per call, per node and per run."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stepweave import jsonio, limits, paging
from stepweave.db.session import Row
from stepweave.flow.lowering import written_id
from stepweave.flow.model import NAME, Object
from stepweave.paging import Page
from stepweave.runs import facts
from stepweave.runs.place import is_path
from stepweave.runs.services import Services


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0
    """Null if the price of any call is unknown."""


@dataclass(frozen=True)
class Call:
    id: int
    node: str
    path: str
    kind: Literal["model", "tool", "correction"]
    name: str | None
    """The model that answered, or the tool."""
    reused: bool
    """An earlier run made the call, and paid for it."""
    message: Object | None
    """A model's `text`, `calls` and `finish_reason`, or the `content` that went back to it. Null if over 1 MB."""
    usage: Usage
    started_at: datetime
    ended_at: datetime


def total(parts: Iterable[Usage]) -> Usage:
    found = Usage()
    for part in parts:
        cost = None if found.cost_usd is None or part.cost_usd is None else round(found.cost_usd + part.cost_usd, 12)
        found = Usage(found.input_tokens + part.input_tokens, found.output_tokens + part.output_tokens, cost)
    return found


def by_node(services: Services, run: str) -> dict[str, Usage]:
    """For each top-level node, with its iterations and sub-flows."""
    found: dict[str, Usage] = {}
    for row in services.db.all("agents.usage", run=run):
        node = written_id(row.node)
        found[node] = total([found.get(node, Usage()), _usage(row)])
    return found


def list_calls(
    services: Services,
    run: str,
    *,
    node: str | None = None,
    path: str | None = None,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[Call]:
    facts.run_facts(services, run)
    if (node is not None and not NAME.fullmatch(node)) or not is_path(path or ""):
        return Page([], None)
    after = paging.number_cursor(cursor) or 0
    rows = services.db.all(
        "agents.calls", run=run, node=node, path=path, after=after, most=limits.INLINE_BYTES, limit=limit + 1
    )
    return paging.page(rows, limit, _call, lambda row: row.id, lambda row: len(row.message or ""))


def _usage(row: Row) -> Usage:
    return Usage(row.input_tokens, row.output_tokens, row.cost_usd)


def _call(row: Row) -> Call:
    message = row.message and {key: value for key, value in jsonio.loads(row.message).items() if key != "native"}
    node, times = written_id(row.node), (row.started_at, row.ended_at)
    return Call(row.id, node, row.path, row.kind, row.name, not row.attempt, message, _usage(row), *times)
