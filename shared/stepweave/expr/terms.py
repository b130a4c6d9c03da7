"""Computes terms: the keys, indices and small parts of values that an expression takes from large ones.

As in `plain`, only outcomes that are certain are given. Anything else raises `NotPlain`, and is left to jq.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from stepweave.expr.plain import NotPlain
from stepweave.expr.pruning import LazyList
from stepweave.jsonio import Json

Term: TypeAlias = tuple[Any, ...]
"""`("input",)`, `("var", name)`, `("const", value)`, or an operation and the terms of its operands."""

_MOST = 2**31
"""Integers below this are indices to jq, and its floating-point sums of them are exact."""


def value_of(term: Term, data: Json, variables: Mapping[str, Json]) -> Json:
    match term:
        case ("input",):
            return data
        case ("var", name):
            if name not in variables:
                raise NotPlain
            return variables[name]
        case ("const", value):
            return value
    return _applied(term[0], [value_of(operand, data, variables) for operand in term[1:]])


def _applied(operation: str, operands: list[Json]) -> Json:
    step: Json = (operation, *operands)
    match step:
        case ("[]",):
            return []
        case "then", *_, last:
            return last
        case "//", left, right:
            return right if left is None or left is False else left
        case "index", dict() | None as members, str(key):
            return None if members is None else members.get(key)
        case "index", list() | LazyList() | None as items, index if _is_index(index):
            return items[index] if items and -len(items) <= index < len(items) else None
        case "slice", list() | LazyList() | None as items, *ends if all(end is None or _is_index(end) for end in ends):
            return None if items is None else items[slice(*ends)]
        case "length", list() | LazyList() | dict() | None as members:
            return len(members or ())
        case "has", dict(members), str(key):
            return key in members
        case "==" | "!=", list() | LazyList() as items, list(other) if not other:
            return (not items) == (operation == "==")
        case "text", *parts if all(isinstance(part, str) or _is_index(part) for part in parts):
            return "".join(map(str, parts))
        case "+", str(left), str(right):
            return left + right
        case _, left, right if _is_index(left) and _is_index(right):
            return _arithmetic(operation, left, right)
    raise NotPlain


def _arithmetic(operation: str, left: int, right: int) -> int:
    """With a negative operand jq's product can be -0, and its remainder has another sign than Python's."""
    match operation:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*" if left >= 0 and right >= 0:
            return left * right
        case "%" if left >= 0 and right > 0:
            return left % right
    raise NotPlain


def _is_index(value: Json) -> bool:
    return type(value) is int and abs(value) < _MOST
