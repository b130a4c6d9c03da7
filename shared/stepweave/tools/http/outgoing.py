"""A request that is ready to be sent, and what a redirect makes of it."""

import re
from dataclasses import dataclass, replace
from urllib.parse import quote

import httpx

from stepweave.errors import Fault
from stepweave.tools.http.body import ACCEPT_ENCODING
from stepweave.tools.secrets import Secret

_HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+")
_CREDENTIAL = re.compile(r"auth|cookie|credential|jwt|(?<!idempotency-)key|passw|secret|session|signature|token")


@dataclass(frozen=True)
class Header:
    name: str
    value: str
    secret: Secret | None = None

    def may_leave_for(self, host: str) -> bool:
        """Tells whether it follows a redirect to another origin."""
        return self.secret.allows(host) if self.secret else not _CREDENTIAL.search(self.name.lower())


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: httpx.URL
    headers: list[Header]
    body: bytes | None

    @property
    def host(self) -> str:
        return self.url.raw_host.decode()

    @property
    def port(self) -> int:
        return self.url.port or (443 if self.url.scheme == "https" else 80)

    def request(self) -> httpx.Request:
        headers = [(header.name.encode(), header.value.encode().strip(b" \t")) for header in self.headers]
        # A range, or the length that HEAD asks for, would count the compressed bytes.
        plain = self.method == "HEAD" or any(header.name.lower() == "range" for header in self.headers)
        headers.append((b"Accept-Encoding", b"identity" if plain else ACCEPT_ENCODING.encode()))
        return httpx.Request(self.method, self.url, headers=headers, content=self.body)

    def redirected(self, status: int, location: str) -> "Outgoing":
        """Gives the request that follows this one. Neither credentials nor a body go to another origin."""
        try:
            moved = replace(self, url=checked_url(str(self.url.join(location))))
        except (Fault, httpx.InvalidURL, ValueError):
            raise Fault(f"{self.host} redirects to something that is not an HTTP URL.", "upstream_error") from None
        # A 302 usually leads to the result of a POST. A 301, or a mere change to https, means that it was not taken.
        only_secured = moved.secures(self) and moved.url.raw_path == self.url.raw_path
        if (status == 303 and self.method != "HEAD") or (status == 302 and self.method == "POST" and not only_secured):
            headers = [header for header in self.headers if not header.name.lower().startswith("content-")]
            moved = replace(moved, method="GET", headers=headers, body=None)
        if moved.origin == self.origin or moved.secures(self):
            return moved
        if moved.body:
            problem = f"{self.host} redirects the {self.method} to {moved.origin}, and a body does not follow there."
            raise Fault(f"{problem} If you trust that server, give its URL.", "upstream_error")
        return replace(moved, headers=[header for header in moved.headers if header.may_leave_for(moved.host)])

    @property
    def origin(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}"

    def secures(self, other: "Outgoing") -> bool:
        """Tells whether it goes to the https side of the other's http server."""
        ends = (other.url.scheme, other.port, self.url.scheme, self.port)
        return self.host == other.host and ends == ("http", 80, "https", 443)


def checked_url(text: str) -> httpx.URL:
    """Parses a URL that may be requested. No fault quotes it, since it may hold a secret."""
    try:
        url = httpx.URL(text)
        # httpx leaves `|`, `{` and the like as they are, which strict servers refuse.
        url = url.copy_with(raw_path=quote(url.raw_path, safe="%/:=&?~+!$,;'@()*[]").encode(), fragment=None)
        named = url.scheme in ("http", "https") and url.host
    except UnicodeEncodeError:
        raise
    except (httpx.InvalidURL, ValueError):
        problem = "The URL has a malformed host or port, holds a control character, or is over 65,536 characters."
        raise Fault(problem, "bad_input") from None
    if not named:
        raise Fault("The URL must start with https:// or http://, followed by a host.", "bad_input")
    if not _HOST.fullmatch(url.raw_host.decode()) or (url.port is not None and not 0 < url.port < 65_536):
        raise Fault("The URL has a malformed host or port.", "bad_input")
    if url.userinfo:
        raise Fault("The URL holds a user name. Send credentials in a header, as a secret.", "bad_input")
    return url
