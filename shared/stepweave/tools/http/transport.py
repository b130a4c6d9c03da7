"""Sends one request to given addresses before a deadline, over connections that are kept between calls.

It stays below `httpx.Client`, which would share cookies, read proxy variables and log URLs that hold secrets.
"""

import asyncio
import logging
import os
import ssl
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager
from functools import cache

import httpcore
import httpx

from stepweave import loops
from stepweave.errors import Fault
from stepweave.tools.http.sockets import SENDING, Backend, Sending

_MOST_KEPT = 100
_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")

# httpcore's debug log quotes an answer's headers, which may echo a secret.
logging.getLogger("httpcore.http11").addFilter(lambda _: SENDING.get(None) is None)


class NotHttp(Fault):
    """The server speaks something else than HTTP/1."""


class Transport:
    """Belongs to one event loop.

    It keeps only the idle connections. httpcore's pool also holds the busy ones, and scans them all at each request.
    """

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._idle: list[httpcore.AsyncHTTPConnection] = []
        """Oldest first."""

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    @asynccontextmanager
    async def stream(
        self, request: httpx.Request, addresses: Sequence[str], deadline: float
    ) -> AsyncIterator[httpx.Response]:
        """Gives the answer with its body unread. `deadline` is on the monotonic clock, and covers the body too."""
        host, token = request.url.raw_host.decode(), SENDING.set(Sending(addresses, deadline))
        try:
            with _translated(host):
                connection, answer = await self._send(request)
            try:
                async with aclosing(answer):
                    body = _Body(answer, host)
                    yield httpx.Response(answer.status, headers=answer.headers, stream=body, request=request)
            finally:
                await self._give_back(connection)
        finally:
            SENDING.reset(token)

    async def _send(self, request: httpx.Request) -> tuple[httpcore.AsyncHTTPConnection, httpcore.Response]:
        """Sends again if a kept connection proves dead. A request that must not be repeated never takes a kept one."""
        if request.method in _IDEMPOTENT or "idempotency-key" in request.headers:
            try:
                return await self._send_once(_routed(request, keep=True))
            except (httpcore.NetworkError, httpcore.RemoteProtocolError):
                if SENDING.get().connected:
                    raise
        return await self._send_once(_routed(request, keep=False))

    async def _send_once(self, request: httpcore.Request) -> tuple[httpcore.AsyncHTTPConnection, httpcore.Response]:
        connection = await self._take(request.url.origin)
        try:
            return connection, await connection.handle_async_request(request)
        except BaseException:
            await connection.aclose()
            raise

    async def _take(self, origin: httpcore.Origin) -> httpcore.AsyncHTTPConnection:
        while kept := next((one for one in reversed(self._idle) if one.can_handle_request(origin)), None):
            self._idle.remove(kept)
            if not kept.has_expired():
                return kept
            await kept.aclose()
        return httpcore.AsyncHTTPConnection(origin, ssl_context=self._tls, network_backend=Backend())

    async def _give_back(self, connection: httpcore.AsyncHTTPConnection) -> None:
        if connection.is_idle():
            self._idle.append(connection)
        else:
            await connection.aclose()
        while len(self._idle) > _MOST_KEPT or (self._idle and self._idle[0].has_expired()):
            await self._idle.pop(0).aclose()


async def shared_transport(scheme: str) -> Transport:
    """Gives this loop's transport for `http` or `https`. Only the latter pays for loading the certificates."""
    return await asyncio.shield(_shared(asyncio.get_running_loop(), scheme))


@cache
def _shared(_: asyncio.AbstractEventLoop, scheme: str) -> asyncio.Future[Transport]:
    return loops.looked_up(lambda: Transport(ssl.create_default_context() if scheme == "https" else None))


def _routed(request: httpx.Request, *, keep: bool) -> httpcore.Request:
    """Names the addresses in the origin by which a kept connection is picked.

    So a kept one serves only a call for which the same name was checked and gave the same addresses.
    """
    url = request.url
    origin = b" ".join([url.raw_host, *sorted(map(str.encode, SENDING.get().addresses)), b"kept" if keep else b"once"])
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
        if isinstance(cause := _first_cause(error), ssl.SSLCertVerificationError):
            problem = f"The certificate of {host} is not trusted: {cause.verify_message}."
            raise Fault(problem, "upstream_error") from None
        said = os.strerror(cause.errno) if isinstance(cause, ConnectionError) and cause.errno else str(cause)
        raise Fault(f"The connection to {host} failed: {said or 'it was closed'}.", "unavailable") from None
    except httpcore.LocalProtocolError:
        raise Fault("A header holds a character that HTTP does not allow. Remove it.", "bad_input") from None
    except httpcore.RemoteProtocolError as error:
        if str(error).startswith("Server disconnected"):
            raise Fault(f"The connection to {host} failed: it closed without an answer.", "unavailable") from None
        raise NotHttp(f"{host} does not answer in HTTP/1.", "upstream_error") from None


def _first_cause(error: BaseException) -> BaseException:
    """Finds what the system said, which anyio wraps in errors that say nothing."""
    return _first_cause(error.__cause__) if error.__cause__ else error


class _Body(httpx.AsyncByteStream):
    def __init__(self, answer: httpcore.Response, host: str) -> None:
        self._answer, self._host = answer, host

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _translated(self._host):
            try:
                async for chunk in self._answer.aiter_stream():
                    yield chunk
            except httpcore.RemoteProtocolError:
                raise httpcore.ReadError("the answer ended early") from None
