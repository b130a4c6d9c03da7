"""Types from JSON Schemas, and JSON Schemas from types."""

from functools import cache

from stepweave.check.reads.types import Case, Kind, Lazy, Type, anything, kind_of, union
from stepweave.flow.model import Object
from stepweave.flow.schemas.references import References
from stepweave.jsonio import Json

_KINDS: tuple[Kind, ...] = ("null", "boolean", "integer", "number", "string", "array", "object")
_MOST_HOPS = 4
_DEEPEST = 10
_MOST_PARTS = 20_000


def from_schema(schema: Json, source: str) -> Type:
    """A schema's keywords all hold at once, so following only some of them can only allow too much."""
    return _Reader(schema, source).type_of(schema)


class _Reader:
    """Reads each part of one schema once, however many references lead to it."""

    def __init__(self, root: Json, source: str) -> None:
        self.source, self.references = source, References(root)
        self._types: dict[tuple[int, int], Type] = {}

    def type_of(self, schema: Json, hops: int = 0) -> Type:
        if not isinstance(schema, dict) or hops > _MOST_HOPS:
            return None
        if (key := (id(schema), hops)) not in self._types:
            self._types[key] = _read(schema, self, hops)
        return self._types[key]


def _read(schema: Object, reader: _Reader, hops: int) -> Type:
    if "$ref" in schema:
        return reader.type_of(reader.references.target(schema), hops + 1)
    if "const" in schema or isinstance(schema.get("enum"), list):
        return _enumerated([schema["const"]] if "const" in schema else schema["enum"], reader.source)

    alternatives = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(alternatives, list) and "properties" not in schema and "items" not in schema:
        found = union(reader.type_of(one, hops + 1) for one in alternatives[:100])
        if found is not None and len(alternatives) <= 100:
            return found
    if isinstance(schema.get("allOf"), list) and "properties" not in schema:
        for part in schema["allOf"][:10]:
            if (found := reader.type_of(part, hops + 1)) is not None:
                return found

    named = schema.get("type")
    if named is None and not {"properties", "additionalProperties", "items"} & schema.keys():
        return None
    kinds = [kind for kind in _KINDS if named is None or kind in (named if isinstance(named, list) else [named])]
    return tuple(_case(kind, schema, reader) for kind in kinds) or None


def _enumerated(values: list[Json], source: str) -> Type:
    by_kind: dict[Kind, list[Json]] = {}
    for value in values:
        by_kind.setdefault(kind_of(value), []).append(value)
    return tuple(
        Case(kind, source, tuple(same), members=anything if kind in ("array", "object") else None)
        for kind, same in by_kind.items()
    )


def _case(kind: Kind, schema: Object, reader: _Reader) -> Case:
    source, inner = reader.source, reader.type_of
    description = given if isinstance(given := schema.get("description"), str) else None
    if kind == "array":
        items = None if "prefixItems" in schema else schema.get("items")
        return Case(kind, source, members=cache(lambda: inner(items)), description=description)
    if kind != "object":
        return Case(kind, source, description=description)
    declared = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    rest = None if "patternProperties" in schema else schema.get("additionalProperties")
    fields = Lazy(declared.keys, declared.__contains__, lambda name: inner(declared[name]))
    members = None if rest is False else cache(lambda: inner(rest))
    return Case(kind, source, fields=fields, members=members, description=description)


def to_schema(given: Type) -> Object:
    """Written out level by level, so that a recursive or huge type is cut off at its deepest parts."""
    top: Object = {}
    level, room = [(top, given)], _MOST_PARTS
    for _ in range(_DEEPEST):
        below: list[tuple[Object, Type]] = []
        for schema, one in level[:room]:
            cases = [_written(case, below) for case in _distinct(one)]
            schema |= cases[0] if len(cases) == 1 else {"anyOf": cases} if cases else {}
        level, room = below, max(0, room - len(level))
    return top


def _distinct(given: Type) -> list[Case]:
    plain: dict[object, Case] = {}
    for case in given or ():
        plain.setdefault(case if case.kind in ("array", "object") else (case.kind, repr(_values(case))), case)
    return list(plain.values())


def _values(case: Case) -> tuple[Json, ...] | None:
    return None if case.kind == "null" else case.values


def _written(case: Case, below: list[tuple[Object, Type]]) -> Object:
    def later(inner: Type) -> Object:
        below.append(({}, inner))
        return below[-1][0]

    schema: Object = {"type": case.kind}
    if case.description:
        schema["description"] = case.description
    if values := _values(case):
        schema["enum"] = list(values)
    if case.kind == "array" and case.members:
        schema["items"] = later(case.members())
    if case.kind == "object":
        schema["properties"] = {name: later(inner) for name, inner in case.fields.items()}
        schema["additionalProperties"] = later(case.members()) if case.members else False
    return schema


def sample(schema: Object) -> Json:
    """A value that fits a schema written by `to_schema`."""
    if cases := schema.get("anyOf"):
        return sample(max(cases, key=lambda case: _KINDS.index(case["type"])))
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            return {name: sample(inner) for name, inner in schema["properties"].items()}
        case "array":
            return [sample(schema["items"])] if schema.get("items") else []
        case kind:
            return {"string": "text", "integer": 1, "number": 1.5, "boolean": True}.get(kind or "")
