"""Executes Step Functions definitions in this process, within AWS's limits.

A strand is one line of control: an execution, a branch of a `Parallel`, or an iteration of a `Map`. It holds a thread
only while it has a state to run. Waiting for a token, a call, a retry or its branches, it is just an object.
"""

import json
import random
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from stepweave.calls import Call, Suspended
from stepweave.compiler.asl import TOKEN_RESOURCE, State
from stepweave.compiler.budget import HISTORY_EVENTS, MAP_WIDTH
from stepweave.fairness import ANYONE, Share
from stepweave.jsonio import Json
from stepweave.runner import paths
from stepweave.runner.scheduler import Scheduler
from stepweave.runner.timers import Alarm, AlarmClock, Timers

PAYLOAD_BYTES = 256 * 1024

Invoke: TypeAlias = Callable[[str, Any], Json]
"""Calls a function, given its ARN and an event. The class name of what it raises is the error's name.

It may also raise `Suspended`, to give its thread back while it waits.
"""
Died: TypeAlias = Callable[[str, "StatesError"], None]


class StatesError(Exception):
    def __init__(self, name: str, cause: str = "") -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def matches(self, names: list[str]) -> bool:
        if self.name == "States.Runtime":
            return False
        return self.name in names or ("States.ALL" in names and self.name != "States.DataLimitExceeded")


@dataclass(slots=True, eq=False)
class _Execution:
    name: str
    share: Share
    events: int = 2
    over: bool = False
    tokens: set[str] = field(default_factory=set)


@dataclass(slots=True, eq=False)
class _Strand:
    execution: _Execution
    states: dict[str, State]
    at: str
    data: Json
    fork: "_Fork | None" = None
    slot: int = 0
    retries: int = 0

    @property
    def alive(self) -> bool:
        fork = self.fork
        while fork and not fork.failed:
            fork = fork.strand.fork
        return fork is None and not self.execution.over


@dataclass(slots=True, eq=False)
class _Fork:
    strand: _Strand
    results: list[Json]
    unfinished: int
    queued: deque[_Strand] | None = None
    failed: bool = False


class Interpreter:
    def __init__(self, invoke: Invoke, died: Died, timers: AlarmClock | None = None, *, narrow: bool = False) -> None:
        """`died` hears of each execution that fails. `narrow` is as for the `Scheduler`."""
        self._invoke, self._died = invoke, died
        self.is_aborted: Callable[[str], bool] = lambda execution: False
        """Asked about an execution that was stopped just as one of its calls began."""
        self._executions: dict[str, _Execution] = {}
        self._waits: dict[str, tuple[_Strand, Alarm]] = {}
        self._lock = threading.RLock()
        self._calls: dict[str, dict[Call[Any], _Strand]] = {}
        """Those that strands are waiting for, by execution."""
        self.scheduler, self._timers = Scheduler(narrow=narrow), timers or Timers()
        self._closed = False

    def start(self, name: str, definition: State, input: Json, share: Share = ANYONE) -> None:
        """Starting an execution that is under way does nothing."""
        with self._lock:
            if name in self._executions or self._closed:
                return
            execution = self._executions[name] = _Execution(name, share)
        self._spawn(_Strand(execution, definition["States"], definition["StartAt"], input))

    def send_task_success(self, token: str, output: Json) -> None:
        if strand := self._take(token):
            self._spawn(strand, output)

    def stop(self, name: str) -> None:
        """Handlers under way run on, as Lambdas do."""
        if execution := self._executions.get(name):
            self._end(execution)

    def abort_calls(self, prefix: str) -> None:
        """Ends the calls under way of the executions whose names start with `prefix`, even if those are over."""
        # Queued calls go first, or they would start in the room that the others leave.
        for call in [call for call in self.calls_of(prefix) if not call.cancel()]:
            call.abort()

    def calls_of(self, prefix: str) -> list[Call[Any]]:
        """Gives the calls under way of the executions whose names start with `prefix`."""
        with self._lock:
            return [call for name, own in self._calls.items() if name.startswith(prefix) for call in own]

    def executions(self) -> set[str]:
        """The names of those under way."""
        with self._lock:
            return set(self._executions)

    @property
    def busy_threads(self) -> int:
        return self.scheduler.busy

    @property
    def calls_under_way(self) -> int:
        with self._lock:
            return sum(map(len, self._calls.values()))

    @property
    def crowded(self) -> bool:
        return self.scheduler.crowded

    def stop_all(self) -> None:
        """Stops every execution, and lets no other start."""
        with self._lock:
            self._closed = True
        for name in self.executions():
            self.stop(name)

    def close(self, grace_seconds: float) -> None:
        """Calls under way get `grace_seconds` to finish and be recorded."""
        until = time.monotonic() + grace_seconds
        self.stop_all()
        while (left := until - time.monotonic()) > 0 and (self._calls or not self.scheduler.drain(left) or self._calls):
            time.sleep(0.02)
        self._timers.close()
        self.abort_calls("")

    def _spawn(self, strand: _Strand, outcome: Json | StatesError = ...) -> None:
        self.scheduler.submit(strand.execution.share, partial(self._run, strand, outcome))

    def _task(self, strand: _Strand, work: Callable[[], Json]) -> tuple[_Strand | None, Any]:
        try:
            return strand, self._call(work)
        except StatesError as error:
            return strand, error
        except Suspended as suspended:
            self._suspend(strand, suspended.call, suspended.seconds, suspended.resume)
            return None, None

    def _suspend(self, strand: _Strand, call: Call[Any] | None, seconds: float, resume: Callable[[], Json]) -> None:
        """The task is resumed even if its strand has died meanwhile, as a Lambda runs on, to keep a late result."""
        name, finished = strand.execution.name, call is None

        def go_on(call: Any) -> None:
            self.scheduler.submit(strand.execution.share, lambda: self._run(*self._task(strand, resume)))
            with self._lock:
                del self._calls[name][call]
                if not self._calls[name]:
                    del self._calls[name]

        if call is None:
            # A call whose result waits for its commit is still under way, so a stop gives it the grace.
            call = Call()
            call.set_running_or_notify_cancel()
            self._timers.after(seconds, partial(call.set_result, None))
        with self._lock:
            self._calls.setdefault(name, {})[call] = strand
        call.add_done_callback(go_on)
        if not finished and not strand.alive and not call.cancel() and self.is_aborted(name):
            call.abort()

    def _withdraw_calls(self, execution: _Execution) -> None:
        """A dead strand's call does not start, if it is still queued."""
        with self._lock:
            calls = [call for call, strand in self._calls.get(execution.name, {}).items() if not strand.alive]
        for call in calls:
            call.cancel()

    def _run(self, strand: _Strand | None, outcome: Json | StatesError) -> None:
        """`outcome` is how the strand's state ended, or `...` if it is still to be entered."""
        while strand and strand.alive:
            if outcome is ...:
                strand, outcome = self._enter(strand)
            elif isinstance(outcome, StatesError):
                strand, outcome = self._recover(strand, outcome)
            else:
                strand, outcome = self._leave(strand, outcome)
                if strand and self.scheduler.crowded:
                    return self._spawn(strand, outcome)
        return None

    # Each of these gives the strand that this thread should go on with, if any, and that strand's outcome.

    def _enter(self, strand: _Strand) -> tuple[_Strand | None, Any]:
        state = strand.states[strand.at]
        try:
            match state["Type"]:
                case "Task" if state["Resource"] == TOKEN_RESOURCE:
                    return self._wait(strand, state)
                case "Task":
                    self._count(strand, 3 if strand.retries else 5)
                    event = paths.filled(state["Parameters"], strand.data, {"State": {"RetryCount": strand.retries}})
                    return self._task(strand, partial(self._invoke, state["Resource"], event))
                case "Choice":
                    self._count(strand, 2)
                    strand.at = paths.chosen(state, strand.data)
                    return strand, ...
                case "Parallel":
                    self._count(strand, 4)
                    return self._fork(strand, [(branch, strand.data) for branch in state["Branches"]], None)
                case "Map":
                    items = paths.select(strand.data, state["ItemsPath"])
                    self._count(strand, 4 + 2 * len(items))
                    width = min(state.get("MaxConcurrency") or MAP_WIDTH, MAP_WIDTH)
                    return self._fork(strand, [(state["ItemProcessor"], item) for item in items], width)
                case "Wait":
                    self._count(strand, 2)
                    seconds = paths.select(strand.data, state["SecondsPath"])
                    self._timers.after(seconds, partial(self._spawn, strand, strand.data))
                    return None, None
                case "Succeed":
                    self._count(strand, 2)
                    return strand, strand.data
                case "Fail":
                    raise StatesError(state["Error"], state["Cause"])
                case other:
                    raise StatesError("States.Runtime", f"The local runner has no {other} state.")
        except paths.MissingPath as missing:
            return strand, StatesError("States.Runtime", f"State {strand.at} reads {missing}, which is not there.")
        except StatesError as error:
            return strand, error

    def _leave(self, strand: _Strand, result: Json) -> tuple[_Strand | None, Any]:
        state = strand.states[strand.at]
        strand.data, strand.retries = paths.placed(strand.data, result, state.get("ResultPath", "$")), 0
        if "OutputPath" in state:
            strand.data = paths.select(strand.data, state["OutputPath"])
        if "Next" in state:
            strand.at = state["Next"]
            return strand, ...
        if (fork := strand.fork) is None:
            self._end(strand.execution)
            return None, None
        with self._lock:
            fork.results[strand.slot] = strand.data
            fork.unfinished -= 1
            if fork.queued:
                return fork.queued.popleft(), ...
            if fork.unfinished:
                return None, None
        return fork.strand, _oversize(fork.results) or fork.results

    def _recover(self, strand: _Strand, error: StatesError) -> tuple[_Strand | None, Any]:
        state = strand.states[strand.at]
        retrier = next((rule for rule in state.get("Retry", ()) if error.matches(rule["ErrorEquals"])), None)
        if retrier and strand.retries < retrier.get("MaxAttempts", 3):
            self._timers.after(_pause(retrier, strand.retries), partial(self._spawn, strand))
            strand.retries += 1
            return None, None
        if catcher := next((rule for rule in state.get("Catch", ()) if error.matches(rule["ErrorEquals"])), None):
            report = {"Error": error.name, "Cause": error.cause}
            strand.data = paths.placed(strand.data, report, catcher.get("ResultPath", "$"))
            strand.at, strand.retries = catcher["Next"], 0
            return strand, ...
        if (fork := strand.fork) is None:
            self._end(strand.execution)
            self._died(strand.execution.name, error)
            return None, None
        with self._lock:
            first, fork.failed = not fork.failed, True
        self._withdraw_calls(strand.execution)
        return (fork.strand, error) if first else (None, None)

    def _fork(self, strand: _Strand, work: list[tuple[State, Json]], width: int | None) -> tuple[_Strand | None, Any]:
        if not work:
            return strand, []
        fork = _Fork(strand, [None] * len(work), len(work))
        strands = [
            _Strand(strand.execution, block["States"], block["StartAt"], data, fork, slot)
            for slot, (block, data) in enumerate(work)
        ]
        if width and len(strands) > width:
            fork.queued = deque(strands[width:])
        if len(strands) == 1:
            return strands[0], ...
        for first in strands[:width]:
            self._spawn(first)
        return None, None

    def _wait(self, strand: _Strand, state: State) -> tuple[_Strand | None, Any]:
        self._count(strand, 4 if strand.retries else 6)
        token = secrets.token_hex(16)
        request = paths.filled(state["Parameters"], strand.data, {"Task": {"Token": token}})
        seconds = paths.select(strand.data, state["TimeoutSecondsPath"])
        with self._lock:
            if strand.execution.over:
                return None, None
            self._waits[token] = strand, self._timers.after(seconds, partial(self._time_out, token))
            strand.execution.tokens.add(token)
        try:
            self._call(partial(self._invoke, request["FunctionName"], request["Payload"]))
        except StatesError as error:
            return self._take(token), error
        return None, None

    def _time_out(self, token: str) -> None:
        if strand := self._take(token):
            self._spawn(strand, StatesError("States.Timeout"))

    def _take(self, token: str) -> _Strand | None:
        with self._lock:
            if token not in self._waits:
                return None
            strand, alarm = self._waits.pop(token)
            strand.execution.tokens.discard(token)
            self._timers.cancel(alarm)
            return strand

    def _end(self, execution: _Execution) -> None:
        with self._lock:
            execution.over = True
            if self._executions.get(execution.name) is execution:
                del self._executions[execution.name]
            for token in list(execution.tokens):
                self._take(token)
        self._withdraw_calls(execution)

    def _call(self, work: Callable[[], Json]) -> Json:
        try:
            result = work()
        except Suspended:
            raise
        except Exception as error:
            raise StatesError(type(error).__name__, str(error)) from None
        if refusal := _oversize(result):
            raise refusal
        return result

    def _count(self, strand: _Strand, events: int) -> None:
        with self._lock:
            strand.execution.events += events
        if strand.execution.events > HISTORY_EVENTS:
            raise StatesError("States.Runtime", f"The execution passed the limit of {HISTORY_EVENTS:,} history events.")


def _oversize(result: Json) -> StatesError | None:
    if len(json.dumps(result, separators=(",", ":"))) <= PAYLOAD_BYTES:
        return None
    return StatesError("States.DataLimitExceeded", f"A state's result is over {PAYLOAD_BYTES:,} bytes.")


def _pause(retrier: State, retries: int) -> float:
    seconds: float = retrier.get("IntervalSeconds", 1) * retrier.get("BackoffRate", 2.0) ** retries
    seconds = min(seconds, retrier.get("MaxDelaySeconds", seconds))
    return random.uniform(0, seconds) if retrier.get("JitterStrategy") == "FULL" else seconds
