"""Gives httpcore its sockets: to a call's addresses and never to the name, and within the call's time."""

import socket
import ssl
import time
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpcore

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 20
_WRITE_BYTES = 65_536
# A NAT gateway drops a connection that is silent for 350 seconds, and a call may wait for longer.
_TCP_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
if hasattr(socket, "TCP_KEEPIDLE"):
    _TCP_KEEPALIVE.append((socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60))


@dataclass
class Sending:
    addresses: Sequence[str]
    deadline: float
    connected: bool = False
    """Whether it has opened a connection, instead of taking a kept one."""

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise httpcore.TimeoutException
        return left


SENDING: ContextVar[Sending] = ContextVar("sending")
"""A connection outlives its call, so it looks up the one that it serves."""


class Backend(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        sending, problem = SENDING.get(), httpcore.ConnectError("it has no address")
        sending.connected = True
        for address in sending.addresses:
            seconds = min(_CONNECT_SECONDS, sending.seconds_left())
            try:
                return _Stream(await httpcore.AnyIOBackend().connect_tcp(address, port, seconds, None, _TCP_KEEPALIVE))
            except httpcore.ConnectError as error:
                problem = error
            except httpcore.ConnectTimeout:
                problem = httpcore.ConnectError("timed out")
        raise problem


class _Stream(httpcore.AsyncNetworkStream):
    """Gives each read and write what is left of the call's time. httpcore's own timeouts start again at every byte."""

    def __init__(self, stream: httpcore.AsyncNetworkStream) -> None:
        self._stream, self._used_at = stream, time.time()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            data = await self._stream.read(max_bytes, SENDING.get().seconds_left())
        except ssl.SSLError as error:
            raise httpcore.ReadError(error) from error
        self._used_at = time.time()
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        try:
            for start in range(0, len(buffer), _WRITE_BYTES):
                await self._stream.write(buffer[start : start + _WRITE_BYTES], SENDING.get().seconds_left())
        except ssl.SSLError as error:
            raise httpcore.WriteError(error) from error

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.AsyncNetworkStream:
        try:
            return _Stream(await self._stream.start_tls(ssl_context, server_hostname, SENDING.get().seconds_left()))
        except BaseException:  # httpcore leaves the socket open if the call is ended during the handshake.
            await self.aclose()
            raise

    async def aclose(self) -> None:
        await self._stream.aclose()

    def get_extra_info(self, info: str) -> Any:
        """Has the pool drop an idle connection by the wall clock, which counts the time that a machine was frozen."""
        if info == "is_readable" and time.time() - self._used_at > _IDLE_SECONDS:
            return True
        return self._stream.get_extra_info(info)
