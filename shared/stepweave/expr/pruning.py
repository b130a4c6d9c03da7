"""`Reads`, the part of a value that an expression can observe, and cutting a value down to it."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from stepweave.jsonio import Json

Reads: TypeAlias = Mapping[str, "Reads"] | None
"""None is the whole value. A mapping is only these keys of an object, no item of a list, and all of any other value.

So `{"a": {}}`, which `if .a then 1 end` reads, needs no key of `.a` but still needs to see `false` there.
"""


class LazyList:
    """A list whose items are fetched as they are read. It may stand only under a key that the `Reads` name."""

    def __init__(self, length: int, fetch: Callable[[range], list[Json]]) -> None:
        self._indices, self._fetch = range(length), fetch

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, part: int | slice) -> Json:
        if isinstance(part, slice):
            return self._fetch(self._indices[part])
        index = self._indices[part]
        return self._fetch(range(index, index + 1))[0]


def prune(value: Json, reads: Reads) -> Json:
    """The value without the parts that are not read. What is kept is shared, not copied."""
    if reads is None:
        return value[:] if isinstance(value, LazyList) else value
    if isinstance(value, dict):
        return {key: prune(value[key], below) for key, below in reads.items() if key in value}
    return [] if isinstance(value, list | LazyList) else value


def merge(*reads: Reads) -> Reads:
    """Everything that any of them reads."""
    merged: dict[str, Reads] = {}
    for one in reads:
        if one is None:
            return None
        for key, below in one.items():
            merged[key] = merge(merged[key], below) if key in merged else below
    return merged
