"""What jq's own functions do to a type. One that is not listed gives anything, and passes anything to its arguments."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from stepweave.check.reads import types
from stepweave.check.reads.types import BOOLEAN, NUMBER, STRING, Kind, Type, array, members_of, only

Gets: TypeAlias = Literal["input", "member", "unknown"]
"""What `.` is inside an argument."""
Gives: TypeAlias = Callable[[Type, list[Type]], Type]
"""The result, from the input and the arguments' results."""

TYPE_TESTS = frozenset({"type", "has", "in", "keys", "keys_unsorted"})
"""After one of these, the author may know more about a value than its type says."""
PATH_TAKERS = frozenset({"del", "path", "pick", "paths"})
"""Their arguments name places without reading them."""

FUNCTIONS: dict[tuple[str, int], tuple[tuple[Gets, ...], Gives]] = {}


def _define(names: str, gives: Gives, *gets: Gets) -> None:
    FUNCTIONS.update({(name, len(gets)): (gets, gives) for name in names.split()})


def _always(result: Type) -> Gives:
    return lambda _input, _arguments: result


def _keeping(*kinds: Kind) -> Gives:
    return lambda input, _: only(input, *kinds)


def _same(input: Type, _: list[Type]) -> Type:
    return input


def _one_item(input: Type, _: list[Type]) -> Type:
    return types.union([members_of(only(input, "array")), types.NULL])


def _same_items(input: Type, _: list[Type]) -> Type:
    return array(members_of(input))


def _entries(input: Type, _: list[Type]) -> Type:
    return array(types.record({"key": None, "value": members_of(input)}))


_define("empty halt error", _always(()))
_define("error", _always(()), "input")
_define("not any all isnan isinfinite isnormal", _always(BOOLEAN))
_define("has in inside contains startswith endswith test isempty IN", _always(BOOLEAN), "input")
_define("test IN", _always(BOOLEAN), "input", "input")
_define("any all", _always(BOOLEAN), "member")
_define("any all", _always(BOOLEAN), "input", "unknown")
_define("length utf8bytelength floor ceil round sqrt fabs tonumber now", _always(NUMBER))
_define("fromdate fromdateiso8601 mktime", _always(NUMBER))
_define("range fromdate add_days", _always(NUMBER), "input")
_define("range pow add_days", _always(NUMBER), "input", "input")
_define("range", _always(NUMBER), "input", "input", "input")
_define("type tostring tojson ascii_downcase ascii_upcase implode trim ltrim rtrim", _always(STRING))
_define("todate todateiso8601", _always(STRING))
_define("join todate strftime", _always(STRING), "input")
_define("strftime", _always(STRING), "input", "input")
_define("strptime", _always(array(None)), "input")
_define("strptime", _always(array(None)), "input", "input")
_define("sub gsub", _always(STRING), "input", "unknown")
_define("sub gsub", _always(STRING), "input", "unknown", "input")
_define("split", _always(array(STRING)), "input")
_define("ltrimstr rtrimstr splits capture match scan index rindex indices flatten add getpath", _always(None), "input")
_define("setpath", _always(None), "input", "input")
_define("debug stderr", _same)
_define("select debug", _same, "input")
_define("values", _keeping("boolean", "integer", "number", "string", "array", "object"))
_define("scalars", _keeping("null", "boolean", "integer", "number", "string"))
_define("iterables", _keeping("array", "object"))
_define("objects", _keeping("object"))
_define("arrays", _keeping("array"))
_define("strings", _keeping("string"))
_define("numbers", _keeping("integer", "number"))
_define("booleans", _keeping("boolean"))
_define("nulls", _keeping("null"))
_define("first last min max", _one_item)
_define("nth", _one_item, "input")
_define("min_by max_by", _one_item, "member")
_define("sort unique", _same_items)
_define("reverse", lambda input, _: types.union([input, array(members_of(input))]))
_define("sort_by unique_by", _same_items, "member")
_define("group_by", lambda input, _: array(array(members_of(input))), "member")
_define("to_entries", _entries)
_define("map", lambda _, arguments: array(arguments[0]), "member")
_define("map_values INDEX", _always(None), "member")
_define("first last", lambda _, arguments: types.union([arguments[0], types.NULL]), "input")
_define("limit skip nth", lambda _, arguments: arguments[1], "input", "input")
_define("INDEX", _always(None), "input", "unknown")
