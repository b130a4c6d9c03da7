"""A worker process, which makes the calls that the server sends, one after another."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from stepweave import jsonio
from stepweave.errors import Fault, Invalid
from stepweave.flow.model import Object
from stepweave.tools.context import ToolContext
from stepweave.tools.invoke import invoke_here
from stepweave.tools.toolbox import Toolbox
from stepweave.workers import ending, frames

STDERR = logging.StreamHandler()
"""Takes the template's log records. In a worker, the server takes its place."""


class _Server(logging.Handler):
    """Takes replies, and also log records, so that those come out in the server's format."""

    def __init__(self, line: socket.socket) -> None:
        super().__init__()
        self._line, self._pid, self._sending = line, os.getpid(), threading.RLock()

    def send(self, *message: Any) -> None:
        if os.getpid() != self._pid:  # A tool has forked, and its child has returned from the call too.
            os._exit(0)
        with self._sending:
            self._line.sendall(frames.packed(message))

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if os.getpid() == self._pid:
                self.send("log", record.name, int(record.levelno), self.format(record))
            else:
                STDERR.emit(record)
        except Exception:
            self.handleError(record)


def serve(line: socket.socket, load: Callable[[], Toolbox]) -> None:
    ending.die_with(line)
    server = _Server(line)
    logging.root.handlers = [server if handler is STDERR else handler for handler in logging.root.handlers]
    try:
        tools = load().tools
    except Invalid as error:
        server.send("refused", str(error))
        return
    server.send("ready")
    while request := frames.receive(line):
        name, arguments, context = request
        reply: tuple[str, Any]
        try:
            reply = "result", invoke_here(tools[name], arguments, ToolContext(**context))
        except Fault as fault:
            reply = "fault", _fields(fault)
        with suppress(OSError, ValueError):
            sys.stderr.flush()
        server.send(*reply)
        del request, arguments, reply
    ending.tidy_up()


def _fields(fault: Fault) -> str:
    """A payload that is not JSON gives way to the message."""
    fields: Object = {name: getattr(fault, name) for name in ("message", "kind", "type", "traceback", "retry_after")}
    with suppress(Invalid):
        fields["payload"] = jsonio.loads(jsonio.dumps_within_limits(fault.payload, "The payload"))
    return jsonio.dumps(fields)
