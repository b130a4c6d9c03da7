"""The local runner as the engine's back end."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial

from stepweave import jsonio
from stepweave.calls import Suspended
from stepweave.compiler.asl import State
from stepweave.compiler.cursor import RUN_FAILED, Event, Timer
from stepweave.db.database import Database
from stepweave.errors import NotFound, Unavailable
from stepweave.ids import run_of
from stepweave.jsonio import Json
from stepweave.memo import MISSING, Memo
from stepweave.nodes.dispatch import handle
from stepweave.runner.interpreter import Interpreter, StatesError
from stepweave.runner.notices import Notices
from stepweave.runner.queue import Queue
from stepweave.runner.timers import AlarmClock
from stepweave.runs import control, facts
from stepweave.runs.backend import Timing
from stepweave.runs.services import Services
from stepweave.settings import Settings
from stepweave.tools.toolbox import Toolbox

current_run: ContextVar[str | None] = ContextVar("current_run", default=None)
"""The run whose handler this thread is in, for the log."""


class LocalBackend:
    def __init__(
        self,
        db: Database,
        tools: Toolbox,
        handler: Callable[[Services, Event], Json] = handle,
        settings: Settings | None = None,
        timers: AlarmClock | None = None,
    ) -> None:
        self.owner: int | None = secrets.randbits(63)
        self.closing = False
        self.receipts: list[str] | None = None
        self.interrupted: deque[str] = deque()
        """Runs that have lost an execution while Postgres could not record that. The keeper resumes them."""
        self.services = Services(db, self, tools, settings=settings or Settings())
        self.interpreter = Interpreter(
            lambda _, event: _logged_as(event["cursor"]["run"], partial(handler, self.services, event)),
            self._died,
            timers,
            narrow=tools.in_workers,
        )
        self.interpreter.is_aborted = self._is_aborted
        self.queue = Queue(self.services, self.interpreter.scheduler)
        self.notices = Notices(self.services)
        self._definitions = Memo(20_000_000)
        self._watchers: dict[str, dict[Callable[[], object], Collection[str]]] = {}
        self._lock = threading.Lock()

    @property
    def crowded(self) -> bool:
        return self.interpreter.crowded

    def install(self, machine: str, definition: str) -> None:
        self._definitions.put(machine, jsonio.loads(definition), len(definition))

    def remove(self, machine: str) -> None:
        """The cache of definitions forgets by itself."""

    def start(self, machine: str, execution: str, input: Json) -> None:
        definition: State = self._definitions.get(machine)
        if definition is MISSING:
            text = self.services.db.one("flows.definition", machine=machine).definition
            self._definitions.put(machine, definition := jsonio.loads(text), len(text))
        with suppress(NotFound):  # The run has been deleted.
            run = facts.run_facts(self.services, run_of(execution))
            self.interpreter.start(execution, definition, input, facts.share(self.services, run))

    def wake(self, token: str, timer: Timer) -> None:
        self.interpreter.send_task_success(token, timer)

    def stop(self, machine: str, execution: str) -> None:
        self.interpreter.stop(execution)
        if self.interpreter.calls_of(execution) and self._is_aborted(execution):
            self.interpreter.abort_calls(execution)

    def enqueue(self, conversation: str, delay: float = 0) -> None:
        """The keeper wakes one that is due later."""
        if not delay:
            self.queue.wake(conversation)

    def announce(self, notice: str, delay: float = 0) -> None:
        """The keeper wakes one that is due later."""
        self.notices.wake(notice)

    def set_timer(self, schedule: str, timing: Timing | None) -> None:
        """The keeper reads schedules from Postgres."""

    def timers(self) -> list[str]:
        return []

    def expect_letters(self) -> None:
        """The keeper looks at the outbox unasked."""

    def notice(self, run: str, status: str) -> None:
        with self._lock:
            for watcher, passing_over in self._watchers.get(run, {}).items():
                if status not in passing_over:
                    watcher()

    def watched(self) -> list[str]:
        """Gives the runs that something in this process is waiting for."""
        with self._lock:
            return list(self._watchers)

    @contextmanager
    def watching(
        self, run: str, *, passing_over: Collection[str] = (), on_hint: Callable[[], object] | None = None
    ) -> Iterator[threading.Event]:
        changed = threading.Event()
        watcher = on_hint or changed.set
        with self._lock:
            self._watchers.setdefault(run, {})[watcher] = passing_over
        try:
            yield changed
        finally:
            with self._lock:
                del self._watchers[run][watcher]
                if not self._watchers[run]:
                    del self._watchers[run]

    def _is_aborted(self, execution: str) -> bool:
        row = self.services.db.one("views.status", run=run_of(execution))
        return not row or row.status == "aborted"

    def _died(self, execution: str, error: StatesError) -> None:
        if error.name != RUN_FAILED:
            try:
                control.execution_stopped(self.services, execution, error.name, error.cause)
            except Unavailable:
                self.interrupted.append(run_of(execution))


def _logged_as(run: str, work: Callable[[], Json]) -> Json:
    token = current_run.set(run)
    try:
        return work()
    except Suspended as suspended:
        suspended.within(partial(_logged_as, run))
        raise
    finally:
        current_run.reset(token)
