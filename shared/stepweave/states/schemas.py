"""Paths in a state's schema: whether it has one, and placing a template's schema at one."""

from stepweave.flow.model import Object
from stepweave.flow.schemas import matches
from stepweave.flow.schemas.references import References
from stepweave.jsonio import Json
from stepweave.states.model import ANY, APPEND, Path
from stepweave.states.ops import TRACE

_PARTS = ("allOf", "anyOf", "oneOf")
_MOST_HOPS = 16


def with_fragment(schema: Object, path: list[str], fragment: Object) -> Object:
    """What the schema says of that place holds too, except that a closed object admits the fragment."""
    return _placed(_opened(schema, path, list(fragment.get("properties", ())), References(schema)), path, fragment)


def has_path(schema: Json, path: Path, references: References | None = None, hops: int = 0) -> bool:
    """An object that lists its properties has only those, unless it says what any further one is."""
    if not isinstance(schema, dict) or not path or path[0] in (ANY, TRACE) or hops > _MOST_HOPS:
        return schema is not False
    references, step = references or References(schema), path[0]
    parts = [part for key in _PARTS for part in schema.get(key, ())]
    if "$ref" in schema:
        parts.append(references.target(schema))
    if any(has_path(part, path, references, hops + 1) for part in parts):
        return True

    kinds = schema.get("type", ["object", "array"])
    if not isinstance(step, str) or step == APPEND:
        return "array" in kinds and has_path(schema.get("items", not parts), path[1:], references)
    members = [one for pattern, one in schema.get("patternProperties", {}).items() if matches(pattern, step)]
    members += [schema["properties"][step]] if step in schema.get("properties", ()) else []
    other = schema.get("additionalProperties", not (parts or schema.keys() & {"properties", "patternProperties"}))
    return "object" in kinds and any(has_path(one, path[1:], references) for one in members or [other])


def _placed(schema: Json, path: list[str], fragment: Object) -> Object:
    own: Object = schema if isinstance(schema, dict) else {} if schema else {"not": {}}
    if not path:
        return own | {"allOf": [*own.get("allOf", ()), fragment]} if own else fragment
    properties = own.get("properties", {})
    if (inner := properties.get(path[0], True)) is True and path[1:]:
        inner = {"type": "object"}
    return own | {"properties": properties | {path[0]: _placed(inner, path[1:], fragment)}}


def _opened(
    schema: Json, path: list[str], names: list[str], references: References, followed: tuple[str, ...] = ()
) -> Json:
    """Each closed object on the path lists its next step, and the last `names`. What `$ref` shares is copied."""
    if not isinstance(schema, dict):
        return schema
    own: Object = schema | {
        key: [_opened(part, path, names, references, followed) for part in schema[key]]
        for key in _PARTS
        if key in schema
    }
    if isinstance(reference := own.get("$ref"), str) and reference not in followed:
        target = references.target(schema)
        if (opened := _opened(target, path, names, references, (*followed, reference))) != target:
            del own["$ref"]
            own["allOf"] = [*own.get("allOf", ()), {key: one for key, one in opened.items() if key != "$anchor"}]
    properties = own.get("properties", {})
    if path and path[0] in properties:
        own["properties"] = properties | {path[0]: _opened(properties[path[0]], path[1:], names, references)}
    elif own.get("additionalProperties", own.get("unevaluatedProperties")) is False:
        own["properties"] = properties | {name: True for name in path[:1] or names if name not in properties}
    return own
