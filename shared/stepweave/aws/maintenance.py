"""EventBridge's events: the time for upkeep, a schedule's tick, and the end of an execution that did not succeed."""

from datetime import datetime
from typing import Any

from aws_lambda_powertools.utilities.data_classes import EventBridgeEvent

from stepweave.aws import relay, scheduler
from stepweave.aws.runtime import Runtime, logger
from stepweave.ids import run_of
from stepweave.runs import control, retention
from stepweave.schedules import store as schedules
from stepweave.schedules import ticks
from stepweave.states import upkeep

_DEAD = ("FAILED", "TIMED_OUT", "ABORTED")
_PRUNE_SECONDS = 300
_SILENT_SECONDS = 1800
"""Twice the longest invocation."""
_OVERDUE_SECONDS = 60
_MOST_INSPECTED = 200


def maintain(runtime: Runtime, event: dict[str, Any]) -> None:
    happened = EventBridgeEvent(event)
    if happened.source == "aws.states":
        _settle(runtime, happened.detail)
        return
    if happened.source == scheduler.SOURCE:
        ticks.deliver(runtime.services, happened.detail["name"], datetime.fromisoformat(happened.detail["at"]))
        return
    relay.sweep(runtime)
    overdue = runtime.services.clock() - _OVERDUE_SECONDS
    for row in runtime.services.db.all("conversations.due", before=overdue, worker=None):
        runtime.backend.enqueue(row.id)
    for row in runtime.services.db.all("notices.due", before=overdue, owner=None, traces=True):
        runtime.backend.announce(row.id)
    _inspect_silent_runs(runtime)
    logger.info("Pruned.", **vars(retention.prune(runtime.services, seconds=_PRUNE_SECONDS)))
    if runtime.services.settings.states:
        logger.info("Pruned records.", **vars(upkeep.prune(runtime.services, seconds=_PRUNE_SECONDS)))
    schedules.reconcile(runtime.services)


def _settle(runtime: Runtime, execution: dict[str, Any]) -> None:
    """`execution` is an event's detail, or what DescribeExecution gives. The two share these fields."""
    name, status = execution["name"], execution["status"]
    if status not in _DEAD:
        return
    with logger.append_context_keys(run=run_of(name)):
        if status != "ABORTED":
            runtime.count("FailedExecutions")
        error = execution.get("error") if status == "FAILED" else None
        control.execution_stopped(runtime.services, name, error or status, execution.get("cause") or "")


def _inspect_silent_runs(runtime: Runtime) -> None:
    """Step Functions does not promise to deliver its events."""
    before = runtime.services.clock() - _SILENT_SECONDS
    for row in runtime.services.db.all("retention.silent_executions", before=before, limit=_MOST_INSPECTED):
        if execution := runtime.backend.describe(row.machine, row.execution):
            _settle(runtime, execution)
