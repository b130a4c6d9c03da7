"""Holds clients to deadlines and to a cap, so that slow ones cannot keep the others out."""

import asyncio
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from stepweave.server.options import Options

_OPEN_FILES = 65_536
_UNFINISHED_BYTES = 256_000_000
"""How much all half-sent requests together may hold in memory."""


def allowed_connections(wanted: int) -> int:
    """Raises the limit on open files as far as it may go, and leaves half of it to workers, calls and Postgres."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return wanted
    needed = max(_OPEN_FILES, 2 * wanted)
    with suppress(ValueError, OSError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, raised), hard))
    return min(wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)


@dataclass(slots=True)
class _Wait:
    phase: tuple[object, ...]
    since: float
    received: int = 0


class Connections:
    """Knows which connections wait for their client: to send headers or a body, or to take an answer."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.open: set[Connection] = set()
        self._waiting: dict[Connection, _Wait] = {}
        """Oldest first."""
        self.dropped = {"deadline": 0, "room": 0}

    @property
    def full(self) -> bool:
        """Whether so many are being answered that the rest must be kept for health and for refusals."""
        return len(self.open) - len(self._waiting) > self._options.connections * 0.9

    def add(self, connection: "Connection") -> None:
        """Past the cap, drops the connection that has waited longest for its client."""
        self.open.add(connection)
        self.note(connection)
        if len(self.open) > self._options.connections:
            self._drop(next(iter(self._waiting)), "room")

    def remove(self, connection: "Connection") -> None:
        self.open.discard(connection)
        self._waiting.pop(connection, None)

    def note(self, connection: "Connection", received: int = 0) -> None:
        """Starts the clock when a wait begins. Bytes that trickle in do not set it back."""
        phase = connection.phase if connection in self.open else None
        if (wait := self._waiting.get(connection)) and wait.phase == phase:
            wait.received += received
            return
        self._waiting.pop(connection, None)
        if phase:
            self._waiting[connection] = _Wait(phase, time.monotonic(), received)

    def sweep(self) -> None:
        now, held = time.monotonic(), sum(wait.received for wait in self._waiting.values())
        for connection, wait in list(self._waiting.items()):
            late = now - wait.since > connection.patience(self._options)
            if late or (held > _UNFINISHED_BYTES and wait.received):
                held -= wait.received
                self._drop(connection, "deadline" if late else "room")

    def _drop(self, connection: "Connection", reason: str) -> None:
        self.dropped[reason] += 1
        self.remove(connection)
        connection.transport.abort()


class Connection(H11Protocol):
    """Reports to `Connections`. uvicorn itself has no read deadline, and its cap refuses newcomers, health included."""

    def __init__(self, connections: Connections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._all = connections

    @property
    def phase(self) -> tuple[object, ...] | None:
        """Identifies the present wait for the client. None while the next move is the server's."""
        sending = self.conn.their_state is h11.SEND_BODY
        answered = self.cycle is None or self.cycle.response_complete
        return (self.cycle, sending, self._kept_alive) if sending or answered or self.flow.write_paused else None

    @property
    def _kept_alive(self) -> bool:
        """Whether nothing has come since the last answer. uvicorn closes it then, if the client has taken that."""
        return self.timeout_keep_alive_task is not None

    def patience(self, options: Options) -> float:
        """Gives the seconds that the present wait may take."""
        if self._kept_alive:
            return options.body_seconds + self.timeout_keep_alive
        awaits_headers = self.conn.their_state is h11.IDLE and not self.transport.get_write_buffer_size()
        return options.header_seconds if awaits_headers else options.body_seconds

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._all.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._all.remove(self)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._all.note(self, len(data))

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._all.note(self)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._all.note(self)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._all.note(self)

    def shutdown(self) -> None:
        """Does not hold a stop up for a request that has yet to arrive."""
        if self.conn.their_state is h11.SEND_BODY:
            self.transport.abort()
        else:
            super().shutdown()
