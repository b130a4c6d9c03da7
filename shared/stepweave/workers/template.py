"""The process that imports the tools, forks the workers, and tells the server how each one ended.

A fork loses threads, and shares connections, files and the state of random generators. If the import leaves any of
those, the server starts a template that does not import, and each of its workers imports the tools for itself.
"""

import atexit
import gc
import logging
import os
import random
import selectors
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.tools.toolbox import Toolbox
from stepweave.workers import ending, frames, worker
from stepweave.workers.sources import Sources


def main() -> None:
    server = socket.socket(fileno=int(sys.argv.pop()))
    server.set_inheritable(False)
    if (order := frames.receive(server)) is None:
        return
    sys.path[:], sys.stdout = order["path"], sys.stderr
    logging.basicConfig(level=order["log_level"], format="%(message)s", handlers=[worker.STDERR])
    sources = Sources(Path(order["file"]), order["texts"])
    if order["imports"]:
        tools = _imported(server, sources)
        _Forker(server, lambda: tools).serve()
    else:
        server.sendall(frames.packed({}))
        _Forker(server, sources.load).serve()


def _imported(server: socket.socket, sources: Sources) -> Toolbox:
    """Reports on the import to the server. It returns only if workers can be forked from this process."""
    stop_watching = ending.die_with(server)
    environment, before = dict(os.environ), _unshareable()
    try:
        tools = sources.load()
    except Invalid as error:
        server.sendall(frames.packed({"error": str(error), "texts": sources.texts}))
    else:
        # On macOS, the system's libraries cannot be used after a fork if they were used before it.
        forkable = sys.platform == "linux" and _unshareable() <= before
        report = {
            "signatures": jsonio.dumps([vars(signature) for signature in tools.signatures.values()]),
            "texts": sources.texts,
            "environment": dict(os.environ.items() - environment.items()),
            "forkable": forkable,
        }
        if forkable:
            stop_watching()
        server.sendall(frames.packed(report))
        if forkable:
            return tools
    atexit._run_exitfuncs()
    ending.kill_family(os.getpid())
    raise SystemExit


def _unshareable() -> set[object]:
    """Names the threads, open files and random generators of this process."""
    gc.collect()
    found: set[object] = {id(one) for one in gc.get_objects() if type(one) is random.Random}
    found |= {"numpy.random"} & sys.modules.keys()
    return found | {path for kind in ("task", "fd") for path in Path("/proc/self", kind).glob("*") if path.exists()}


class _Forker:
    def __init__(self, server: socket.socket, tools: Callable[[], Toolbox]) -> None:
        self._server, self._tools = server, tools
        self._workers: set[int] = set()
        self._woken, self._wake = socket.socketpair()
        self._selector = selectors.PollSelector()

    def serve(self) -> None:
        """Forks a worker for each socket that the server sends. When the server hangs up, it kills those left."""
        self._wake.setblocking(False)
        signal.set_wakeup_fd(self._wake.fileno(), warn_on_full_buffer=False)
        self._on_child = signal.signal(signal.SIGCHLD, lambda *_: None)
        self._selector.register(self._server, selectors.EVENT_READ, self._fork)
        self._selector.register(self._woken, selectors.EVENT_READ, self._reap)
        gc.freeze()  # A worker's collector then leaves the shared pages alone.
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    for key, _ in self._selector.select():
                        key.data()
        finally:
            for pid in self._workers:
                ending.kill_family(pid)

    def _fork(self) -> None:
        asked, descriptors, _, _ = socket.recv_fds(self._server, 1, 1)
        if not asked:
            raise EOFError
        with socket.socket(fileno=descriptors[0]) as line:
            sys.stderr.flush()
            try:
                pid = os.fork()
            except OSError as error:
                self._server.sendall(frames.packed(("refused", str(error))))
                return
            if not pid:
                self._become_worker(line)
        self._workers.add(pid)
        self._server.sendall(frames.packed(("forked", pid)))

    def _become_worker(self, line: socket.socket) -> None:
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, self._on_child)
            for own in (self._server, self._woken, self._wake):
                own.close()
            atexit._clear()  # What the import registered is for the template to run, once.
            line.set_inheritable(False)
            worker.serve(line, self._tools)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _reap(self) -> None:
        self._woken.recv(4096)
        while self._workers and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] in self._workers:
                self._workers.remove(ended[0])
                self._server.sendall(frames.packed(("ended", ended[0], os.waitstatus_to_exitcode(ended[1]))))


if __name__ == "__main__":
    main()
