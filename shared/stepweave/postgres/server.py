"""One cluster's life: made, started or adopted, and stopped. The caller lets in one process at a time."""

import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from psycopg import pq

from stepweave.postgres import account
from stepweave.postgres.failure import unavailable
from stepweave.postgres.locks import Lock
from stepweave.postgres.programs import MAJOR, programs

PATIENCE_SECONDS = 120
POLL_SECONDS = 0.005
PORT = "5432"  # Only names the socket.

INITDB_OPTIONS = [
    "--username=postgres",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--no-instructions",
    "--set=max_connections=200",
    "--set=dynamic_shared_memory_type=mmap",  # A container's /dev/shm is small.
    "--set=log_checkpoints=off",
]

# Spelled out, even when empty, because libpq fills whatever is missing from PG* variables.
CLIENT_OPTIONS = {
    "port": PORT,
    "hostaddr": "",
    "options": "",
    "client_encoding": "UTF8",
    "sslmode": "disable",
    "gssencmode": "disable",
    "channel_binding": "disable",
    "require_auth": "none",
    "target_session_attrs": "any",
}


class Server:
    """The Postgres in `home`.

    Every process of it inherits a hold on `running`, so that lock tells whether any is alive. The socket's folder is
    named after the lock's inode: short, the same after a restart, and different for a copy.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.cluster = home / "cluster"
        self.log = home / "log"
        self.running = Lock(home / "running.lock")
        identity = os.fstat(self.running.fileno())
        self.sockets = Path(f"/tmp/stepweave-{os.geteuid()}-{identity.st_dev:x}-{identity.st_ino:x}")
        self.socket = self.sockets / f".s.PGSQL.{PORT}"
        self.socket_pid_file = Path(f"{self.socket}.lock")
        self.pid_file = self.cluster / "postmaster.pid"
        self.url = "postgresql://postgres@/postgres?" + urlencode({"host": self.sockets, **CLIENT_OPTIONS}, safe="/")
        self._reviving = False

    def close(self) -> None:
        self.running.close()

    def adopt_or_start(self) -> None:
        self._claim_sockets()
        if self._comes_up():
            return
        try:
            self._start()
        except BaseException:
            self.stop()
            raise

    def revive(self) -> bool:
        """Starts Postgres if it has died, and says whether it had. The log of the one that died is kept."""
        if self.running.has_holders() and not self.socket.exists():
            self.stop()
        if self._comes_up():
            return False
        if not self._reviving:
            with suppress(OSError):
                self.log.replace(self.home / "log.previous")
        self._reviving = True
        self.adopt_or_start()
        self._reviving = False
        return True

    def stop(self) -> None:
        """A fast shutdown: it ends open connections and writes a checkpoint."""
        self._wait(lambda: not self.running.has_holders() or self._interrupt(), "stop")
        self._wait(lambda: not self.running.has_holders(), "stop")
        shutil.rmtree(self.sockets, ignore_errors=True)

    def _interrupt(self) -> bool:
        """False while there is no pid yet. The socket's file goes first: the data folder may have been moved."""
        words = _words(self.socket_pid_file) or _words(self.pid_file)
        if words:
            with suppress(ProcessLookupError):
                os.kill(int(words[0]), signal.SIGINT)
        return bool(words)

    def _claim_sockets(self) -> None:
        """Anyone may write to /tmp, so a folder that is already there may not be ours."""
        self.sockets.mkdir(mode=0o700, exist_ok=True)
        found = self.sockets.lstat()
        user = account.stand_in() if found.st_uid != os.geteuid() and account.needs_open_folders() else None
        owner = user.pw_uid if user else os.geteuid()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != owner or found.st_mode & 0o077:
            raise unavailable(f"{self.sockets}, the folder for Postgres's socket, is not private to you", "Remove it")

    def _start(self) -> None:
        self._check_version()
        folder = programs()
        self.log.write_bytes(b"")
        self.log.chmod(0o600)
        remedy = "Fix what the log reports"
        if account.needs_open_folders():
            self.home.chmod(0o711)
            account.hand_over(self.sockets)
            remedy = f'Run as an ordinary user, or let the user "nobody" reach {self.home} and {folder}'
        else:
            self.home.chmod(0o700)
        if not self.cluster.exists():
            self._create(folder / "initdb", remedy)
        account.hand_over(self.cluster)
        # Postgres would trust these if their pid is now a zombie's or a stranger's.
        for stale in (self.pid_file, self.socket_pid_file):
            stale.unlink(missing_ok=True)
        process = self._spawn(folder / "postgres", "-D", self.cluster, "-k", self.sockets, "-p", PORT, "-h", "")
        threading.Thread(target=process.wait, name="postgres-reaper", daemon=True).start()
        if not self._comes_up():
            raise unavailable(f"Postgres did not start in {self.home}", remedy, self.log.read_bytes())

    def _check_version(self) -> None:
        if self.cluster.exists() and (found := (self.cluster / "PG_VERSION").read_text().strip()) != MAJOR:
            raise unavailable(
                f"{self.cluster} holds data of Postgres {found}, but the embedded Postgres is {MAJOR}",
                "Convert it with pg_upgrade, choose another data folder",
            )

    def _create(self, initdb: Path, remedy: str) -> None:
        """Built aside and renamed, so that a cluster is either whole or absent."""
        draft = self.home / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        account.hand_over(draft)
        if self._spawn(initdb, "-D", draft, *INITDB_OPTIONS).wait():
            raise unavailable(f"Postgres could not make a database in {self.home}", remedy, self.log.read_bytes())
        draft.rename(self.cluster)
        home = os.open(self.home, os.O_RDONLY)
        try:
            os.fsync(home)
        finally:
            os.close(home)

    def _spawn(self, *command: str | Path) -> subprocess.Popen[bytes]:
        with Lock(self.home / "running.lock") as running, self.log.open("ab") as log:
            running.take()
            try:
                return account.spawn(command, log, keep=running.fileno())
            except OSError as error:
                raise unavailable(
                    f"Cannot run Postgres: {error}",
                    "Set STEPWEAVE_CACHE_DIR to a folder from which an ordinary user may run programs",
                ) from error

    def _comes_up(self) -> bool:
        """Wait until Postgres either answers or has no process left."""
        self._wait(lambda: not self.running.has_holders() or self._answers(), "answer")
        return self.running.has_holders()

    def _answers(self) -> bool:
        if _words(self.pid_file)[-1:] != [b"ready"]:  # Knocking earlier would fill the log.
            return False
        if not self.socket.exists():
            raise unavailable(
                f"A Postgres is running in {self.home}, but its socket was deleted or is in another container",
                f"End the process named in {self.pid_file} and try again",
            )
        # NO_ATTEMPT is libpq refusing its environment, which the caller's first connection will explain.
        return pq.PGconn.ping(f"{self.url}&connect_timeout=2".encode()) in (pq.Ping.OK, pq.Ping.NO_ATTEMPT)

    def _wait(self, done: Callable[[], bool], verb: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise unavailable(
                    f"The Postgres in {self.home} did not {verb} within {PATIENCE_SECONDS} seconds",
                    f"End the process named in {self.pid_file} and try again",
                    self.log.read_bytes(),
                )
            time.sleep(POLL_SECONDS)


def _words(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().split()
    except FileNotFoundError:
        return []
