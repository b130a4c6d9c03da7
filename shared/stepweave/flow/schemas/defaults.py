"""Fills in the `default`s of an input's schema."""

from collections.abc import Iterator

from stepweave import jsonio, limits
from stepweave.errors import TooLarge
from stepweave.flow.schemas import matches, misfits
from stepweave.flow.schemas.misfits import Path
from stepweave.flow.schemas.references import References, Schema
from stepweave.jsonio import Json


def with_defaults(value: Json, schema: Schema | None) -> Json:
    """Returns the value with each absent property set to its `default`, in every object that the value holds.

    A default never spoils a value. One that the schema refuses, as `null` often is, is left out. If the rest make a
    valid value invalid, as under `oneOf` or `maxProperties`, the value is returned as it came.
    """
    if schema is None or '"default"' not in jsonio.dumps(schema):
        return value
    references, refused = References(schema), set[int]()
    while True:
        filler = _Filler(references, refused)
        filled = filler.fill(value, [schema], (), frozenset())
        if not filler.placed:
            return value
        if not (faults := misfits(filled, schema)):
            return filled
        if not (blamed := {source for fault in faults if (source := filler.source_of(fault.path))}):
            return filled if misfits(value, schema, every=False) else value
        refused |= blamed


class _Filler:
    """One pass over a value. A default is known by the `id` of the subschema that gives it."""

    def __init__(self, references: References, refused: set[int]) -> None:
        self._references, self._refused, self._bytes = references, refused, 0
        self._applying: dict[tuple[int, ...], list[Schema]] = {}
        self.placed: dict[Path, int] = {}

    def fill(self, value: Json, schemas: list[Json], path: Path, within: frozenset[int]) -> Json:
        """`within` are the schemas whose defaults hold this value. They add no more to it, which would never end."""
        if not isinstance(value, dict | list) or len(path) > limits.NESTING:
            return value
        if not (parts := [part for part in self._parts(schemas) if id(part) not in within]):
            return value
        if isinstance(value, list):
            return [self.fill(one, [*_of_item(parts, at)], (*path, at), within) for at, one in enumerate(value)]
        filled = {
            name: self.fill(one, [*_of_member(parts, name)], (*path, name), within) for name, one in value.items()
        }
        for name in (name for part in parts for name in _object(part, "properties") if name not in filled):
            own = [*_of_member(parts, name)]
            giving = (one for one in self._parts(own) if "default" in one and id(one) not in self._refused)
            if source := next(giving, None):
                default = self._place(source, (*path, name))
                filled[name] = self.fill(default, own, (*path, name), within | set(map(id, parts)))
        return filled

    def source_of(self, path: Path) -> int | None:
        """Returns the innermost default that holds this place."""
        return next((self.placed[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self.placed), None)

    def _place(self, source: Schema, path: Path) -> Json:
        text = jsonio.dumps(source["default"])
        self._bytes += len(text) + len(f'"{path[-1]}":')
        if self._bytes > limits.VALUE_BYTES:
            raise TooLarge(f"The input's defaults are larger than the limit of {limits.VALUE_BYTES // 1_000_000} MB.")
        self.placed[path] = id(source)
        return jsonio.loads(text)

    def _parts(self, schemas: list[Json]) -> list[Schema]:
        """Returns the schemas and what they lead to through `$ref`, `allOf` and "or null", nearest first."""
        if (key := tuple(map(id, schemas))) not in self._applying:
            found: dict[int, Schema] = {}
            todo = schemas[::-1]
            while todo:
                if isinstance(part := todo.pop(), dict) and id(part) not in found:
                    found[id(part)] = part
                    todo += reversed([*self._references.required_parts(part), *_sole_branch(part)])
            self._applying[key] = list(found.values())
        return self._applying[key]


def _sole_branch(schema: Schema) -> list[Json]:
    branches = schema.get("anyOf") or schema.get("oneOf")
    others = [one for one in branches if one != {"type": "null"}] if isinstance(branches, list) else []
    return others if len(others) == 1 else []


def _of_member(parts: list[Schema], name: str) -> Iterator[Json]:
    for part in parts:
        own = [one for pattern, one in _object(part, "patternProperties").items() if matches(pattern, name)]
        if name in (properties := _object(part, "properties")):
            own.insert(0, properties[name])
        yield from own or [part.get("additionalProperties")]


def _of_item(parts: list[Schema], at: int) -> Iterator[Json]:
    for part in parts:
        first, rest = part.get("prefixItems"), part.get("items")
        if isinstance(rest, list):
            first, rest = rest, part.get("additionalItems")
        yield first[at] if isinstance(first, list) and at < len(first) else rest


def _object(schema: Schema, keyword: str) -> Schema:
    return found if isinstance(found := schema.get(keyword), dict) else {}
