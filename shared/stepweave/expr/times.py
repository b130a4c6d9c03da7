"""Chooses what a text needs of the functions in `times.jq`, so that no program compiles or carries more."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from stepweave.expr.calls import subtrees
from stepweave.expr.syntax import parse

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HEAD = re.compile(r"def (\w+)(?:\((.*?)\))?:")
_ZONE_PARAMETER = "$name"


@dataclass(frozen=True)
class Needs:
    definitions: str
    """On one line. They read `$_zones`."""
    stubs: str
    """Definitions that do nothing, of the functions that a user can call."""
    zones: frozenset[str] | None
    """The names that the text gives as zones, or None if it computes one."""


@dataclass(frozen=True)
class _Definition:
    name: str
    parameters: list[str]
    text: str

    @property
    def public(self) -> bool:
        return not self.name.startswith("_")


@lru_cache(maxsize=4096)
def needs(text: str) -> Needs | None:
    """Finds what the text needs, or None if it calls none of the functions."""
    words = set(_WORD.findall(text))
    if not (mentioned := [one for one in _definitions() if one.public and one.name in words]):
        return None
    calls = {one.text: found for one in mentioned if (found := list(_zones_given(text, one)))}
    chosen: list[_Definition] = []
    used: set[str] = set()
    for one in reversed(_definitions()):
        # A definition that takes a zone is never called by another.
        if one.text in calls or (one.name in used and not (one.public and _ZONE_PARAMETER in one.parameters)):
            chosen.insert(0, one)
            used.update(_WORD.findall(one.text))
    zones = {zone for found in calls.values() for zone in found}
    return Needs(
        "".join(one.text for one in chosen),
        "".join(f"{one.text.partition(':')[0]}: .; " for one in mentioned),
        None if None in zones else frozenset(filter(None, zones)),
    )


def _zones_given(text: str, definition: _Definition) -> Iterator[str | None]:
    """Yields the zone of each possible call of the function: "" if it takes none, and None if it is not a literal."""
    zoned = _ZONE_PARAMETER in definition.parameters
    if (tree := parse(text)) is None:
        yield None if zoned else ""
        return
    for node in subtrees(tree):
        match node:
            case ("call", definition.name, list(arguments)) if len(arguments) == len(definition.parameters):
                match arguments:
                    case [*_, ("const", str(zone))] if zoned:
                        yield zone
                    case _:
                        yield None if zoned else ""


@cache
def _definitions() -> list[_Definition]:
    source = (files("stepweave.expr") / "times.jq").read_text(encoding="utf-8")
    found = []
    for block in re.split(r"(?m)^(?=def )", re.sub(r"(?m)^ *#.*", "", source))[1:]:
        head = _HEAD.match(block)
        assert head
        found.append(_Definition(head[1], head[2].split("; ") if head[2] else [], re.sub(r"\s*\n\s*", " ", block)))
    return found
