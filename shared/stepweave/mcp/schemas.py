"""Makes a server's schema one that the validator and models' providers take."""

from copy import deepcopy

from stepweave import jsonio
from stepweave.flow.schemas import schema_fault
from stepweave.flow.schemas.references import References, Schema, children, walk
from stepweave.jsonio import Json

_CONDITIONAL = ("not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties")
"""These can refuse more when another part of the schema refuses less."""
_THE_REST = {
    "properties": "additionalProperties",
    "patternProperties": "additionalProperties",
    "prefixItems": "items",
}
"""For a keyword, the one that applies to whatever it does not cover."""


def usable(schema: Json) -> Schema | None:
    """Returns the schema, with each keyword that cannot be checked moved into the description beside it.

    Such are a pattern in another dialect, a `$ref` that leaves the schema, and a malformed keyword. The model still
    reads them, and the server checks them. The result takes every value that the server's schema takes.
    """
    if not isinstance(schema, dict):
        return None
    if not schema_fault(schema):
        return schema
    loose = deepcopy(schema)
    draft = {"$schema": loose["$schema"]} if isinstance(loose.get("$schema"), str) else {}
    for part in walk(loose):
        faulty = [key for key in part if key != "$ref" and schema_fault(draft | _alone(key, part[key]))]
        _describe(part, *faulty, *(_THE_REST[key] for key in faulty if key in _THE_REST), *_CONDITIONAL)
        if "oneOf" in part and "anyOf" not in part:
            part["anyOf"] = part.pop("oneOf")
        _describe(part, "oneOf")
    references = References(loose)
    for part in walk(loose):
        if not isinstance(references.target(part), dict | bool):
            _describe(part, "$ref")
    return None if schema_fault(loose) else loose


def _alone(keyword: str, value: Json) -> Schema:
    """Returns a schema of this one keyword, with its subschemas emptied."""
    schema = {keyword: deepcopy(value)}
    for child in children(schema):
        child.clear()
    return schema


def _describe(part: Schema, *keywords: str) -> None:
    if moved := {keyword: part.pop(keyword) for keyword in keywords if keyword in part}:
        part["description"] = f"{part.get('description', '')} {jsonio.dumps(moved)}".lstrip()
