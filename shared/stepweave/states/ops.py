"""Reads a batch of ops, and applies it to a document without changing that."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

from stepweave import jsonio, limits
from stepweave.errors import Invalid, TooLarge
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.spelling import did_you_mean, listed
from stepweave.states.keyed import Index, Key, is_key
from stepweave.states.model import APPEND, Path, shown

OpName: TypeAlias = Literal[
    "set", "add", "remove", "set_by_key", "merge_by_key", "unset_by_key", "set_by_key_each", "remove_by_key"
]
Stamp: TypeAlias = Callable[[Path, Object], Object]
"""Gives an object as it is to be stored under a path."""

TRACE = "_trace"
_FIELDS = {"set": ("value",), "add": ("value",), "remove": ()}


@dataclass(frozen=True)
class Op:
    op: OpName
    path: Path
    value: Json = None
    """For a keyed op, its payload by key. That of `set_by_key_each` is one such payload for each list."""
    key_field: str | None = None
    guard: tuple[Path, Json] | None = None

    def under(self, base: Path) -> "Op":
        return replace(self, path=base + self.path, guard=self.guard and (base + self.guard[0], self.guard[1]))

    @property
    def empty(self) -> bool:
        return self.op != "remove" and (self.value is None or (self.key_field is not None and not self.value))


@dataclass(frozen=True)
class Applied:
    data: Object
    written: list[Op]
    """The ops that touched something."""
    skipped: list[Op]
    """Those whose guard did not hold."""


def read(given: Json) -> list[Op]:
    if not isinstance(given, list):
        raise Invalid(f"A batch is a list of ops, not {jsonio.type_name(given)}.")
    if len(given) > limits.OPS:
        raise TooLarge(f"The batch has {len(given):,} ops, and the limit is {limits.OPS:,}.")
    ops = []
    for number, one in enumerate(given):
        try:
            ops.append(_op(one))
        except Invalid as error:
            raise Invalid(f"Op {number}: {error}") from None
    return ops


def require_id(op_id: Json) -> None:
    if op_id is not None and (not is_key(op_id) or op_id == ""):
        raise Invalid(f"`op_id` is {_short(op_id)}. Give a non-empty string, an integer or null.")


def apply(before: Object, ops: Sequence[Op], stamp: Stamp = lambda _, value: value) -> Applied:
    """Every guard reads `before`."""
    draft, written, skipped = _Draft(before, stamp), [], []
    for number, op in enumerate(ops):
        if not guard_holds(before, op):
            skipped.append(op)
            continue
        try:
            if not op.empty and draft.perform(op):
                written.append(op)
        except Invalid as error:
            raise Invalid(f"Op {number} (`{op.op}` {shown(op.path)}): {error}") from None
    return Applied(draft.finished(), written, skipped)


def guard_holds(record: Object, op: Op) -> bool:
    return not op.guard or _same(value_at(record, op.guard[0]), op.guard[1])


def value_at(value: Json, path: Path) -> Json:
    """A missing path reads as null."""
    for step in path:
        if not _holds(value, step):
            return None
        value = value[step]
    return value


def untraced(text: str) -> Json:
    """Reads a stored document without its traces."""
    return json.loads(text, object_hook=_without_trace)


def _without_trace(members: Object) -> Object:
    members.pop(TRACE, None)
    return members


def _same(stored: Json, expected: Json) -> bool:
    """Equal but for traces. It reads no more of `stored` than the size of `expected`."""
    if isinstance(stored, dict) and isinstance(expected, dict):
        keys = expected.keys() - {TRACE}
        return len(stored) - (TRACE in stored) == len(keys) and all(
            key in stored and _same(stored[key], expected[key]) for key in keys
        )
    if isinstance(stored, list) and isinstance(expected, list):
        return len(stored) == len(expected) and all(map(_same, stored, expected))
    return jsonio.same(stored, expected)


def _holds(value: Json, step: str | int) -> bool:
    if isinstance(step, str):
        return isinstance(value, dict) and step in value
    return isinstance(value, list) and step < len(value)


def _op(given: Json) -> Op:
    if not isinstance(given, dict):
        raise Invalid(f"it is {jsonio.type_name(given)}, and must be an object with `op` and `path`.")
    name: Json = given.get("op")
    if name not in (names := get_args(OpName)):
        raise Invalid(f"`op` is {_short(name)}.{did_you_mean(str(name), names) or f' Use one of {listed(names)}.'}")
    fields = _FIELDS.get(name, ("key_field", "value"))
    if stray := [key for key in given if key not in ("op", "path", "guard", *fields)]:
        raise Invalid(f"`{name}` takes no {_short(stray[0])}. It takes {listed(['path', 'guard', *fields])}.")
    if missing := [key for key in fields if key not in given]:
        raise Invalid(f"`{name}` needs `{missing[0]}`.")
    path, guard = _path(given.get("path"), "`path`", appends=name == "set"), _guard(given.get("guard"))
    if name == "add" and given["value"] is not None and not is_number(given["value"]):
        raise Invalid(f"`add` takes a number as its `value`, not {jsonio.type_name(given['value'])}.")
    if name in _FIELDS:
        return Op(name, path, given.get("value"), None, guard)
    if not isinstance(field := given["key_field"], str) or not field:
        raise Invalid("`key_field` must name a field of the items.")
    return Op(name, path, None if given["value"] is None else _payload(name, field, given["value"]), field, guard)


def _path(given: Json, what: str, *, appends: bool = False) -> Path:
    if not isinstance(given, list) or not 0 < len(given) < limits.NESTING:
        raise Invalid(f'{what} must be a list of 1 to {limits.NESTING - 1} keys and indices, such as ["items", 0].')
    for step in given:
        if not (isinstance(step, str) or (type(step) is int and step >= 0)):
            raise Invalid(f"{what} holds {_short(step)}, which is neither a key nor an index from 0 up.")
        if step == APPEND and not appends:
            raise Invalid(f'{what} holds "-", which appends and is for `set` only.')
    return tuple(given)


def _guard(given: Json) -> tuple[Path, Json] | None:
    if given is None:
        return None
    if not isinstance(given, dict) or given.keys() != {"path", "expected"}:
        raise Invalid("`guard` must be an object with exactly `path` and `expected`.")
    return _path(given["path"], "the guard's `path`"), given["expected"]


def _payload(name: OpName, field: str, value: Json) -> Json:
    if name == "remove_by_key":
        keys = value if isinstance(value, list) else [value]
        if len(keys) > limits.REMOVED_KEYS:
            raise Invalid(f"it lists {len(keys):,} keys, and the limit is {limits.REMOVED_KEYS}.")
        return _by_key((key, None) for key in keys)
    if name == "set_by_key_each":
        if not isinstance(value, dict) or not all(key and key != APPEND for key in value):
            raise Invalid('`value` must be an object of lists, whose keys are neither empty nor "-".')
        lists = {key: _items(field, items) for key, items in value.items()}
        return {key: items for key, items in lists.items() if items}
    items = _items(field, [value] if name == "set_by_key" and isinstance(value, dict) else value)
    for entry in items.values() if name == "unset_by_key" else ():
        names = entry.get("fields")
        if entry.keys() != {field, "fields"} or not isinstance(names, list) or not all(type(n) is str for n in names):
            raise Invalid(f'each entry must be exactly {{{_short(field)}: KEY, "fields": [NAME, ...]}}.')
        if field in names or len(set(names)) < len(names):
            raise Invalid(f"`fields` names a field twice, or the key field {_short(field)}, which an item keeps.")
    return items


def _items(field: str, items: Json) -> dict[Key, Json]:
    if not isinstance(items, list) or not all(isinstance(item, dict) and field in item for item in items):
        raise Invalid(f"the items must be a list of objects that each have the key field {_short(field)}.")
    return _by_key((item[field], item) for item in items)


def _by_key(pairs: Iterable[tuple[Json, Json]]) -> dict[Key, Json]:
    found: dict[Key, Json] = {}
    for key, item in pairs:
        if not is_key(key):
            raise Invalid(f"{_short(key)} cannot be a key. Use a string or an integer.")
        if key in found:
            raise Invalid(f"the key {_short(key)} is given twice.")
        found[key] = item
    return found


def is_number(value: Json) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def total(*numbers: int | float) -> int | float:
    """Adds numbers as they are written, so that 0.1 and 0.2 give 0.3."""
    exact = sum(Fraction(repr(one)) if isinstance(one, float) else one for one in numbers)
    try:
        return int(exact) if exact.denominator == 1 else float(exact)
    except OverflowError:
        raise Invalid("the sum is too large for a number with a fraction.") from None


def _short(value: Json) -> str:
    return jsonio.dumps(value)[:80]


class _Draft:
    """A document that copies each container the first time that it is changed."""

    def __init__(self, root: Object, stamp: Stamp) -> None:
        self._stamp = stamp
        self._copies: dict[int, Json] = {}
        self._indices: dict[int, Index] = {}
        self._root: Object = self._own(root)

    def finished(self) -> Object:
        for index in self._indices.values():
            index.close()
        return self._root

    def perform(self, op: Op) -> bool:
        """Whether it touched anything."""
        if op.op == "set":
            self._put(op.path, self._stamp(op.path, op.value) if isinstance(op.value, dict) else op.value)
            return True
        if op.op == "add":
            if (stored := self._at(op.path)) is not None and not is_number(stored):
                raise Invalid(f"it holds {jsonio.type_name(stored)}, not a number.")
            self._put(op.path, total(stored or 0, op.value))
            return True
        if op.op == "remove":
            if found := self._holds(self._at(op.path[:-1]), op.path[-1]):
                del self._parent(op.path)[op.path[-1]]
            return found
        assert op.key_field
        if op.op != "set_by_key_each":
            return self._keyed(op.op, op.path, op.key_field, op.value)
        for key, items in op.value.items():
            self._keyed("set_by_key", (*op.path, key), op.key_field, items)
        return True

    def _keyed(self, name: OpName, path: Path, field: str, payload: dict[Key, Json]) -> bool:
        stored = self._at(path)
        if stored is not None and not isinstance(stored, list):
            raise Invalid(f"{shown(path)} holds {jsonio.type_name(stored)}, not a list.")
        if stored is None and name != "set_by_key":
            return False
        self._put(path, items := self._own([] if stored is None else stored))
        index, touched = self._index(items, field), name == "set_by_key"
        for key, given in payload.items():
            found = index.positions(key)
            touched |= bool(found)
            if name == "remove_by_key":
                index.remove(key)
            elif found:
                items[found[0]] = self._stamp(path, _changed(name, items[found[0]], given))
            elif name == "set_by_key":
                items.append(self._stamp(path, given))
        return touched

    def _index(self, items: list[Json], field: str) -> Index:
        if (index := self._indices.get(id(items))) is None or index.field != field:
            self._close(items)
            index = self._indices[id(items)] = Index(items, field)
        return index

    def _close(self, container: Json) -> None:
        if index := self._indices.pop(id(container), None):
            index.close()

    def _holds(self, container: Json, step: str | int) -> bool:
        """Closes a list's index first, so that a position does not count its gaps."""
        if step == APPEND:
            return False
        self._close(container)
        return _holds(container, step)

    def _at(self, path: Path) -> Json:
        value: Json = self._root
        for step in path:
            value = value[step] if self._holds(value, step) else None
        return value

    def _put(self, path: Path, value: Json) -> None:
        parent = self._parent(path)
        if path[-1] != APPEND:
            self._close(parent)
        _assign(parent, path, value)

    def _parent(self, path: Path) -> Json:
        container: Json = self._root
        for depth, (step, following) in enumerate(pairwise(path), 1):
            inner = container[step] if self._holds(container, step) else None
            if inner is None:
                inner = {} if isinstance(following, str) and following != APPEND else []
            container = _assign(container, path[:depth], self._own(inner))
        return container

    def _own(self, value: Json) -> Json:
        if isinstance(value, dict | list) and id(value) not in self._copies:
            value = value.copy()
            self._copies[id(value)] = value
        return value


def _assign(container: Json, path: Path, value: Json) -> Json:
    step = path[-1]
    wanted = dict if isinstance(step, str) and step != APPEND else list
    if not isinstance(container, wanted):
        raise Invalid(f"{shown(path[:-1])} holds {jsonio.type_name(container)}, not {jsonio.type_name(wanted())}.")
    if isinstance(container, dict):
        container[step] = value
    elif isinstance(step, str):
        container.append(value)
    elif step < len(container):
        container[step] = value
    else:
        raise Invalid(f'index {step} is past the end of {shown(path[:-1])}. To append, use "-".')
    return value


def _changed(name: OpName, item: Object, given: Object) -> Object:
    if name == "merge_by_key":
        return item | {field: value for field, value in given.items() if value is not None}
    if name == "unset_by_key":
        unset = set(given["fields"])
        return {field: value for field, value in item.items() if field not in unset}
    return given
