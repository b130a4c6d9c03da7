"""Makes one `http` call: the request, its redirects, and the answer as a result or a fault."""

import asyncio
import time
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from functools import partial
from urllib.parse import unquote, urlencode

import httpx

from stepweave import jsonio, limits, loops
from stepweave.errors import Fault
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.spelling import listed
from stepweave.tools.http import body
from stepweave.tools.http.guard import Guard, is_public
from stepweave.tools.http.outgoing import Header, Outgoing, checked_url
from stepweave.tools.http.redact import Redactor
from stepweave.tools.http.request import Request, SecretUse, Value
from stepweave.tools.http.status import status_fault
from stepweave.tools.http.transport import shared_transport
from stepweave.tools.secrets import Secret, Secrets

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_LOOKUPS: dict[tuple[asyncio.AbstractEventLoop, Guard, str, int], asyncio.Future[list[str]]] = {}


class Exchange:
    def __init__(
        self, secrets: Secrets, guard: Guard, seconds: float, *, redirects: Collection[int] = _REDIRECTS
    ) -> None:
        self.secrets, self.guard, self.deadline = secrets, guard, time.monotonic() + seconds
        self.redactor = Redactor()
        self._redirects = redirects
        self._used: list[Secret] = []

    async def run(self, request: Request, idempotency_key: str) -> Object:
        """Gives `{status, headers, body}`. From status 400 up, that is the payload of a fault."""
        try:
            return await self._follow(await loops.looked_up(partial(self._outgoing, request, idempotency_key)))
        except Fault as fault:
            redacted = Fault(self.redactor.text(fault.message), fault.kind, fault.payload)
            redacted.retry_after = fault.retry_after
            raise redacted from None
        except UnicodeError:
            raise Fault("The request holds text that is not valid Unicode.", "bad_input") from None
        except RecursionError:
            raise Fault(f"The answer nests deeper than the limit of {limits.NESTING} levels.", "limit") from None

    def _outgoing(self, request: Request, idempotency_key: str) -> Outgoing:
        data = request.body.encode() if request.body is not None else None
        if request.json_body is not None:
            data = jsonio.encode(request.json_body)
        outgoing = Outgoing(request.method.upper(), self._url(request), self._headers(request, idempotency_key), data)
        for secret in self._used:
            if not secret.allows(host := outgoing.host):
                problem = f'The secret "{secret.name}" may be sent to {listed(secret.hosts)}, and not to {host}.'
                raise Fault(f"{problem} Add the host to the secret's hosts.", "bad_input")
        return outgoing

    def _text(self, value: Value) -> tuple[str, Secret | None]:
        if not isinstance(value, SecretUse):
            return value if isinstance(value, str) else jsonio.dumps(value), None
        self._used.append(secret := self.secrets(value.secret))
        self.redactor.add(secret.value, value.prefix)
        return value.prefix + secret.value, secret

    def _headers(self, request: Request, idempotency_key: str) -> list[Header]:
        defaults = {"User-Agent": "stepweave", "Idempotency-Key": idempotency_key}
        if request.json_body is not None or request.body is not None:
            defaults["Content-Type"] = "application/json" if request.body is None else "text/plain; charset=utf-8"
        given = {name.lower() for name in request.headers}
        headers = [Header(name, value) for name, value in defaults.items() if name.lower() not in given]
        headers += [Header(name, *self._text(value)) for name, value in request.headers.items() if value is not None]
        for header in headers:
            if any(character in header.value for character in "\r\n\0"):
                raise Fault(f"The header {header.name} holds a line break or a NUL. Remove it.", "bad_input")
        return headers

    def _url(self, request: Request) -> httpx.URL:
        """Appends `query` as text. httpx's `params` would replace or re-encode the URL's own, which may be signed."""
        pairs = [
            (name, self._text(value)[0])
            for name, given in request.query.items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
        url = request.url.strip().partition("#")[0]
        return checked_url(f"{url}{'&' if '?' in url else '?'}{urlencode(pairs)}" if pairs else url)

    async def _follow(self, outgoing: Outgoing) -> Object:
        for _ in range(_MOST_REDIRECTS + 1):
            async with await self._send(outgoing) as response:
                if response.status_code not in self._redirects or not response.headers.get("location"):
                    return await self._result(outgoing, response)
            before, outgoing = outgoing, outgoing.redirected(response.status_code, response.headers["location"])
            if self._holds_secret(str(outgoing.url)) and not all(one.allows(outgoing.host) for one in self._used):
                raise Fault(f"{before.host} redirects to {outgoing.host} with a secret in the URL.", "upstream_error")
        raise Fault(f"{outgoing.host} redirects more than {_MOST_REDIRECTS} times.", "upstream_error")

    def _holds_secret(self, url: str) -> bool:
        return any(self.redactor.text(form) != form for form in (url, unquote(url)))

    async def _send(self, outgoing: Outgoing) -> AbstractAsyncContextManager[httpx.Response]:
        addresses, url = await _addresses(self.guard, outgoing.host, outgoing.port), outgoing.url
        secret_goes = any(header.secret for header in outgoing.headers) or self._holds_secret(url.raw_path.decode())
        if secret_goes and url.scheme == "http" and any(map(is_public, addresses)):
            problem = "A secret is not sent unencrypted across the internet."
            raise Fault(f"{problem} Use https://{outgoing.host}.", "bad_input")
        return (await shared_transport(url.scheme)).stream(outgoing.request(), addresses, self.deadline)

    async def _result(self, outgoing: Outgoing, response: httpx.Response) -> Object:
        status = response.status_code
        result = {"status": status, "headers": self.redactor.value(dict(response.headers)), "body": None}
        try:
            result["body"] = said = await self._body(response)
            detail = ""
            if status >= 400 and said is not None:
                text = await loops.computed(partial(jsonio.dumps, said), limits.VALUE_BYTES)
                detail = f": {text[:300]}"
        except Fault as fault:
            if status < 400:
                raise
            detail = f". {fault.message}"
        if status >= 400:
            raise status_fault(f"{outgoing.host} answered the {outgoing.method} with status {status}{detail}", result)
        return result

    async def _body(self, response: httpx.Response) -> Json:
        """Gives the body, redacted."""
        data = await body.whole(response, self.redactor)
        return await loops.computed(lambda: self.redactor.value(body.value(response, data, self.redactor)), len(data))


class Delivery(Exchange):
    """Posts a message, whose receiver has taken or refused it whether or not its answer can be read."""

    def answer(self, request: Request, idempotency_key: str, *, urgent: bool = False) -> Object:
        """Waits for `{status, headers, body}`, of any status. A body that is too large or is not text is null."""
        try:
            return loops.awaited(self.run(request, idempotency_key), self.deadline - time.monotonic(), urgent=urgent)
        except loops.Overran:
            raise Fault(
                self.redactor.text(f"{checked_url(request.url.strip()).host} did not answer in time."), "timed_out"
            ) from None
        except Fault as fault:
            if fault.payload is None:
                raise
            return dict(fault.payload)

    async def _body(self, response: httpx.Response) -> Json:
        try:
            return await super()._body(response)
        except Fault as fault:
            if fault.kind in ("unavailable", "timed_out"):
                raise
            return None


async def _addresses(guard: Guard, host: str, port: int) -> list[str]:
    """Asks the guard. Calls that overlap share one look-up, so a name that is slow to resolve holds one thread."""
    key = (asyncio.get_running_loop(), guard, host, port)
    if key not in _LOOKUPS:
        _LOOKUPS[key] = loops.looked_up(partial(guard.addresses, host, port))
        # Its failure is taken here, since every caller may have left by then.
        _LOOKUPS[key].add_done_callback(lambda _: _LOOKUPS.pop(key).exception())
    return await asyncio.shield(_LOOKUPS[key])
