"""Turns time zones into data for `times.jq`. jq cannot call Python, and `zoneinfo` does not list a zone's changes."""

import re
import struct
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, lru_cache
from io import BytesIO

from stepweave import jsonio, zones
from stepweave.jsonio import Json

_HEADER = struct.Struct(">20x6L")
_NAME, _TIME = r"<?((?<=<)[^>]+|[A-Za-z]+)>?", r"([-+]?[0-9:]+)"
_DAY = rf",([^,/]+)(?:/{_TIME})?"
_YEARLY = re.compile(f"{_NAME}{_TIME}{_NAME}{_TIME}?{_DAY}{_DAY}")


@lru_cache(maxsize=256)
def table(wanted: frozenset[str] | None) -> Json:
    """Gives the zones of these names, or all. Each is JSON text, which jq parses only if it is used."""
    known = zones.names()
    chosen = known.keys() if wanted is None else known.keys() & {name.lower() for name in wanted}
    texts: dict[str, int] = {}
    places: dict[str, Json] = {name: texts.setdefault(_zone(known[name]), len(texts)) for name in chosen}
    return {"places": places, "zones": list(texts)}


@cache
def _zone(name: str) -> str:
    """Reads a TZif file. `changes` divide time into `periods`, which index `clocks`. After the last, `yearly` holds."""
    file = BytesIO(zones.tzif(name))
    universal, standard, leaps, changes, clocks, letters = _HEADER.unpack(file.read(_HEADER.size))
    file.read(changes * 5 + clocks * 6 + letters + leaps * 8 + standard + universal)  # The same, with 32-bit times.
    *_, changes, clocks, letters = _HEADER.unpack(file.read(_HEADER.size))
    times = struct.unpack(f">{changes}q", file.read(changes * 8))
    periods = [0, *file.read(changes)]
    offsets = struct.iter_unpack(">lxB", file.read(clocks * 6))
    abbreviations = file.read(letters).decode()
    return jsonio.dumps(
        {
            "changes": list(times),
            "periods": periods,
            "clocks": [[offset, abbreviations[at:].partition("\0")[0]] for offset, at in offsets],
            "yearly": list(_yearly(file.read().split(b"\n")[-2].decode())),
        }
    )


def _yearly(rule: str) -> Iterator[Json]:
    """Yields the two changes of a POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3`, whose offsets count westwards."""
    if found := _YEARLY.fullmatch(rule):
        winter = -_seconds(found[2])
        summer = -_seconds(found[4]) if found[4] else winter + 3600
        yield _day(found[5]) | {"seconds": _seconds(found[6] or "2") - winter, "clock": [summer, found[3]]}
        yield _day(found[7]) | {"seconds": _seconds(found[8] or "2") - summer, "clock": [winter, found[1]]}


def _day(text: str) -> dict[str, Json]:
    """Reads a rule's day as the first `weekday` on or after a date, whose `month` and `day` may overflow."""
    if text.startswith("M"):
        month, week, weekday = map(int, text[1:].split("."))
        month, day = (month + 1, -6) if week == 5 else (month, week * 7 - 6)
        return {"month": month, "day": day, "weekday": weekday}
    if text.startswith("J"):  # It never counts 29 February.
        fixed = date(2001, 1, 1) + timedelta(int(text[1:]) - 1)
        return {"month": fixed.month, "day": fixed.day}
    return {"month": 1, "day": int(text) + 1}


def _seconds(time: str) -> int:
    total = sum(int(part) * unit for part, unit in zip(time.lstrip("+-").split(":"), (3600, 60, 1), strict=False))
    return -total if time.startswith("-") else total
