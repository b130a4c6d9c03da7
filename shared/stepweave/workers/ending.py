"""Ends a process together with what it has started."""

import atexit
import gc
import io
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def kill_family(leader: int) -> None:
    """Kills the leader's process group. On Linux it also finds the descendants that have left that group."""
    family = [leader]
    for pid in family:  # The list grows as children are found.
        with suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                family += map(int, children.read_text().split())
    for pid in sorted(family, key=lambda pid: pid == os.getpid()):
        kill_group(pid)
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def die_with(server: socket.socket) -> Callable[[], None]:
    """Has a thread kill this process's family when the server hangs up. Gives a function that ends that thread."""
    stopped, stop = os.pipe()

    def watch() -> None:
        poll = select.poll()
        poll.register(server, select.POLLHUP)
        poll.register(stopped, select.POLLIN)
        if stopped not in dict(poll.poll()):
            kill_family(os.getpid())

    def end() -> None:
        os.write(stop, b".")
        thread.join()
        os.close(stop)
        os.close(stopped)

    thread = threading.Thread(target=watch, name="stepweave-lifeline", daemon=True)
    thread.start()
    return end


def tidy_up() -> None:
    """Does what Python does at exit, except to destroy objects, which a forked process shares with others."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for file in [sys.stdout, sys.stderr, *(one for one in gc.get_objects() if issubclass(type(one), io.IOBase))]:
        with suppress(Exception):
            file.flush()
