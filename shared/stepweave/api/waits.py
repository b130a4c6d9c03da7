"""Lets requests wait for runs without a thread. All that wait on one event loop share one poll of Postgres."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from starlette.concurrency import run_in_threadpool

from stepweave.errors import StepweaveError
from stepweave.runs import views
from stepweave.runs.services import Services
from stepweave.runs.waiting import POLL_SECONDS


class Waits:
    def __init__(self, services: Services, stopping: Callable[[], bool]) -> None:
        self._services, self._stopping = services, stopping
        self._polls: dict[asyncio.AbstractEventLoop, tuple[asyncio.Task[None], dict[asyncio.Event, str]]] = {}

    async def until_settled(self, run: str, seconds: float) -> None:
        """Returns once the run has ended, is waiting or cannot be read; when `seconds` are up; or at a stop."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        deadline, hint = loop.time() + seconds, partial(loop.call_soon_threadsafe, changed.set)
        with (
            self._services.backend.watching(run, passing_over=("running",), on_hint=hint),
            self._polling(run, changed),
            suppress(TimeoutError, StepweaveError),
        ):
            while not self._stopping() and await run_in_threadpool(views.status_of, self._services, run) == "running":
                await asyncio.wait_for(changed.wait(), deadline - loop.time())
                changed.clear()

    @contextmanager
    def _polling(self, run: str, changed: asyncio.Event) -> Iterator[None]:
        """Sets `changed` also for a change that another process makes, of which no hint comes."""
        if (loop := asyncio.get_running_loop()) not in self._polls:
            waiting: dict[asyncio.Event, str] = {}
            self._polls[loop] = loop.create_task(self._poll(waiting)), waiting
        task, waiting = self._polls[loop]
        waiting[changed] = run
        try:
            yield
        finally:
            del waiting[changed]
            if not waiting:
                del self._polls[loop]
                task.cancel()

    async def _poll(self, waiting: dict[asyncio.Event, str]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            asked = dict(waiting)
            running = set() if self._stopping() else await run_in_threadpool(self._running, set(asked.values()))
            for changed, run in asked.items():
                if run not in running:
                    changed.set()

    def _running(self, runs: set[str]) -> set[str]:
        """Gives none while Postgres cannot be used, so that each request finds that out."""
        with suppress(StepweaveError):
            return {row.id for row in self._services.db.all("views.running", runs=list(runs))}
        return set()
