"""Queues calls of Python tools fairly, and gives each a worker. One thread serves the whole pool."""

import asyncio
import logging
import os
import resource
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from stepweave import jsonio, limits
from stepweave.calls import Call
from stepweave.errors import Crashed, Fault
from stepweave.fairness import FairQueue, Share
from stepweave.jsonio import Json
from stepweave.settings import tool_workers
from stepweave.tools.invoke import timed_out, unregistered
from stepweave.tools.toolbox import Request, Toolbox
from stepweave.workers.crew import Crew
from stepweave.workers.processes import CannotLoad, Code, Died, Worker
from stepweave.workers.reloading import Reloader

log = logging.getLogger(__name__)

T = TypeVar("T")

_STARTING = 4
"""How many workers start at once for bulk work. Meanwhile, quick calls are served by the workers that there are."""
_SPARE_FILES = 1024


@contextmanager
def in_workers(file: Path | None, *, reload: bool = False) -> Iterator[Toolbox]:
    """Gives the tools of a file without importing it here. With `reload`, they follow changes to the project's code."""
    toolbox = Toolbox()
    toolbox.workers = pool = Pool(toolbox, tool_workers(os.environ))
    try:
        if file:
            pool.load(Code(file, Path.cwd(), dict(os.environ), {}), reload=reload)
        yield toolbox
    finally:
        pool.close()


@dataclass(eq=False)
class _Job:
    request: Request
    call: Call[Json]
    task: "asyncio.Task[Json] | None" = None
    crew: Crew | None = None
    worker: Worker | None = None
    """Set from when the job has one, until it gives that back."""


class Pool:
    def __init__(self, toolbox: Toolbox, slots: int) -> None:
        """It keeps the signatures of `toolbox` up to date."""
        self._toolbox, self.slots = toolbox, slots
        self._queue: FairQueue[_Job] = FairQueue(slots)
        self._crew: Crew | None = None
        self._jobs: set[_Job] = set()
        self._starting: set[_Job] = set()
        self._chores: set[asyncio.Task[Any]] = set()
        self._closed, self._closing = False, threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="stepweave-workers", daemon=True)
        self._thread.start()
        _allow_open_files(slots + _SPARE_FILES)

    @property
    def busy(self) -> int:
        return len(self._jobs)

    @property
    def queued(self) -> int:
        return self._queue.queued

    def load(self, code: Code, *, reload: bool) -> None:
        """Variables that the tools set as they are imported, as from a `.env` file, are set in this process too."""
        os.environ.update(asyncio.run_coroutine_threadsafe(self._load(code, reload), self._loop).result().environment)

    def start(self, request: Request, share: Share) -> Call[Json]:
        job = _Job(request, Call())
        job.call.on_abort = partial(self._soon, self._abort, job)
        if not self._soon(self._enqueue, share, job):
            job.call.cancel()
        return job.call

    def close(self) -> None:
        """Ends the calls that are left, and every process."""
        with self._closing:
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _soon(self, work: Callable[..., None], *arguments: Any) -> bool:
        with self._closing:
            if not self._closed:
                self._loop.call_soon_threadsafe(work, *arguments)
            return not self._closed

    # The rest runs on the pool's loop.

    async def _load(self, code: Code, reload: bool) -> Crew:
        reloader = Reloader(code, self._switch) if reload else None
        self._switch(crew := await self._chore(Crew.load(code)))
        if reloader:
            self._chore(reloader.follow(crew))
        return crew

    def _switch(self, crew: Crew) -> None:
        old, self._crew, self._toolbox.signatures = self._crew, crew, crew.signatures
        if old:
            self._chore(self._dismiss(old))

    async def _dismiss(self, crew: Crew) -> None:
        try:
            while tasks := [job.task for job in self._jobs if job.crew is crew and job.task]:
                await asyncio.wait(tasks)
        finally:
            await crew.close()

    def _chore(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        self._chores.add(task := asyncio.create_task(work))
        task.add_done_callback(self._chores.discard)
        return task

    async def _close(self) -> None:
        self._dispatch()
        for tasks in ([job.task for job in self._jobs if job.task], list(self._chores)):
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if self._crew:
            await self._crew.close()

    def _enqueue(self, share: Share, job: _Job) -> None:
        self._queue.put(share, job)
        self._dispatch()

    def _abort(self, job: _Job) -> None:
        if job.task:
            job.task.cancel()

    def _dispatch(self) -> None:
        while self._queue.queued:
            starting = 0 if self._closed or (self._crew and self._crew.idle) else len(self._starting)
            if not (taken := self._queue.take(urgent=starting < 4 * _STARTING, bulk=starting < _STARTING)):
                return
            share, job = taken
            if self._closed:
                job.call.cancel()
            if not job.call.set_running_or_notify_cancel():
                self._queue.release(share)
                continue
            job.crew = self._crew
            job.worker = job.crew.take_idle() if job.crew else None
            if not job.worker:
                self._starting.add(job)
            self._jobs.add(job)
            job.task = self._loop.create_task(self._result(job))
            job.task.add_done_callback(partial(self._finish, share, job))

    def _finish(self, share: Share, job: _Job, task: "asyncio.Task[Json]") -> None:
        if job.worker:
            job.worker.kill()
        self._jobs.remove(job)
        self._starting.discard(job)
        self._queue.release(share)
        job.task = None
        if error := CancelledError() if task.cancelled() else task.exception():
            job.call.set_exception(error)
        else:
            job.call.set_result(task.result())
        self._dispatch()

    async def _result(self, job: _Job) -> Json:
        name, run = job.request.tool, job.request.context.run_id
        about = {"run": run, "tool": name}
        for number in range(1, limits.CRASHES + 1):
            try:
                return await self._try(job, about)
            except Died as died:
                how = str(died)
            if job.worker:
                job.worker.kill()
                job.worker = None
            text = 'The tool "%s" of run %s ended its process (%s), on try %d of %d.'
            log.error(text, name, run, how, number, limits.CRASHES, extra=about)
        raise Crashed(f'The tool "{name}" ended its process {limits.CRASHES} times ({how}).')

    async def _try(self, job: _Job, about: dict[str, str]) -> Json:
        request, crew = job.request, job.crew
        if crew is None or request.tool not in crew.signatures:
            if crew and job.worker:
                crew.give_back(job.worker)
                job.worker = None
            raise unregistered(request.tool)
        worker = job.worker = job.worker or await self._new_worker(job, crew)
        worker.about = about
        worker.send((request.tool, request.arguments, vars(request.context)))
        try:
            async with asyncio.timeout(request.seconds):
                kind, value = await worker.reply()
        except TimeoutError:
            raise timed_out(request.tool, request.seconds) from None
        job.worker = None
        crew.give_back(worker)
        if kind == "fault":
            fields = jsonio.loads(value)
            fault = Fault(fields["message"])
            vars(fault).update(fields)
            raise fault
        return value

    async def _new_worker(self, job: _Job, crew: Crew) -> Worker:
        try:
            return await crew.start_worker()
        except (OSError, CannotLoad) as error:
            cause = str(error) or "it took too long to import the tools."
            raise Fault(
                f'No worker could be started for the tool "{job.request.tool}": {cause}', "unavailable"
            ) from None
        finally:
            self._starting.discard(job)
            self._loop.call_soon(self._dispatch)


def _allow_open_files(count: int) -> None:
    """Each worker takes a socket, and macOS allows a process only 256 files until it asks for more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
