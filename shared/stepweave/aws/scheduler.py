"""Schedules' timers, as EventBridge Scheduler schedules in the stack's own group.

A schedule whose ticks Scheduler would not all deliver across a clock change has a second timer, its companion. Both
send the same event, and upkeep moves the companion on to the next change.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from stepweave import jsonio
from stepweave.errors import Unavailable
from stepweave.runs.backend import Timing

SOURCE = "stepweave.schedule"
_RETRIES = {"MaximumEventAgeInSeconds": 86_400, "MaximumRetryAttempts": 185}


class Scheduler:
    def __init__(self, client: Any, *, group: str, function: str, role: str, dead_letters: str) -> None:
        self._client, self._group = client, group
        self._target = {
            "Arn": function,
            "RoleArn": role,
            "RetryPolicy": _RETRIES,
            "DeadLetterConfig": {"Arn": dead_letters},
        }

    def names(self) -> list[str]:
        """Lists the schedules that have a timer. A companion that is left alone is removed when it fires."""
        with _reaching("list the schedules"):
            pages = self._client.get_paginator("list_schedules").paginate(GroupName=self._group)
            return [one["Name"] for page in pages for one in page["Schedules"] if "." not in one["Name"]]

    def set(self, name: str, timing: Timing | None) -> None:
        """Makes, changes or removes a schedule's timers. The companion is first, so that a refusal spares the other."""
        extra = timing and timing.at_clock_change
        with _reaching(f'change the schedule "{name}"'):
            self._put(companion(name), self._described(name, Timing(extra, "UTC")) if extra else None)
            self._put(name, self._described(name, timing) if timing else None)

    def _put(self, timer: str, wanted: dict[str, Any] | None) -> None:
        """Leaves one that is already right alone."""
        which, found = {"GroupName": self._group, "Name": timer}, None
        absent = self._client.exceptions.ResourceNotFoundException
        with suppress(absent):
            found = self._client.get_schedule(**which)
        if wanted is None:
            if found:
                with suppress(absent):
                    self._client.delete_schedule(**which)
        elif found is None:
            self._client.create_schedule(**which, **wanted)
        elif any(found.get(key) != value for key, value in wanted.items()):
            self._client.update_schedule(**which, **wanted)

    def _described(self, name: str, timing: Timing) -> dict[str, Any]:
        """The event names only the schedule and the tick. The flow and its input stay in Postgres."""
        event = {"source": SOURCE, "detail": {"name": name, "at": "<aws.scheduler.scheduled-time>"}}
        return {
            "ScheduleExpression": timing.expression,
            "ScheduleExpressionTimezone": timing.timezone,
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "State": "ENABLED",
            "Target": self._target | {"Input": jsonio.dumps(event)},
        }


def companion(name: str) -> str:
    """Names a schedule's companion within Scheduler's 64 characters. No schedule's own name has a dot."""
    return f"{name[:47]}.{hashlib.sha256(name.encode()).hexdigest()[:16]}"


@contextmanager
def _reaching(what: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(f"EventBridge Scheduler did not {what}: {error}") from error
