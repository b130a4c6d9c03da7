"""IANA time zones, from the `tzdata` package and not the system, so that every machine agrees."""

from functools import cache
from importlib.resources import files
from io import BytesIO
from zoneinfo import ZoneInfo


@cache
def names() -> dict[str, str]:
    """Gives each zone's name, by that name in lower case."""
    listed = (files("tzdata") / "zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in listed if name != "Factory"}


def tzif(name: str) -> bytes:
    """Reads the file of one of `names`, which is in the format of RFC 8536."""
    return (files("tzdata") / "zoneinfo" / name).read_bytes()


@cache
def load(name: str) -> ZoneInfo:
    """Loads one of `names`."""
    return ZoneInfo.from_file(BytesIO(tzif(name)), key=name)
