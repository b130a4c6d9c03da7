"""AWS Step Functions as the engine's back end."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from stepweave import jsonio
from stepweave.aws.direct import Direct
from stepweave.aws.scheduler import Scheduler
from stepweave.compiler.asl import PLACEHOLDER_PREFIX
from stepweave.compiler.cursor import Halted, Timer
from stepweave.errors import Unavailable
from stepweave.ids import new_id
from stepweave.jsonio import Json
from stepweave.runs.backend import Timing

log = logging.getLogger(__name__)

_RELAY_DELAY_SECONDS = 30
_RELAY_SHARED_SECONDS = 10
"""A message to the relay also covers this container's commits for this long."""
_LONGEST_DELAY_SECONDS = 900
_START_PAUSES = (0.25, 0.5, 1, 2)


@dataclass(frozen=True)
class Stack:
    """The names that one deployment gives to things."""

    function_prefix: str
    """A function's ARN, up to its own name."""
    machine_prefix: str
    """A state machine's ARN, up to its hash."""
    machine_role: str
    relay_queue: str
    inbound_queue: str
    notice_queue: str
    schedule_group: str
    schedule_role: str
    event_dead_letters: str


class AwsBackend:
    owner: int | None = None
    closing = crowded = False
    receipts: list[str] | None = None

    def __init__(self, stack: Stack, client: Callable[[str], Any], direct: Direct) -> None:
        self.stack, self._client, self._direct = stack, client, direct
        self._relay_asked_at = 0.0

    @property
    def _states(self) -> Any:
        return self._client("stepfunctions")

    def install(self, machine: str, definition: str) -> None:
        """A machine is named by its definition's hash and never updated, so one that exists is the right one."""
        errors = self._states.exceptions
        try:
            self._states.create_state_machine(
                name=(self.stack.machine_prefix + machine).rpartition(":")[2],
                definition=definition.replace(PLACEHOLDER_PREFIX, self.stack.function_prefix),
                roleArn=self.stack.machine_role,
                type="STANDARD",
            )
        except errors.StateMachineAlreadyExists:
            pass
        except errors.StateMachineDeleting:
            raise Unavailable("The flow's state machine is just being removed. Try again in a minute.") from None
        except errors.ClientError as error:
            raise Unavailable(f"Step Functions did not create the flow's state machine: {error}") from error

    def remove(self, machine: str) -> None:
        self._states.delete_state_machine(stateMachineArn=self.stack.machine_prefix + machine)

    def start(self, machine: str, execution: str, input: Json) -> None:
        """A machine that was just made may not be visible yet."""
        request = {
            "stateMachineArn": self.stack.machine_prefix + machine,
            "name": execution,
            "input": jsonio.dumps(input),
        }
        if self._direct.call("states", "StartExecution", request) is not None:
            return
        errors = self._states.exceptions
        for pause in (*_START_PAUSES, None):
            try:
                with suppress(errors.ExecutionAlreadyExists):
                    self._states.start_execution(**request)
                return
            except errors.StateMachineDoesNotExist:
                if pause is None:
                    raise
                time.sleep(pause)

    def wake(self, token: str, timer: Timer) -> None:
        request = {"taskToken": token, "output": jsonio.dumps(timer)}
        if self._direct.call("states", "SendTaskSuccess", request) is not None:
            return
        errors = self._states.exceptions
        with suppress(errors.TaskTimedOut, errors.InvalidToken, errors.TaskDoesNotExist):
            self._states.send_task_success(**request)

    def stop(self, machine: str, execution: str) -> None:
        with suppress(self._states.exceptions.ExecutionDoesNotExist):
            self._states.stop_execution(executionArn=self._execution(machine, execution), error=Halted.__name__)

    def describe(self, machine: str, execution: str) -> dict[str, Any] | None:
        try:
            return dict(self._states.describe_execution(executionArn=self._execution(machine, execution)))
        except self._states.exceptions.ExecutionDoesNotExist:
            return None

    def enqueue(self, conversation: str, delay: float = 0) -> None:
        """A FIFO queue cannot delay one message, so that goes by way of the relay."""
        body = jsonio.dumps({"conversation": conversation})
        group = {"MessageGroupId": conversation, "MessageDeduplicationId": new_id()}
        try:
            if delay:
                seconds = min(math.ceil(delay), _LONGEST_DELAY_SECONDS)
                self._send(QueueUrl=self.stack.relay_queue, MessageBody=body, DelaySeconds=seconds)
            else:
                self._send(QueueUrl=self.stack.inbound_queue, MessageBody=body, **group)
        except Exception as error:
            raise Unavailable(f"SQS cannot be used: {error}") from error

    def announce(self, notice: str, delay: float = 0) -> None:
        """A message that comes before its notice is due is sent round again."""
        body, seconds = jsonio.dumps({"notice": notice}), min(math.ceil(delay), _LONGEST_DELAY_SECONDS)
        try:
            self._send(QueueUrl=self.stack.notice_queue, MessageBody=body, DelaySeconds=seconds)
        except Exception as error:
            raise Unavailable(f"SQS cannot be used: {error}") from error

    def set_timer(self, schedule: str, timing: Timing | None) -> None:
        self._scheduler().set(schedule, timing)

    def timers(self) -> list[str]:
        return self._scheduler().names()

    def expect_letters(self) -> None:
        """If SQS cannot be reached the commit goes ahead: its letters are sent at once, and swept on a schedule."""
        if (now := time.time()) - self._relay_asked_at < _RELAY_SHARED_SECONDS:
            return
        try:
            self._send(QueueUrl=self.stack.relay_queue, MessageBody="{}", DelaySeconds=_RELAY_DELAY_SECONDS)
            self._relay_asked_at = now
        except Exception:
            log.warning("The relay could not be asked for.", exc_info=True)

    def notice(self, run: str, status: str) -> None:
        """Whoever waits for the run is in another container."""

    def watching(
        self, run: str, *, passing_over: Collection[str] = (), on_hint: Callable[[], object] | None = None
    ) -> AbstractContextManager[threading.Event]:
        return nullcontext(threading.Event())

    def _send(self, **message: str | int) -> None:
        if self._direct.call("sqs", "SendMessage", message) is None:
            self._client("sqs").send_message(**message)

    def _scheduler(self) -> Scheduler:
        return Scheduler(
            self._client("scheduler"),
            group=self.stack.schedule_group,
            function=f"{self.stack.function_prefix}maintenance",
            role=self.stack.schedule_role,
            dead_letters=self.stack.event_dead_letters,
        )

    def _execution(self, machine: str, execution: str) -> str:
        return f"{self.stack.machine_prefix.replace(':stateMachine:', ':execution:')}{machine}:{execution}"
