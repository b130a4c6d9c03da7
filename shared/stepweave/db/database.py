"""A pool of connections, and what becomes of a statement whose connection fails."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from psycopg.rows import namedtuple_row
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from stepweave.db.grouping import Groups
from stepweave.db.session import Queries, Row, Session
from stepweave.errors import Unavailable

hurried: ContextVar[bool] = ContextVar("hurried", default=False)
"""Set where somebody waits for the answer: during a known outage, statements fail at once instead of waiting it out."""

REFUSALS = (psycopg.errors.DiskFull, psycopg.errors.IoError, psycopg.errors.ReadOnlySqlTransaction)
"""What a Postgres says that answers but cannot commit."""
_LOOK_SECONDS = 1


class Connection(psycopg.Connection[Row]):
    session: Session


class Database(Queries):
    """Each statement run on it directly is its own commit, and must be safe to repeat."""

    def __init__(
        self, url: str | Callable[[], str], *, connections: int, prepare: bool = True, patience: float = 45
    ) -> None:
        """`patience` is how many seconds a statement waits for a connection, as from a database that is waking."""
        self._url, self._prepare = url if callable(url) else lambda: url, prepare
        self._options: dict[str, Any] = {
            "autocommit": True,
            "row_factory": namedtuple_row,
            "prepare_threshold": None,
            "client_encoding": "UTF8",
        }
        self._pool = ConnectionPool(
            self._url,
            connection_class=Connection,
            kwargs=self._options,
            configure=self._configure,
            min_size=0,
            max_size=connections,
            timeout=patience,
            reconnect_timeout=patience,
            open=False,
        )
        self._pool._pool = _Stack()
        self._pool.open()
        self.groups = Groups()
        self.refused: tuple[float, psycopg.Error] | None = None
        """The latest of the `REFUSALS`, with its time on the monotonic clock."""
        self._outage: Callable[[], str | None] | None = None

    def heed(self, outage: Callable[[], str | None]) -> None:
        """Takes a monitor's word for why Postgres is down, and reconnects without the pool's growing pauses."""
        self._outage, self._pool.reconnect_timeout = outage, _LOOK_SECONDS

    def usage(self) -> dict[str, int]:
        """Counts the pool's connections that are `busy` and `idle`, and the statements `waiting` for one."""
        stats = self._pool.get_stats()
        idle = stats["pool_available"]
        return {"busy": stats["pool_size"] - idle, "idle": idle, "waiting": stats["requests_waiting"]}

    def close(self) -> None:
        self._pool.close()

    def connect(self) -> Connection:
        """A connection outside the pool. Unlike the pool, it says at once why it cannot be made."""
        try:
            connection = Connection.connect(self._url(), **self._options)
        except psycopg.Error as error:
            raise _unavailable(error) from error
        connection.session = Session(connection, prepare=self._prepare)
        return connection

    def all(self, name: str, /, **values: Any) -> list[Row]:
        try:
            return self._once(name, values)
        except _Dropped:
            return self._once(name, values)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        began = False
        for last_try in (False, True):
            connection = self._borrow()
            try:
                with connection.session.transaction():
                    began = True
                    yield connection.session
            except BaseException as error:
                failure = self._give_back(connection, error)
                if began or last_try or not isinstance(failure, _Dropped):
                    raise failure  # noqa: B904 - it has its cause
            else:
                return self._pool.putconn(connection)

    def _once(self, name: str, values: dict[str, Any]) -> list[Row]:
        connection = self._borrow()
        try:
            rows = connection.session.all(name, **values)
        except BaseException as error:
            raise self._give_back(connection, error)  # noqa: B904 - it has its cause
        self._pool.putconn(connection)
        return rows

    def _borrow(self) -> Connection:
        try:
            return self._borrow_heeding(self._outage) if self._outage else self._pool.getconn()
        except (PoolTimeout, PoolClosed) as error:
            raise _unavailable(error) from error

    def _borrow_heeding(self, outage: Callable[[], str | None]) -> Connection:
        deadline = time.monotonic() + self._pool.timeout
        while not (hurried.get() and (reason := outage())):
            try:
                return self._pool.getconn(_LOOK_SECONDS)
            except PoolTimeout:
                if time.monotonic() > deadline:
                    raise PoolTimeout(f"no connection was free for {self._pool.timeout:g} seconds") from None
        raise Unavailable(reason)

    def _give_back(self, connection: Connection, error: BaseException) -> BaseException:
        """Gives what to raise."""
        dropped = connection.broken
        self._pool.putconn(connection)
        if isinstance(error, REFUSALS):
            self.refused = time.monotonic(), error
        elif not isinstance(error, psycopg.OperationalError):
            return error
        if dropped:
            self._pool.check()  # Whatever dropped this connection has probably dropped the idle ones too.
        failure = _Dropped(f"The connection to Postgres was lost: {error}") if dropped else _unavailable(error)
        failure.__cause__ = error
        return failure

    def _configure(self, connection: Connection) -> None:
        """A prepared plan outlives a table's size: one that scans ten rows now would scan ten thousand a second later.

        A scan that cannot be avoided then looks costly enough to compile, so that is turned off too.
        """
        connection.session = Session(connection, prepare=self._prepare)
        if self._prepare:
            connection.execute("SET enable_seqscan = off; SET jit = off")


class _Stack(deque[Connection]):
    """Makes the pool lend the connection that came back last, whose plans are made and whose caches are warm."""

    def popleft(self) -> Connection:
        return self.pop()


class _Dropped(Unavailable):
    pass


def _unavailable(error: Exception) -> Unavailable:
    return Unavailable(f"Postgres cannot be used: {' '.join(str(error).split())}")
