"""A template and its workers, as the server sees them. Everything here runs on the pool's event loop."""

import asyncio
import logging
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.workers import ending, frames

EXIT_SECONDS = 2
"""How long a process that is asked to leave may take."""


class Died(Exception):
    """A process has ended unasked. The text says how."""


class CannotLoad(Invalid):
    def __init__(self, message: str, files: list[str]) -> None:
        super().__init__(message)
        self.files = files
        """Those that were read before it failed."""


@dataclass(frozen=True)
class Code:
    """What a template is started from."""

    file: Path
    directory: Path
    environment: dict[str, str]
    texts: dict[str, bytes]
    forkable: bool = True


class Template:
    def __init__(self, process: "subprocess.Popen[bytes]", line: socket.socket) -> None:
        self._process, self._line = process, line
        self._forks: deque[asyncio.Future[tuple[int, asyncio.Future[int | None]]]] = deque()
        self._exits: dict[int, asyncio.Future[int | None]] = {}
        self.report: Object = {}
        self.alive = True

    @classmethod
    async def start(cls, code: Code) -> "Template":
        """Returns once the template has reported. Raises `CannotLoad`."""
        line, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "stepweave.workers.template", str(theirs.fileno())],
                stdout=2,
                pass_fds=[theirs.fileno()],
                cwd=code.directory,
                env=code.environment,
                start_new_session=True,  # Ctrl-C is for the server, which may want calls to finish first.
            )
        template = cls(process, line)
        try:
            await template._hear_report(code)
        except BaseException:
            await template.close(0)
            raise
        return template

    async def _hear_report(self, code: Code) -> None:
        reader, self._writer = await asyncio.open_unix_connection(sock=self._line)
        order = {"file": str(code.file), "texts": code.texts, "imports": code.forkable}
        self._writer.write(frames.packed(order | {"path": list(map(str, sys.path)), "log_level": logging.root.level}))
        if (report := await frames.read(reader)) is None:
            how = _how(await self._exit(EXIT_SECONDS))
            raise CannotLoad(f"The tools file {code.file} cannot be loaded: it ended its process ({how}).", [])
        if "error" in report:
            raise CannotLoad(report["error"], list(report["texts"]))
        self.report, self._listening = report, asyncio.create_task(self._listen(reader))

    async def fork(self) -> "Worker":
        """Raises `OSError` if the system refuses, and `Died` if the template has."""
        if not self.alive:
            raise Died(_how(None))
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._line, [b"."], [theirs.fileno()])
                self._forks.append(forked := asyncio.get_running_loop().create_future())
                pid, status = await forked
            return Worker(self, pid, status, *await asyncio.open_unix_connection(sock=ours))
        except BaseException as error:
            ours.close()
            if isinstance(error, ConnectionError):
                self.alive = False
                raise Died(_how(None)) from None
            raise

    async def close(self, seconds: float = EXIT_SECONDS) -> None:
        """Hanging up has the template kill the workers that are left, and exit."""
        self.alive = False
        getattr(self, "_writer", self._line).close()
        if await self._exit(seconds) is None:
            ending.kill_family(self._process.pid)
            await self._exit(EXIT_SECONDS)

    async def _exit(self, seconds: float) -> int | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._process.poll() is None:
                    await asyncio.sleep(0.005)
        return self._process.returncode

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        while message := await frames.read(reader):
            match message:
                case "forked", pid:
                    self._exits[pid] = status = asyncio.get_running_loop().create_future()
                    if not (forked := self._forks.popleft()).done():
                        forked.set_result((pid, status))
                case "refused", reason:
                    if not (forked := self._forks.popleft()).done():
                        forked.set_exception(OSError(reason))
                case "ended", pid, code:
                    self._exits.pop(pid).set_result(code)
        self.alive = False
        for forked in self._forks:
            if not forked.done():
                forked.set_exception(Died(_how(None)))
        for status in self._exits.values():
            status.set_result(None)


class Worker:
    def __init__(
        self,
        template: Template,
        pid: int,
        status: "asyncio.Future[int | None]",
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        """`status` becomes None if the template dies first. The worker then finishes its call, and takes no other."""
        self.template, self._pid, self._status, self._writer = template, pid, status, writer
        self.about: dict[str, str] = {}
        """The run and the tool of its latest call, for the log."""
        self._replies: asyncio.Queue[Any] = asyncio.Queue()
        self._listening = asyncio.create_task(self._listen(reader))
        self._busy = True
        status.add_done_callback(self._ended)

    @property
    def usable(self) -> bool:
        return not self._status.done() and not self._listening.done()

    def send(self, request: Any) -> None:
        self._busy = True
        self._writer.write(frames.packed(request))

    async def reply(self) -> Any:
        """Raises `Died`."""
        if (reply := await self._replies.get()) is None:
            await asyncio.wait([self._status], timeout=EXIT_SECONDS)
            raise Died(_how(self._status.result() if self._status.done() else None))
        self._busy = False
        return reply

    def kill(self) -> None:
        if self._status.done() and self._listening.done():
            ending.kill_group(self._pid)
        else:
            ending.kill_family(self._pid)
        self._writer.transport.abort()

    async def retire(self, seconds: float) -> None:
        """Lets it finish its threads and flush its files. What its finished calls have started lives on."""
        if not self._listening.done():
            self._writer.write(frames.packed(None))
        ends: list[asyncio.Future[Any]] = [self._listening, self._status]
        try:
            await asyncio.wait(ends, timeout=seconds)
        finally:
            if not self._listening.done():
                self.kill()
            self._writer.transport.abort()

    def _ended(self, _: object) -> None:
        """A child that the worker forked may hold the socket open."""
        if self._status.result() is not None and not self._listening.done():
            if self._busy:
                ending.kill_group(self._pid)
            with suppress(OSError):
                self._writer.get_extra_info("socket").shutdown(socket.SHUT_RD)

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            while message := await frames.read(reader):
                if message[0] == "log":
                    logger = logging.getLogger(message[1])
                    logger.handle(
                        logger.makeRecord(logger.name, message[2], "", 0, message[3], (), None, extra=self.about)
                    )
                else:
                    self._replies.put_nowait(message)
        finally:
            self._replies.put_nowait(None)


def _how(status: int | None) -> str:
    if status is None:
        return "cause unknown"
    return f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
