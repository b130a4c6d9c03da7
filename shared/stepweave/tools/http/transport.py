"""Sends one request to given addresses before a deadline, over connections that are kept between calls.

It stays below `httpx.Client`, which would share cookies, read proxy variables and log URLs that hold secrets.
"""

import logging
import socket
import ssl
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpcore
import httpx

from stepweave.errors import Fault

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 20
_MOST_KEPT = 100
_WRITE_BYTES = 16_384
_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")
# A NAT gateway drops a connection that is silent for 350 seconds, and a call may wait for longer.
_TCP_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
if hasattr(socket, "TCP_KEEPIDLE"):
    _TCP_KEEPALIVE.append((socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60))


class NotHttp(Fault):
    """The server speaks something else than HTTP/1."""


@dataclass
class _Call:
    addresses: Sequence[str]
    deadline: float
    connected: bool = False
    """Whether it has opened a connection, instead of taking a kept one."""

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise httpcore.TimeoutException
        return left


_CALL: ContextVar[_Call] = ContextVar("call")
"""A connection outlives its call, so it looks up the one that it serves."""

# httpcore's debug log quotes an answer's headers, which may echo a secret.
logging.getLogger("httpcore.http11").addFilter(lambda _: _CALL.get(None) is None)


class Transport:
    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._pool = httpcore.ConnectionPool(
            ssl_context=tls, max_connections=None, max_keepalive_connections=_MOST_KEPT, network_backend=_Backend()
        )

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def stream(self, request: httpx.Request, addresses: Sequence[str], deadline: float) -> Iterator[httpx.Response]:
        """Gives the answer with its body unread. `deadline` is on the monotonic clock, and covers the body too."""
        host, token = request.url.raw_host.decode(), _CALL.set(_Call(addresses, deadline))
        try:
            with _translated(host):
                answer = self._send(request)
            with closing(answer):
                yield httpx.Response(answer.status, headers=answer.headers, stream=_Body(answer, host), request=request)
        finally:
            _CALL.reset(token)

    def _send(self, request: httpx.Request) -> httpcore.Response:
        """Sends again if a kept connection proves dead. A request that must not be repeated never takes a kept one."""
        if request.method in _IDEMPOTENT or "idempotency-key" in request.headers:
            try:
                return self._pool.handle_request(_routed(request, keep=True))
            except (httpcore.NetworkError, httpcore.RemoteProtocolError):
                if _CALL.get().connected:
                    raise
        return self._pool.handle_request(_routed(request, keep=False))


@cache
def shared_transport(scheme: str) -> Transport:
    """Gives the process's transport for `http` or `https`. Only the latter pays for loading the certificates."""
    return Transport(ssl.create_default_context() if scheme == "https" else None)


def _routed(request: httpx.Request, *, keep: bool) -> httpcore.Request:
    """Names the addresses in the origin by which the pool picks a connection.

    So a kept one serves only a call for which the same name was checked and gave the same addresses.
    """
    url = request.url
    origin = b" ".join([url.raw_host, *sorted(map(str.encode, _CALL.get().addresses)), b"kept" if keep else b"once"])
    return httpcore.Request(
        request.method,
        httpcore.URL(scheme=url.raw_scheme, host=origin, port=url.port, target=url.raw_path),
        headers=request.headers.raw + ([] if keep else [(b"Connection", b"close")]),
        content=request.content,
        extensions={"sni_hostname": url.raw_host.decode()},
    )


@contextmanager
def _translated(host: str) -> Iterator[None]:
    """Turns httpcore's errors into faults. Those of the protocol are not quoted, since they quote headers."""
    try:
        yield
    except httpcore.TimeoutException:
        raise Fault(f"{host} did not answer in time.", "timed_out") from None
    except httpcore.NetworkError as error:
        if isinstance(cause := error.args[0], ssl.SSLCertVerificationError):
            problem = f"The certificate of {host} is not trusted: {cause.verify_message}."
            raise Fault(problem, "upstream_error") from None
        raise Fault(f"The connection to {host} failed: {error}.", "unavailable") from None
    except httpcore.LocalProtocolError:
        raise Fault("A header holds a character that HTTP does not allow. Remove it.", "bad_input") from None
    except httpcore.RemoteProtocolError as error:
        if str(error).startswith("Server disconnected"):
            raise Fault(f"The connection to {host} failed: it closed without an answer.", "unavailable") from None
        raise NotHttp(f"{host} does not answer in HTTP/1.", "upstream_error") from None


class _Body(httpx.SyncByteStream):
    def __init__(self, answer: httpcore.Response, host: str) -> None:
        self._answer, self._host = answer, host

    def __iter__(self) -> Iterator[bytes]:
        with _translated(self._host):
            try:
                yield from self._answer.iter_stream()
            except httpcore.RemoteProtocolError:
                raise httpcore.ReadError("the answer ended early") from None


class _Backend(httpcore.NetworkBackend):
    """Connects to the call's addresses, and never to the name."""

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        call, problem = _CALL.get(), "it has no address"
        call.connected = True
        for address in call.addresses:
            seconds = min(_CONNECT_SECONDS, call.seconds_left())
            try:
                return _Stream(httpcore.SyncBackend().connect_tcp(address, port, seconds, None, _TCP_KEEPALIVE))
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                problem = str(error)
        raise httpcore.ConnectError(problem)


class _Stream(httpcore.NetworkStream):
    """Gives each read and write what is left of the call's time. httpcore's own timeouts start again at every byte."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream, self._used_at = stream, time.time()

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = self._stream.read(max_bytes, _CALL.get().seconds_left())
        self._used_at = time.time()
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _WRITE_BYTES):
            self._stream.write(buffer[start : start + _WRITE_BYTES], _CALL.get().seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _Stream(self._stream.start_tls(ssl_context, server_hostname, _CALL.get().seconds_left()))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        """Has the pool drop an idle connection by the wall clock, which counts the time that a machine was frozen."""
        if info == "is_readable" and time.time() - self._used_at > _IDLE_SECONDS:
            return True
        return self._stream.get_extra_info(info)
