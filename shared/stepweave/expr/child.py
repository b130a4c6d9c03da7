"""One process that runs `worker`, as its parent sees it."""

import contextlib
import os
import select
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from stepweave import limits
from stepweave.expr import worker

# Some builds of Python, Lambda's among them, find their own library through these. The child drops them at once.
_LOADER_SETTINGS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_NICENESS = 10
_LOWERED_PACE = 10
"""At that niceness, a child takes this many times as long on a busy machine."""


class Slow(Exception):
    """The child has used more processor time than a quick request needs. It is still at work."""


class Overdue(Exception):
    """The child did not reply by the deadline."""


class Died(Exception):
    """The child ended without a reply. A negative status is the signal that ended it."""

    def __init__(self, status: int, last_words: bytes) -> None:
        super().__init__(f"signal {-status}" if status < 0 else f"exit status {status}")
        self.status = status
        self.last_words = last_words


class Child:
    def __init__(self) -> None:
        spec = find_spec("jq")
        if spec is None or spec.origin is None:
            raise FileNotFoundError("the jq package is not installed")
        lifeline, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb", buffering=0)
        alarm, ringing = os.pipe()
        self._alarm = os.fdopen(alarm, "rb", buffering=0)
        arguments = [str(Path(spec.origin).parent), str(limits.EXPRESSION_BYTES), str(lifeline), str(ringing)]
        try:
            os.set_blocking(alarm, False)
            os.set_blocking(ringing, False)
            self._process = subprocess.Popen(
                [sys.executable, "-S", "-P", worker.__file__, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                pass_fds=[lifeline, ringing],
                env={name: os.environ[name] for name in _LOADER_SETTINGS if name in os.environ},
                # Ctrl-C is for the parent, which may want to finish its work first.
                # The session stays the same, since Linux weighs niceness only within one.
                process_group=0,
            )
        except OSError:
            self._lifeline.close()
            self._alarm.close()
            raise
        finally:
            os.close(lifeline)
            os.close(ringing)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._requests, self._replies, self._errors = self._process.stdin, self._process.stdout, self._process.stderr
        os.set_blocking(self._requests.fileno(), False)
        self.reusable, self.lowered = True, False

    def lower(self) -> None:
        """Makes it give way to other processes. That cannot be undone."""
        if not self.lowered:
            self.lowered = True
            with contextlib.suppress(OSError):  # It has just died, or the system has no priorities.
                os.setpriority(os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)

    def exchange(self, request: bytes, seconds: float) -> tuple[bytes, bytes]:
        """Gives the outcome and body of the reply. After any exception the child is not `reusable`."""
        self.reusable = False
        self._alarm.read(1)  # It may have rung just as the last request ended.
        # A child that has died is found out by reading.
        with contextlib.suppress(BrokenPipeError):
            self._send(memoryview(request), self._deadline(seconds))
        return self.reply(seconds)

    def reply(self, seconds: float) -> tuple[bytes, bytes]:
        """Waits for the reply. It raises `Slow` at most once for a request, and may then be called again."""
        reply = self._receive(self._deadline(seconds))
        self.reusable = reply[1:2] == b"+"
        return reply[:1], reply[2:]

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.disown()

    def disown(self) -> None:
        for pipe in (self._requests, self._replies, self._errors, self._lifeline, self._alarm):
            pipe.close()

    def _deadline(self, seconds: float) -> float:
        return time.monotonic() + seconds * (_LOWERED_PACE if self.lowered else 1)

    def _send(self, rest: memoryview, deadline: float) -> None:
        while rest:
            try:
                rest = rest[os.write(self._requests.fileno(), rest) :]
            except BlockingIOError:
                _wait([self._requests.fileno()], select.POLLOUT, deadline)

    def _receive(self, deadline: float) -> bytes:
        ready = _wait([self._replies.fileno(), self._alarm.fileno()], select.POLLIN, deadline)
        if self._replies.fileno() not in ready and self._alarm.read(1):
            raise Slow
        chunks: list[bytes] = []
        while not (chunks and chunks[-1].endswith(b"\n")):
            _wait([self._replies.fileno()], select.POLLIN, deadline)
            if not (chunk := os.read(self._replies.fileno(), 65536)):
                raise Died(self._process.wait(), self._errors.read(65536))
            chunks.append(chunk)
        return b"".join(chunks)


def _wait(descriptors: list[int], event: int, deadline: float) -> list[int]:
    """Gives those that are ready."""
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, event)
    if not (ready := poll.poll(max(deadline - time.monotonic(), 0) * 1000)):
        raise Overdue
    return [descriptor for descriptor, _ in ready]
