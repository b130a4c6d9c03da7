"""Works out what is left of an update that was made before, for a loop that a retry has gone through again."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from stepweave import jsonio
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.states import ops
from stepweave.states.model import APPEND
from stepweave.states.ops import Op

T = TypeVar("T")


def remainder(wanted: Sequence[Op], made: Sequence[Op], record: Object | None) -> list[Op]:
    """Gives `wanted` without what `made` has done. Pass the record if both batches were worked out from it."""
    earlier = {(op.op, op.path): op.value for op in _without(made, wanted, _identity) if APPEND not in op.path}
    left = _without(wanted, made, _identity)
    return [replace(op, value=_rest(op, earlier.pop((op.op, op.path), None), record)) for op in left]


def _rest(op: Op, made: Json, record: Object | None) -> Json:
    if op.op == "add" and made is not None and op.value is not None:
        return ops.total(op.value, -made)
    if op.op != "set" or record is None:
        return op.value
    stored = ops.value_at(record, op.path)
    if all(map(ops.is_number, (stored, made, op.value))):
        return ops.total(stored, op.value, -made)
    if all(isinstance(one, list) and one[: len(stored)] == stored for one in (stored, made, op.value)):
        return stored + _without(op.value[len(stored) :], made[len(stored) :], jsonio.dumps)
    return op.value


def _identity(op: Op) -> str:
    return repr((op.op, op.path, op.key_field, op.value))


def _without(items: Sequence[T], taken: Sequence[T], identity: Callable[[T], str]) -> list[T]:
    """Takes out one item for each of `taken`."""
    counts, left = Counter(map(identity, taken)), []
    for item in items:
        counts[key := identity(item)] -= 1
        if counts[key] < 0:
            left.append(item)
    return left
