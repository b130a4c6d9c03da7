"""A client of a Stepweave server's HTTP API."""

import ipaddress
import os
import time
from collections.abc import Iterator
from typing import Any, Self

import httpx

from stepweave import jsonio, limits, paging
from stepweave.cli.output import say
from stepweave.errors import (
    Conflict,
    Finding,
    Invalid,
    NotFound,
    Stale,
    StatesOff,
    StepweaveError,
    TooLarge,
    Unavailable,
)
from stepweave.jsonio import Json

_TIMEOUT = httpx.Timeout(40, connect=10)
"""API Gateway gives up on a request after 30 seconds."""
_PATIENCE_SECONDS = 60
"""For a server that is busy. A paused database takes up to 30 seconds to wake."""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8
_MOST_FAULTS = 4
_BUSY = (429, 503, 504)
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout)
_REFUSALS = {404: NotFound, 409: Conflict, 412: Stale, 503: Unavailable}


class Remote:
    """Takes the key from STEPWEAVE_API_KEY unless it is given, and sends it to the server at `url` only."""

    def __init__(self, url: str, key: str | None = None) -> None:
        self.url = _root(url)
        self._client = httpx.Client(
            headers={
                b"Authorization": b"Bearer " + (key.encode() if key else _key(self.url)),
                b"Content-Type": b"application/json",
            },
            timeout=_TIMEOUT,
            follow_redirects=False,
            trust_env=self.url.startswith("https:"),  # A proxy could read the key in plain http.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def call(
        self,
        method: str,
        path: str,
        body: Json = None,
        /,
        *,
        repeatable: bool = False,
        if_match: str | None = None,
        **params: Any,
    ) -> Json:
        """The answer's JSON. `path` is as `runs/ID` or `/api/runs/ID`, and a parameter that is None is left out.

        A request that may have arrived is sent again only if it is a GET, a PUT or `repeatable`.
        """
        content = None if body is None else jsonio.encode(body)
        if content and len(content) > limits.VALUE_BYTES:
            raise TooLarge(f"The request is larger than the limit of {limits.VALUE_BYTES // 1_000_000} MB.")
        url = httpx.URL(f"{self.url}/api/{path.removeprefix('/api/').lstrip('/')}")
        if given := {name: value for name, value in params.items() if value is not None}:
            url = url.copy_merge_params(given)
        request = self._client.build_request(
            method, url, content=content, headers={"If-Match": if_match} if if_match else None
        )
        response = self._send(request, repeatable=repeatable or request.method in ("GET", "PUT"))
        if not response.is_success:
            raise self._refusal(response)
        try:
            return jsonio.loads(response.content.decode())
        except ValueError:
            raise Unavailable(f"{self.url} does not answer in JSON. Check that it is a Stepweave server.") from None

    def items(self, path: str, /, **params: Any) -> Iterator[Json]:
        """Those of every page of a list."""
        cursor, more = None, True
        while more:
            page = self.call("GET", path, **params, limit=paging.MOST, cursor=cursor)
            if not isinstance(page, dict) or "items" not in page:
                raise Unavailable(f"{self.url} gave no list for /api/{path}. Check that it is a Stepweave server.")
            yield from page["items"]
            cursor = page.get("next_cursor")
            more = cursor is not None

    def _send(self, request: httpx.Request, *, repeatable: bool) -> httpx.Response:
        deadline, pause, faults, told = time.monotonic() + _PATIENCE_SECONDS, _FIRST_PAUSE, 0, False
        while True:
            try:
                response = self._client.send(request)
            except httpx.RequestError as error:
                faults += 1
                safe = repeatable or isinstance(error, _UNSENT)
                if not safe or faults == _MOST_FAULTS or time.monotonic() > deadline:
                    raise self._unreachable(error, safe=safe) from None
            else:
                safe = (repeatable or response.status_code == 429) and _problem(response)[1] != StatesOff.reason
                if response.status_code not in _BUSY or not safe or time.monotonic() > deadline:
                    return response
                if not told:
                    say(f"{self.url} is busy or waking up ({response.status_code}). Trying again.", "dim")
                    told = True
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _unreachable(self, error: httpx.RequestError, *, safe: bool) -> Unavailable:
        cause = str(error).rstrip(".") or type(error).__name__
        remedy = "Check the URL, and that the server is running." if safe else "The request may have been carried out."
        return Unavailable(f"{self.url} cannot be reached: {cause}. {remedy}")

    def _refusal(self, response: httpx.Response) -> StepweaveError:
        status, route = response.status_code, f"{response.request.method} {response.request.url.path}"
        if status == 401:
            return Unavailable(f"{self.url} refuses the key in STEPWEAVE_API_KEY. Set it to that server's API key.")
        if 300 <= status < 400:
            target = response.headers.get("location", "another address")[:200]
            return Unavailable(f"{self.url} redirects to {target}, and the key is not sent on. Pass the final URL.")
        detail, reason, errors = _problem(response)
        if status in (404, 405) and not reason:
            return NotFound(f"{self.url} has no route {route}. Check the URL, and the server's version.")
        if status == 413:
            return TooLarge(detail or f"The request is too large for {self.url}.")
        if status == 422 and detail:
            return Invalid(detail.removesuffix(str(Invalid("", errors))), errors)  # `detail` ends with the findings.
        if status in _REFUSALS and detail:
            return _REFUSALS[status](detail)
        remedy = "Try again later." if status == 429 or status >= 500 else "Check the URL."
        return Unavailable(f"{self.url} answered {route} with {status} {response.reason_phrase}. {detail or remedy}")


def _problem(response: httpx.Response) -> tuple[str, str | None, list[Finding]]:
    """A gateway's own failures have another shape, and give nothing."""
    try:
        problem = jsonio.loads(response.text)
        errors = [Finding(one["code"], one["message"], one.get("node")) for one in problem.get("errors") or ()]
        return str(problem["detail"]), problem.get("reason"), errors
    except (ValueError, LookupError, TypeError, AttributeError):
        return "", None, []


def _root(text: str) -> str:
    """The URL without `/api`. A refusal does not repeat it, since it may hold a secret."""
    try:
        url = httpx.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and (url.port or 0) in range(65536)
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise Invalid("The server's URL cannot be used. Write it as https://HOST or http://127.0.0.1:PORT.")
    if url.userinfo or url.query or url.fragment:
        raise Invalid("The server's URL takes no user, password, query or fragment. Put the key in STEPWEAVE_API_KEY.")
    if url.scheme == "http" and not _is_loopback(url.host):
        raise Invalid(f"The API key is not sent to {url.host} over plain http. Use https.")
    return str(url).rstrip("/?#").removesuffix("/api") if url.path.strip("/") else str(url).rstrip("/?#")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _key(url: str) -> bytes:
    if not (key := os.environ.get("STEPWEAVE_API_KEY", "").strip()):
        raise Unavailable(f"STEPWEAVE_API_KEY is not set. Set it to the API key of {url}.")
    if not key.isprintable():
        raise Unavailable("STEPWEAVE_API_KEY holds a line break or another control character. Set it to the key alone.")
    return key.encode()
