"""Puts a user's JSON Schema into the form that providers take: an object whose references all lead into `$defs`."""

import re
from copy import deepcopy

from stepweave.flow.model import Object
from stepweave.flow.schemas.references import References, walk
from stepweave.jsonio import Json

WRAPPER = "response"
"""The key of an answer that is not a plain object."""

_NOT_AT_THE_ROOT = frozenset({"$ref", "allOf", "anyOf", "const", "enum", "items", "not", "oneOf", "prefixItems"})
_ANNOTATIONS = frozenset({"title", "description"})
_OPEN_ENDED = frozenset({"allOf", "dependentSchemas", "if", "patternProperties", "prefixItems", "propertyNames"})


def typed(schema: Object) -> Object:
    """Adds the type "object" to a schema that says nothing else about its type."""
    return schema if _NOT_AT_THE_ROOT & schema.keys() else {"type": "object", **schema}


def as_object(schema: Object) -> tuple[Object, bool]:
    """Gives the schema for the model, and whether it has the answer under `WRAPPER`."""
    root, definitions = _with_definitions(typed(schema))
    target = definitions.get(str(root.get("$ref")).removeprefix("#/$defs/"))
    if isinstance(target, dict):
        own = {key: value for key, value in root.items() if key != "$ref"}
        if all(key in _ANNOTATIONS or target.get(key) == value for key, value in own.items()):
            root = typed(deepcopy(target) | own)
    if wrapped := root.get("type") != "object" or bool(_NOT_AT_THE_ROOT & root.keys()):
        root = {"type": "object", "properties": {WRAPPER: root}, "required": [WRAPPER]}
    return root | ({"$defs": definitions} if definitions else {}), wrapped


def _with_definitions(schema: Object) -> tuple[Object, Object]:
    """Gives a copy of the schema whose references do not depend on where it stands, and what they lead to."""
    root = deepcopy(schema)
    references, parts = References(root), list(walk(root))
    names: dict[int, str] = {}
    definitions: Object = {}
    for part, target in [(part, references.target(part)) for part in parts]:
        if target is None:
            continue
        if id(target) not in names:
            name = re.sub(r"[^A-Za-z0-9_]", "", part["$ref"].rpartition("/")[2]) or "Root"
            while name in definitions:
                name += "_"
            names[id(target)], definitions[name] = name, target
        part["$ref"] = f"#/$defs/{names[id(target)]}"
    for part in parts:
        for keyword in ("$anchor", "$defs", "$id", "$schema", "definitions"):
            part.pop(keyword, None)
    return root, {name: deepcopy(target) for name, target in definitions.items()}


def survives_strict_mode(schema: Object) -> bool:
    """Tells whether a right answer still fits once every object is closed to keys that it does not list."""
    return all(map(_lists_its_members, walk(schema)))


def _lists_its_members(part: Object) -> bool:
    if _OPEN_ENDED & part.keys():
        return False
    kinds = _list(part.get("type"))
    if {"$ref", "anyOf", "oneOf"} & part.keys():
        return "properties" not in part and "object" not in kinds
    if not kinds:
        return "enum" in part or "const" in part
    if "object" in kinds:
        listed = part.get("properties") or {}
        closed = part.get("additionalProperties", not listed) is False
        schemas = all(isinstance(one, dict) for one in listed.values())
        if not (closed and schemas and listed.keys() >= set(part.get("required", ()))):
            return False
    return "array" not in kinds or isinstance(part.get("items"), dict)


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []
