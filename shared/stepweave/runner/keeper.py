"""Keeps a local runner's runs going: sends what is left in the outbox, and takes over from runners that died.

Each run belongs to one runner, which proves that it lives by holding a session lock. Several processes can so share
a database, and `kill -9` frees a runner's runs at once.
"""

import logging
import threading
import time
from contextlib import suppress

import psycopg

from stepweave import limits
from stepweave.compiler import cursor
from stepweave.db.database import Connection
from stepweave.db.session import Session
from stepweave.errors import Unavailable
from stepweave.ids import run_of
from stepweave.runner.backend import LocalBackend
from stepweave.runs import closing, control, facts, lanes, outbox
from stepweave.runs.place import loop_at
from stepweave.schedules import ticks
from stepweave.spelling import listed

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.25
_LEAST_GRACE_SECONDS = 0.25
_HEAD_START_SECONDS = 1
"""A runner that has a run's tools gets this long to take it over first."""


class Keeper:
    def __init__(self, backend: LocalBackend, *, adopt: bool, every_tool: bool = False) -> None:
        """With `every_tool`, a tool that this runner lacks has gone, so no run is left waiting for one that has it."""
        self._every_tool = every_tool
        self._backend, self._services, self._adopt = backend, backend.services, adopt
        self._me = {"runner": backend.owner}
        self._presence: Connection | None = None
        self._unstarted: dict[str, str] = {}
        """Runs that this runner owns and has yet to execute, with their machines."""
        self._stranded: dict[int, float] = {}
        """For each dead runner with runs that need other tools: when that was first seen."""
        self._closing = threading.Event()
        backend.receipts = []
        self._round()
        self.last_round = time.monotonic()
        """When it last got through all its work."""
        self._thread = threading.Thread(target=self._keep, name="stepweave-keeper", daemon=True)
        self._thread.start()

    def close(self, grace_seconds: float) -> None:
        """Stops the runner, once. The lock goes last, so that no other repeats a call that is about to be recorded."""
        if self._closing.is_set():
            return
        self._closing.set()
        backend, until = self._backend, time.monotonic() + grace_seconds
        backend.interpreter.stop_all()  # Or runs would go on for as long as a slow turn takes to finish.
        backend.closing = True
        for finish in (self._thread.join, backend.queue.close, backend.interpreter.close, backend.notices.close):
            finish(max(until - time.monotonic(), _LEAST_GRACE_SECONDS))
        if self._presence and not self._presence.closed:
            with suppress(Unavailable):  # The letters are then sent again, which is harmless.
                outbox.confirm_receipts(self._services)
            self._presence.close()

    def _keep(self) -> None:
        failing = mended = False
        while not self._closing.wait(_ROUND_SECONDS):
            try:
                self._round()
                if self._adopt:
                    ticks.fire_due(self._services)
                    if not mended:
                        ticks.mend_due(self._services)
                        mended = True
                failing, self.last_round = False, time.monotonic()
            except Exception as error:
                if not failing and not self._closing.is_set():
                    lost = isinstance(error, Unavailable | psycopg.OperationalError)
                    log.warning("The runner cannot look after its runs, and keeps trying: %s", error, exc_info=not lost)
                failing = True

    def _round(self) -> None:
        db = self._present()
        if self._adopt:
            for row in db.all("runners.dead", **self._me):
                self._take_over(db, row.id)
        if interrupted := self._backend.interrupted:
            count = len(interrupted)  # Runs that are added meanwhile may be newer than the list of those owned.
            mine = {row.id: row.machine for row in db.all("runners.owned", **self._me)}
            runs = {interrupted.popleft() for _ in range(count)}
            self._unstarted |= {run: mine[run] for run in runs & mine.keys()}
        if self._unstarted:
            self._replay()
        outbox.confirm_receipts(self._services)
        outbox.relay(self._services, older_than=_ROUND_SECONDS)
        self._backend.queue.wake_due(adopt=self._adopt)
        self._backend.notices.wake_due(adopt=self._adopt)
        for row in db.all("runners.too_old", **self._me, seconds=limits.RUN_SECONDS):
            control.execution_died(self._services, row.id, "limit", "The run has lasted a year, which is the limit.")

    def _present(self) -> Session:
        if self._presence and not self._presence.closed:
            return self._presence.session
        returning, connection = self._presence is not None, self._services.db.connect()
        db = connection.session
        db.all("runners.lock", **self._me)
        db.all("runners.register", **self._me)
        if returning:
            # While the lock was lost, another runner may have taken over some runs. Executions are listed first, so
            # that a run which starts meanwhile is not taken for one of those.
            executions = self._backend.interpreter.executions()
            mine = {row.id: row.machine for row in db.all("runners.owned", **self._me)}
            for execution in executions:
                if run_of(execution) not in mine:
                    self._backend.interpreter.stop(execution)
            self._unstarted = mine
        self._presence = connection
        return db

    def _take_over(self, db: Session, dead: int) -> None:
        tools, now = list(self._services.tools.signatures), time.monotonic()
        late = now - self._stranded.get(dead, now) >= _HEAD_START_SECONDS
        anyway = {"all": late and self._every_tool, "awaited": self._backend.watched() if late else []}
        rows = db.all("runners.adopt", **self._me, dead=dead, tools=tools, **anyway)
        self._unstarted |= {row.id: row.machine for row in rows}
        db.all("runners.forget", dead=dead)
        if dead not in self._stranded and (needed := {row.tool for row in db.all("runners.missing_tools", dead=dead)}):
            self._stranded[dead] = now
            fate = "will fail if they call" if self._every_tool else "are left for a runner that has"
            log.warning("Some unfinished runs %s the tools %s.", fate, listed(needed - {*tools}))

    def _replay(self) -> None:
        """Handlers pass over what the journal has as finished, so executing a definition again resumes its run."""
        services, runs = self._services, self._unstarted
        for row in services.db.all("items.held", runs=list(runs)):
            plan = facts.version(services, facts.run_facts(services, row.run).version_id).plan
            input = lanes.execution_input(plan, loop_at(row.run, row.loop), row.indices)
            self._backend.start(runs[row.run], row.execution, input)
        for row in services.db.all("batches.kept", roots=list(runs)):
            self._backend.start(row.machine, row.execution, cursor.of_batch(row.root, row.id))
        executions = self._backend.interpreter.executions()
        for run, machine in runs.items():
            if closing.last_execution(run) not in executions:  # Two at one park would wake each other without end.
                self._backend.start(machine, run, cursor.first(run))
        self._unstarted = {}
