"""JSON as Stepweave reads and stores it: key order, big integers, U+0000 and lone surrogates all survive."""

import json
import math
import re
from collections import Counter
from typing import Any, TypeAlias

from stepweave import limits
from stepweave.errors import Invalid, TooLarge

Json: TypeAlias = Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_CONTAINERS = (dict, list, tuple)


def encode(value: Json) -> bytes:
    """Compact UTF-8. A lone surrogate, which UTF-8 cannot hold, becomes its JSON escape."""
    return b"%d" % value if type(value) is int else _ENCODER.encode(value).encode("utf-8", "backslashreplace")


def dumps(value: Json) -> str:
    return encode(value).decode()


def loads(text: str | None) -> Json:
    """Read back what `dumps` wrote. SQL's NULL reads as null."""
    return None if text is None else json.loads(text)


def dumps_within_limits(value: Json, what: str, *, shallow: bool = False) -> str:
    """The text of a user's value, or a refusal that names `what`. `shallow` says that its nesting is known to fit."""
    try:
        data = encode(value)
    except RecursionError:
        raise _too_deep(what) from None
    except (TypeError, ValueError) as error:
        raise Invalid(f"{what} is not JSON: {error}.") from None
    _check_size(len(data), what)
    if not shallow and len(data) > 2 * limits.NESTING:
        _check_nesting(value, what)
    return data.decode()


def decode(data: bytes, what: str) -> str:
    """The text of a file or request body, without its BOM."""
    _check_size(len(data), what)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Invalid(f"{what} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from None


def parse(text: str, what: str) -> Json:
    """Read JSON that a user wrote, refusing what could not be stored or is ambiguous."""
    _check_size(len(text), what)
    try:
        value = json.loads(text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise _too_deep(what) from None
    except json.JSONDecodeError as error:
        raise Invalid(f"{what} is not JSON: line {error.lineno}, column {error.colno}: {_slip(error)}.") from None
    except ValueError as error:
        raise Invalid(f"{what} cannot be read: {str(error).partition(';')[0]}.") from None
    _check_nesting(value, what)
    return value


def same(one: Json, other: Json) -> bool:
    """JSON equality: key order does not count, `1` is `1.0`, and `true` is not `1`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(member, other[key]) for key, member in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def nests_within(value: Json, levels: int) -> bool:
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(levels):
        if not level:
            break
        level = [
            member
            for container in level
            for member in (container.values() if isinstance(container, dict) else container)
            if isinstance(member, _CONTAINERS)
        ]
    return not level


def type_name(value: Json) -> str:
    """The value's JSON type, as it reads in a sentence."""
    match value:
        case None:
            return "null"
        case bool():
            return "a boolean"
        case int() | float():
            return "a number"
        case str():
            return "a string"
        case list():
            return "a list"
        case _:
            return "an object"


def _slip(error: json.JSONDecodeError) -> str:
    """The usual slips in words that say what to do, and the rest in Python's."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest:
        return "it ends too soon. Close every bracket" if before else "it is empty"
    if re.match(r",\s*[]}]", rest) or (before.endswith(",") and rest[0] in "]}"):
        return "a comma comes before a closing bracket. Remove the comma"
    if rest.startswith(("//", "/*", "#")) and error.msg.startswith(("Expecting", "Extra")):
        return "JSON has no comments. Remove this one"
    if rest[0] in "'\u2018\u2019\u201c\u201d":
        return 'strings and keys need straight double quotes (")'
    if error.msg.startswith("Invalid \\escape"):
        return "a backslash in a string must be doubled, as in `\\\\(.name)`"
    if error.msg.startswith("Invalid control"):
        return "a string holds a line break or another control character. Close the string, or write `\\n`"
    return f"{error.msg.removesuffix(' at').removesuffix(' starting')}, at {dumps(rest[:20].partition(chr(10))[0])}"


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    value = dict(pairs)
    if len(value) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"one object has the key {dumps(key)} twice. Keep one of them")
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is no finite number")
    return number


def _check_size(size: int, what: str) -> None:
    if size > limits.VALUE_BYTES:
        raise TooLarge(f"{what} is larger than the limit of {limits.VALUE_BYTES // 1_000_000} MB.")


def _check_nesting(value: Json, what: str) -> None:
    if not nests_within(value, limits.NESTING):
        raise _too_deep(what)


def _too_deep(what: str) -> TooLarge:
    return TooLarge(f"{what} nests deeper than the limit of {limits.NESTING} levels.")
