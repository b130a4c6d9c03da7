"""Stands between the server and Postgres, and now and then refuses a commit, or lets it through but drops its reply.

It reads just enough of the wire protocol to know a commit: a `COMMIT` or a writing statement, which Postgres answers
with no error and with no transaction left open.
"""

import re
import secrets
import socket
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from random import Random

DROPS = ("commits refused", "commits' replies dropped")
_WRITES = re.compile(rb"\b(INSERT INTO|UPDATE|DELETE FROM) stepweave\.")


class Proxy:
    def __init__(self, postgres: Path, random: Random) -> None:
        """`postgres` is its socket."""
        self.share = 0.0
        """Of the commits, how many lose their reply. Half as many again are refused."""
        self.dropped: Counter[str] = Counter()
        self._postgres, self._random = postgres, random
        self._listener = socket.create_server(("127.0.0.1", 0))
        # Postgres trusts whoever reaches its socket, and any user of the machine can reach this port.
        self._secret = secrets.token_hex(16)
        self._open = 0
        self._refused: set[bytes] = set()
        """The parameters of statements that were refused once. The engine's immediate second try is refused too."""
        self._changed = threading.Condition()
        self.url = (
            f"postgresql://postgres@127.0.0.1:{self._listener.getsockname()[1]}/postgres"
            f"?sslmode=disable&gssencmode=disable&application_name={self._secret}"
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        _shut(self._listener, socket.SHUT_RDWR)
        self._listener.close()

    def drain(self) -> None:
        """Once the server is dead: waits until Postgres has finished all that it was sent."""
        with self._changed:
            if not self._changed.wait_for(lambda: not self._open, 60):
                raise TimeoutError("Postgres keeps a dead server's connections open.")

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with self._changed:
                    self._open += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, client.makefile("rb") as requests, socket.socket(socket.AF_UNIX) as postgres:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            size = requests.read(4)
            startup = size + requests.read(min(max(int.from_bytes(size) - 4, 0), 1000))
            if self._secret.encode() in startup:
                postgres.connect(str(self._postgres))
                postgres.sendall(startup)
                doomed: list[str] = []
                sender = threading.Thread(target=self._send, args=(requests, postgres, doomed), daemon=True)
                sender.start()
                self._reply(postgres, client, doomed)
                sender.join()
        with self._changed:
            self._open -= 1
            self._changed.notify_all()

    def _send(self, requests: BufferedReader, postgres: socket.socket, doomed: list[str]) -> None:
        """Adds to `doomed` before it passes on a request whose reply is to be dropped."""
        prepared: dict[bytes, bytes] = {}
        batch, in_transaction = b"", False
        with suppress(OSError):
            for message in _messages(requests):
                kind, fields = message[:1], message[5:].split(b"\0", 2)
                if kind == b"P":
                    prepared[fields[0]] = fields[1]
                sql = fields[0] if kind == b"Q" else prepared.get(fields[1], b"") if kind == b"B" else b""
                in_transaction = sql == b"BEGIN" or (in_transaction and sql not in (b"COMMIT", b"ROLLBACK"))
                if sql == b"COMMIT" or (_WRITES.search(sql) and not in_transaction):
                    if self._refuses(fields[2] if kind == b"B" else b""):
                        break
                    if self._random.random() < self.share:
                        doomed.append(DROPS[1])
                batch += message
                if kind not in b"PBDE":  # These wait for their Sync.
                    postgres.sendall(batch)
                    batch = b""
        _shut(postgres, socket.SHUT_WR)

    def _refuses(self, parameters: bytes) -> bool:
        with self._changed:
            if parameters in self._refused:
                self._refused.remove(parameters)
            elif self._random.random() >= self.share / 2:
                return False
            elif parameters.strip(b"\0\1"):
                self._refused.add(parameters)
            self.dropped[DROPS[0]] += 1
        return True

    def _reply(self, postgres: socket.socket, client: socket.socket, doomed: list[str]) -> None:
        """Holds each reply back until it is whole, and reads on until Postgres has closed the connection."""
        held, failed = b"", False
        with suppress(OSError), postgres.makefile("rb") as replies:
            for message in _messages(replies):
                held, failed = held + message, failed or message[:1] == b"E"
                if message[:1] != b"Z":
                    continue
                if doomed and not failed and message[5:] == b"I":
                    with self._changed:
                        self.dropped[doomed[-1]] += 1
                    _shut(client, socket.SHUT_RDWR)
                doomed.clear()
                with suppress(OSError):
                    client.sendall(held)
                held, failed = b"", False
        with suppress(OSError):
            client.sendall(held)  # Postgres's last words.
        _shut(client, socket.SHUT_RDWR)


def _messages(stream: BufferedReader) -> Iterator[bytes]:
    while len(head := stream.read(5)) == 5:
        size = int.from_bytes(head[1:]) - 4
        if len(body := stream.read(size)) < size:
            return
        yield head + body


def _shut(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)
