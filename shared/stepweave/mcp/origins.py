"""Decides which web pages may call the endpoint."""

from urllib.parse import urlsplit

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PORTS = {"http": 80, "https": 443}


def is_own(origin: str, request_url: str, public_url: str | None) -> bool:
    """Tells whether an `Origin` is the public URL's, or that of a page which this server served.

    Under DNS rebinding a foreign page has the request's own origin. That cannot happen over TLS or at a loopback name.
    """
    if (given := _origin(origin)) is None:
        return False
    scheme, host, _ = given
    return given == _origin(public_url or "") or (
        given == _origin(request_url) and (scheme == "https" or host in _LOOPBACK)
    )


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _PORTS or not parts.hostname:
        return None
    return parts.scheme, parts.hostname, port or _PORTS[parts.scheme]
