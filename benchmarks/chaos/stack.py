"""A Postgres, a proxy, a model and a server of the harness's own, and the ways to knock them over."""

import os
import secrets
import signal
import socket
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from multiprocessing.process import BaseProcess
from pathlib import Path
from random import Random
from typing import Literal, TypeAlias, get_args

from benchmarks.chaos.ledger import Ledger
from benchmarks.chaos.model import ModelServer
from benchmarks.chaos.proxy import Proxy
from benchmarks.chaos.server import Launch, start
from stepweave.postgres.server import Server as Postgres

Outage: TypeAlias = Literal["server killed", "Postgres restarted", "Postgres crashed", "both killed at once"]
OUTAGES: tuple[Outage, ...] = get_args(Outage)


class Stack:
    def __init__(self, folder: Path, seed: int, breaks: Sequence[str]) -> None:
        self.ledger, self.log = folder / "ledger", folder / "server.log"
        self.key = secrets.token_hex(16)
        self.outages: Counter[str] = Counter()
        self.deaths: list[float] = []
        """For each life of the server, a moment after which it committed nothing."""
        self._seed, self._breaks = seed, list(breaks)
        self._calm_since: float | None = time.monotonic()
        self._one_at_a_time = threading.Lock()
        self._server: BaseProcess | None = None
        with ExitStack() as stack:
            (home := folder / "postgres").mkdir()
            self._postgres = stack.enter_context(closing(Postgres(home)))
            self._postgres.adopt_or_start()
            stack.callback(self._postgres.stop)
            self.proxy = stack.enter_context(closing(Proxy(self._postgres.socket, Random(f"{seed} proxy"))))
            self._model = stack.enter_context(closing(ModelServer(stack.enter_context(closing(Ledger(self.ledger))))))
            self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
            self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
            stack.callback(self._kill_server)
            self._start_server()
            self._owned = stack.pop_all()

    def close(self) -> None:
        with self._one_at_a_time:
            self._owned.close()

    def calm_since(self) -> float:
        """When the last outage was over, or now if one is under way."""
        return self._calm_since or time.monotonic()

    def inflict(self, outage: Outage) -> None:
        """Returns once all is up again."""
        with self._one_at_a_time:
            self._calm_since = None
            try:
                if outage in ("Postgres crashed", "both killed at once"):
                    # An immediate shutdown: no checkpoint is written, and the next start recovers from the WAL.
                    os.kill(int(self._postgres.pid_file.read_text().split()[0]), signal.SIGQUIT)
                if outage in ("server killed", "both killed at once"):
                    self._kill_server()
                if outage != "server killed":
                    self._postgres.stop()
                    self._postgres.adopt_or_start()
                if not self._server:
                    self._start_server()
                self.outages[outage] += 1
            finally:
                self._calm_since = time.monotonic()

    def _start_server(self) -> None:
        """No reply is dropped meanwhile: a server that cannot migrate its database rightly refuses to start."""
        share, self.proxy.share = self.proxy.share, 0
        addresses, number = (self.proxy.url, self._model.url, self._listener), len(self.deaths)
        self._server = start(Launch(*addresses, self.key, self.ledger, self.log, number, self._seed, self._breaks))
        if not self._server.is_alive():
            self._kill_server()
        self.proxy.share = share

    def _kill_server(self) -> None:
        """Its workers are left to notice by themselves."""
        server, self._server = self._server, None
        if server:
            server.kill()
            server.join()
            if server.exitcode != -signal.SIGKILL:
                raise RuntimeError(f"The server ended by itself:\n{self.log.read_text()[-2000:]}")
            self.proxy.drain()
            self.deaths.append(time.monotonic())
