"""Sharing one data folder: the first to come starts Postgres, and the last to leave stops it."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from stepweave.postgres.failure import unavailable


@dataclass(frozen=True)
class Postgres:
    url: str
    revive: Callable[[], bool]
    """Starts it again if it has died, and says whether it had. Raises `Unavailable` or `OSError`."""


@contextmanager
def embedded(data: Path) -> Iterator[str]:
    """Gives the URL of a running Postgres whose files are in `data`. Raises `Unavailable` if there can be none."""
    with embedded_postgres(data) as postgres:
        yield postgres.url


@contextmanager
def embedded_postgres(data: Path) -> Iterator[Postgres]:
    """Does as `embedded`, for a caller that restarts Postgres too."""
    if sys.platform not in ("linux", "darwin"):
        raise unavailable("The embedded Postgres runs only on Linux and macOS", "Use one of those (WSL will do)")
    with ExitStack() as stack:
        try:
            postgres = stack.enter_context(_shared(_home(data)))
        except OSError as error:
            raise unavailable(
                f"Cannot keep Postgres's data in {data}: {error}", "Choose a data folder that you can write"
            ) from error
        yield postgres


def _home(data: Path) -> Path:
    data = Path(os.path.realpath(data))
    if not data.exists():
        data.mkdir(parents=True, exist_ok=True)
        (data / ".gitignore").write_text("*\n")
    home = data / "postgres"
    home.mkdir(mode=0o700, exist_ok=True)
    if home.stat().st_uid != os.geteuid():
        raise unavailable(f"{home} belongs to another user", "Run as that user, take it over with `chown -R`")
    return home


@contextmanager
def _shared(home: Path) -> Iterator[Postgres]:
    """Every user shares `users`. They come and go one at a time, through `door`."""
    # These need fcntl and pwd, and the package must still import where there are none.
    from stepweave.postgres.locks import Lock
    from stepweave.postgres.server import Server

    with Lock(home / "door.lock") as door, Lock(home / "users.lock") as users, closing(Server(home)) as server:
        with door.held():
            users.share()
            server.adopt_or_start()
        turn, left = threading.Lock(), False  # A file lock does not keep this process's threads apart.

        def revive() -> bool:
            with turn:
                if left:
                    return False
                with door.held():
                    return server.revive()

        try:
            yield Postgres(server.url, revive)
        finally:
            if not users.closed:  # In a forked child it is, and Postgres is not the child's to stop.
                with turn, door.held():
                    left = True
                    users.release()
                    if not users.has_holders():
                        server.stop()
