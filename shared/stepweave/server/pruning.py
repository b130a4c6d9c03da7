"""Prunes runs and records on a schedule."""

import logging
import threading

from stepweave.errors import Unavailable
from stepweave.runs import retention
from stepweave.runs.services import Services
from stepweave.states import upkeep

log = logging.getLogger(__name__)

_SLICE_SECONDS = 1
"""How long it prunes before it looks whether the server is stopping."""


class Pruner:
    def __init__(self, services: Services, every_seconds: float) -> None:
        """Prunes at once too, so that a server which is often restarted still does."""
        self._services, self._every_seconds = services, every_seconds
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name="stepweave-pruner", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_SLICE_SECONDS)

    def _repeat(self) -> None:
        while not self._closing.is_set():
            try:
                self._prune()
            except Exception as error:
                if not self._closing.is_set():
                    log.warning("Pruning failed: %s", error, exc_info=not isinstance(error, Unavailable))
            self._closing.wait(self._every_seconds)

    def _prune(self) -> None:
        runs = records = 0
        more = True
        while more and not self._closing.is_set():
            done = retention.prune(self._services, seconds=_SLICE_SECONDS)
            runs, more = runs + done.pruned, done.more
            if self._services.settings.states:
                erased = upkeep.prune(self._services, seconds=_SLICE_SECONDS)
                records, more = records + erased.pruned, more or erased.more
        if runs or records:
            log.info("Pruned.", extra={"fields": {"runs": runs, "records": records}})
