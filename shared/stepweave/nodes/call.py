"""Calls a tool of any sort, for a node or its handler, and tries again where that is allowed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from stepweave import jsonio
from stepweave.compiler.budget import DEFAULT_ATTEMPTS
from stepweave.errors import Crashed, Fault, Invalid
from stepweave.flow.lowering import AGENT, ModelCall
from stepweave.flow.model import Object, Retry, ToolNode
from stepweave.jsonio import Json
from stepweave.nodes import earlier_calls
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.envelope import storable
from stepweave.nodes.perform import is_flow, perform
from stepweave.nodes.visit import Visit
from stepweave.runs.failure import Failure
from stepweave.runs.journal import ABSENT, Progress

_DEFAULT_RETRY = Retry(max_attempts=DEFAULT_ATTEMPTS)
_FIRST_ATTEMPT = Progress(settled=True)
_NEVER_RETRIED = ("bad_input", "cancelled", "limit")
_LONGEST_DOUBLED_BACKOFF = 3600


def call(visit: Visit, node: ToolNode, arguments: Callable[[], Object]) -> Json:
    """`arguments` is evaluated once. After a park or a failed attempt, the stored ones are used."""
    visit.called = [result := _result(visit, node, arguments)]
    return result


def keep_result(visit: Visit) -> None:
    """Stores a finished call's own result with the next write, so that no retry has to make the call again."""
    for result in visit.called:
        with suppress(Invalid):  # Only what `return_expr` makes of a result has to be storable.
            text = jsonio.dumps_within_limits(result, "The result")
            visit.values["handler_result" if visit.entry.progress.handling else "result"] = text


def _result(visit: Visit, node: ToolNode, arguments: Callable[[], Object]) -> Json:
    progress = visit.entry.progress
    if not visit.has_arguments:
        given = node.completed(arguments()) if isinstance(node, ModelCall) else arguments()
        visit.values[_column(visit)] = text = storable(given, f'The object of arguments of node "{visit.label}"')
        take_over = earlier_calls.take_over_handler if progress.handling else earlier_calls.take_over
        if visit.facts.reuses and (finished := take_over(visit, node.tool, text)) is not None:
            return jsonio.loads(finished)

    attempt = Attempt(visit, node, arguments_of(visit), _settled(progress), _kept_key(visit), whole=True)
    try:
        return _converse(attempt) if node.tool == AGENT else perform(attempt)
    except Crashed:
        raise
    except Fault as fault:
        retry = node.retry or (
            _DEFAULT_RETRY if fault.kind == "unavailable" and not is_flow(visit, node.tool) else None
        )
        if retry is None or fault.kind in _NEVER_RETRIED or progress.attempt >= retry.max_attempts:
            raise
        failure, pause = (
            Failure.of(fault),
            max(_backoff(retry, progress.attempt), min(fault.retry_after or 0, _LONGEST_DOUBLED_BACKOFF)),
        )
    visit.park(
        "backoff",
        replace(attempt.progress, attempt=progress.attempt + 1, awaiting=None),
        deadline=visit.services.clock() + pause,
        then=lambda commit: commit.event(
            visit.place, "attempt_failed", attempt=progress.attempt, kind=failure.kind, message=failure.message
        ),
    )


def _settled(progress: Progress) -> Progress:
    return _FIRST_ATTEMPT if progress is ABSENT.progress else replace(progress, settled=True)


def _converse(attempt: Attempt) -> Json:
    from stepweave.nodes.agent.conversation import converse

    return converse(attempt)


def arguments_of(visit: Visit) -> Json:
    """A copy of those of the node's call, or its handler's. Null if there is none."""
    column = _column(visit)
    if column in visit.values or not visit.entry.progress.settled:
        return jsonio.loads(visit.values.get(column))
    return jsonio.loads(getattr(visit.services.db.one("journal.values", **visit.place._asdict()), column))


def _kept_key(visit: Visit) -> str | None:
    if not visit.facts.reuses or visit.entry.progress.handling:
        return None
    return visit.values.get("key") or visit.services.db.one("journal.values", **visit.place._asdict()).key or None


def _column(visit: Visit) -> Literal["input", "handler_input"]:
    return "handler_input" if visit.entry.progress.handling else "input"


def _backoff(retry: Retry, attempt: int) -> float:
    doubled: float = retry.backoff_seconds * 2 ** (attempt - 1)
    return max(retry.backoff_seconds, min(doubled, _LONGEST_DOUBLED_BACKOFF))
