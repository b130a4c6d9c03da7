"""Watches Postgres and the runner from a thread and a connection of its own, and restarts an embedded Postgres."""

import logging
import threading
import time

import psycopg

from stepweave.db.database import Connection
from stepweave.engine import LocalEngine
from stepweave.errors import Unavailable
from stepweave.fairness import ANYONE

log = logging.getLogger(__name__)

_PROBE_SECONDS = 0.5
_SILENT_SECONDS = 10
_REFUSAL_SECONDS = 3
"""How long a refused commit counts. A result that is kept is tried again sooner."""
_STALL_SECONDS = 30
_LONGEST_PAUSE = 30
_STEADY_SECONDS = 60
"""A Postgres that dies sooner than this after a restart is restarted after a growing pause."""

_DOWN = "Postgres is down."


class Monitor:
    def __init__(self, engine: LocalEngine) -> None:
        self._engine, self._db = engine, engine.services.db
        self.restarts = 0
        self._connection: Connection | None = None
        self._down, self._answered = False, time.monotonic()
        self._refused: tuple[float, psycopg.Error] | None = None
        self._cause = ""
        """Postgres's own words, for the log only: they may name its host and user."""
        self._job_queued: float | None = None
        self._tried, self._pause = float("-inf"), 0.0
        self._reported: str | None = None
        self._closing = threading.Event()
        self._db.heed(self.outage)
        self._thread = threading.Thread(target=self._watch, name="stepweave-monitor", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1)

    def outage(self) -> str | None:
        """Says why no statement can be run, without waiting."""
        if self._down:
            return _DOWN
        return "Postgres does not answer." if time.monotonic() - self._answered > _SILENT_SECONDS else None

    def problem(self) -> str | None:
        """Says why the server is not healthy, without waiting."""
        if outage := self.outage():
            return outage
        now = time.monotonic()
        for refused in (self._refused, self._db.refused):  # On a full disk, the probe's one row may still fit.
            if refused and now - refused[0] < _REFUSAL_SECONDS:
                return f"Postgres cannot commit ({type(refused[1]).__name__})."
        if now - min(self._engine.keeper.last_round, self._job_queued or now) > _STALL_SECONDS:
            return "The runner has stalled."
        return None

    def _watch(self) -> None:
        while not self._closing.wait(_PROBE_SECONDS):
            self._probe_runner()
            self._down = not (self._probe() or self._probe())  # The first may only have lost its connection.
            self._report()
            if self._down:
                self._revive()
        if self._connection:
            self._connection.close()

    def _probe_runner(self) -> None:
        if self._job_queued is None:
            self._job_queued = time.monotonic()
            self._engine.backend.interpreter.scheduler.submit(ANYONE, self._job_ran)

    def _job_ran(self) -> None:
        self._job_queued = None

    def _probe(self) -> bool:
        """Commits a write, and says whether Postgres answered at all."""
        try:
            self._connection = self._connection or self._db.connect()
            self._connection.session.all("server.probe", runner=self._engine.backend.owner)
        except (Unavailable, psycopg.Error) as error:
            self._cause = " ".join(str(error).split())
            if self._connection:
                lost, self._connection = self._connection, None
                answered = not lost.broken
                lost.close()
                if answered and isinstance(error, psycopg.Error):
                    self._refused, self._answered = (time.monotonic(), error), time.monotonic()
                    return True
            return False
        self._answered, self._cause = time.monotonic(), ""
        return True

    def _report(self) -> None:
        """Logs each change, so that a long outage takes two lines."""
        if (problem := self.problem()) == self._reported or self._closing.is_set():
            return
        self._reported = problem
        if problem:
            log.error("%s", f"{problem} {self._cause}".strip())
        else:
            log.warning("The server is healthy again.")

    def _revive(self) -> None:
        postgres, since = self._engine.postgres, time.monotonic() - self._tried
        if not postgres or since < self._pause:
            return
        self._pause = 1 if since > _STEADY_SECONDS else min(2 * self._pause, _LONGEST_PAUSE)
        try:
            if postgres.revive():
                self.restarts += 1
                log.warning("Postgres had stopped, and has been restarted.")
        except (Unavailable, OSError) as error:
            log.error("Postgres could not be restarted. The next try is in %g s. %s", self._pause, error)
        self._tried = time.monotonic()
