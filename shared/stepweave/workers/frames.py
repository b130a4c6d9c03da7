"""Messages between the server and its processes. They hold only built-in types, so reading one runs no user's code."""

import asyncio
import marshal
import socket
import struct
from typing import Any

_LENGTH = struct.Struct("!Q")


def packed(message: Any) -> bytes:
    body = marshal.dumps(message)
    return _LENGTH.pack(len(body)) + body


async def read(stream: asyncio.StreamReader) -> Any:
    """Gives the next message, or None once the other side has gone."""
    try:
        (length,) = _LENGTH.unpack(await stream.readexactly(_LENGTH.size))
        return marshal.loads(await stream.readexactly(length))
    except (EOFError, ConnectionError):
        return None


def receive(line: socket.socket) -> Any:
    """Does as `read` on a blocking socket."""
    try:
        (length,) = _LENGTH.unpack(_exactly(line, _LENGTH.size))
        return marshal.loads(_exactly(line, length))
    except (EOFError, ConnectionError):
        return None


def _exactly(line: socket.socket, length: int) -> bytearray:
    rest = memoryview(data := bytearray(length))
    while rest:
        if not (count := line.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
