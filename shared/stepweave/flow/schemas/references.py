"""Walks a schema, and follows its `$ref`s without leaving it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urljoin

from stepweave.jsonio import Json

Schema = dict[str, Any]

_VALUES = frozenset({"const", "default", "enum", "examples", "dependentRequired"})
_BY_NAME = frozenset({"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"})


def children(schema: Schema) -> Iterator[Schema]:
    """Yields the objects that may be subschemas. A `$ref` can also lead under an unknown keyword."""
    for keyword, value in schema.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            yield from _objects(value.values())
        elif keyword not in _VALUES:
            yield from _objects(value if isinstance(value, list) else [value])


def walk(schema: Schema) -> Iterator[Schema]:
    """Yields the schema and all its subschemas. Each may be changed before the walk goes into it."""
    todo = [schema]
    while todo:
        yield (one := todo.pop())
        todo.extend(children(one))


class References:
    """Resolves references to the schema's own objects. The library's resolver gives copies, with their keys sorted."""

    def __init__(self, root: Json) -> None:
        self._root = root

    def target(self, schema: Schema) -> Json:
        """Returns what the `$ref` of a part of the root leads to, or None."""
        if not isinstance(reference := schema.get("$ref"), str):
            return None
        bases, named = self._index
        address, fragment = _joined(bases.get(id(schema), ""), reference)
        if not fragment.startswith("/"):
            return named.get((address, fragment))
        found: Json = named.get((address, ""))
        for step in fragment.split("/")[1:]:
            members = {str(at): one for at, one in enumerate(found)} if isinstance(found, list) else found
            found = members.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
        return found

    def required_parts(self, schema: Schema) -> list[Schema]:
        """Returns the schemas that hold whenever this one does: those of its `$ref` and `allOf`."""
        parts = schema.get("allOf")
        return list(_objects([self.target(schema), *(parts if isinstance(parts, list) else ())]))

    @cached_property
    def _index(self) -> tuple[dict[int, str], dict[tuple[str, str], Schema]]:
        """The base address of each subschema, and the subschemas by address and anchor."""
        keyword = "id" if "draft-04" in str(self._root.get("$schema")) else "$id"
        bases, named, todo = {}, {("", ""): self._root}, [(self._root, "")]
        while todo:
            schema, base = todo.pop()
            if isinstance(name := schema.get(keyword), str):
                base, anchor = _joined(base, name)
                named.setdefault((base, anchor), schema)
            for anchor in (schema[key] for key in ("$anchor", "$dynamicAnchor") if key in schema):
                named.setdefault((base, str(anchor)), schema)
            bases[id(schema)] = base
            todo.extend((child, base) for child in children(schema))
        return bases, named


def _joined(base: str, reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    with suppress(ValueError):
        address = urljoin(base, address)
    return address, unquote(fragment)


def _objects(values: Iterable[Json]) -> Iterator[Schema]:
    return (value for value in values if isinstance(value, dict))
