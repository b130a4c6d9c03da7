"""What an operator chooses about the server."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network

from stepweave.errors import Invalid

_KEY_CHARACTERS = 16
_DIFFERENT_CHARACTERS = 8


@dataclass(frozen=True, kw_only=True)
class Options:
    grace_seconds: float
    """How long calls under way get to finish at a stop."""
    proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    """Whose `X-Forwarded-*` headers are believed."""
    forwarded_url: bool = False
    """Whether those headers also give the public URL."""
    connections: int = 1000
    header_seconds: float = 10
    body_seconds: float = 60
    prune_seconds: float = 0
    """The time between prunes, or 0 for none."""
    access_log: bool = False
    metrics_key: str = ""


def strong_key(environment: Mapping[str, str], name: str, *, required: bool) -> str:
    """Reads a key, and refuses one that is easy to guess. No message quotes it."""
    remedy = "Make one with `openssl rand -hex 32`."
    if not (key := environment.get(name, "").strip()):
        if required:
            raise Invalid(f"{name} must hold the server's admin key. {remedy}")
    elif len(key) < _KEY_CHARACTERS or len(set(key)) < _DIFFERENT_CHARACTERS:
        raise Invalid(
            f"{name} is too easy to guess: it needs {_KEY_CHARACTERS} characters, "
            f"{_DIFFERENT_CHARACTERS} of them different. {remedy}"
        )
    elif not (key.isascii() and key.isprintable()):
        raise Invalid(f"{name} has a character that an HTTP header cannot carry. {remedy}")
    return key
