"""Kills tool workers with `SIGKILL`, mostly in the middle of a call.

It knows a worker only from a line that the worker has just written to the ledger, so it hits no other process.

A call fails once it has crashed three times. So kills come in volleys of one or two, and the next volley waits until
every delivery that the last could have hit is over.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

from benchmarks.chaos.ledger import Began, Ended, Reader, ToolCall

KILLS = "workers killed"
_SHARE = 0.1
"""Of the tool calls, how many set off a volley when one is allowed."""
_LOOK_SECONDS = 0.005
_FRESH_SECONDS = 0.5
"""A process id is trusted for this long after its call began, and the server is given as long to notice a death."""


class Killer:
    def __init__(self, ledger: Path, random: Random) -> None:
        self.kills: dict[int, float] = {}
        """By process id, a moment just before its death."""
        self._reader, self._random = Reader(ledger), random
        self._open: set[str] = set()
        """The deliveries under way."""
        self._at_risk: set[str] = set()
        """Those that were under way during the last volley."""
        self._server, self._last_kill = 0, 0.0
        self._encore: str | None = None
        """The step whose second try is to be killed too."""

    @contextmanager
    def killing(self) -> Iterator[None]:
        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(self._watch, over := threading.Event())
            try:
                yield
            finally:
                over.set()
            watching.result()

    def _watch(self, over: threading.Event) -> None:
        while not over.wait(_LOOK_SECONDS):
            for line in self._reader.new_lines():
                match line:
                    case Began():
                        if line.server != self._server:
                            self._server, self._open = line.server, set()
                        self._open.add(line.delivery)
                        if line.at < self._last_kill + _FRESH_SECONDS:
                            self._at_risk.add(line.delivery)
                    case Ended():
                        self._open.discard(line.delivery)
                    case ToolCall() if line.delivery in self._open and line.pid not in self.kills:
                        self._consider(line)

    def _consider(self, call: ToolCall) -> None:
        allowed = call.at > self._last_kill + _FRESH_SECONDS and not self._at_risk & self._open
        if call.step == self._encore:
            self._encore = None
        elif allowed and self._random.random() < _SHARE:
            self._encore = call.step if self._random.random() < 0.5 else None
        else:
            return
        if (now := time.monotonic()) < call.at + _FRESH_SECONDS:
            with suppress(ProcessLookupError):
                os.kill(call.pid, signal.SIGKILL)
                self.kills[call.pid] = now
                self._last_kill, self._at_risk = time.monotonic(), set(self._open)
