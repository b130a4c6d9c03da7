"""Builds the `jsonschema-rs` validator of a user's schema. Importing this module loads the library."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from urllib.parse import quote

import jsonschema_rs
from jsonschema_rs import canonical

from stepweave.flow.schemas import patterns, surrogates
from stepweave.flow.schemas.references import References, Schema, walk
from stepweave.jsonio import Json

FORMATS = {
    "email": "an email address, such as name@example.com",
    "date": "a date, such as 2030-12-31",
    "date-time": "a date and time with an offset, such as 2030-12-31T09:30:00+01:00",
    "time": "a time with an offset, such as 09:30:00+01:00",
    "uri": "a full address, such as https://example.com",
}
"""The formats that forms assert, as a message describes them."""
UNION = "stepweave:union"
"""Marks the `not` that stands for a union."""
_ENDLESS = "stepweave:endless"
_RESCANNING = "stepweave:rescanning"
_RESCANS = re.compile(r"(?!\^|\(\?[=!]\^).*\(\?[=!][^)]*[*+]")
"""Finds a pattern such as `(?=.*\\d).+`, which reads the rest of the text again from each position."""
_MOST_RESCANNED = 5_000
_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[467]|draft/2019-09|draft/2020-12)/schema#?")
_REGEX = jsonschema_rs.FancyRegexOptions(size_limit=128 << 20)
"""The default size has no room for `\\p{L}{1,1000}`."""


class _Keyword:
    def __init__(self, parent_schema: Schema, value: Json, schema_path: list[str | int]) -> None:
        self.value = value


class _UniqueItems(_Keyword):
    """Hashes each item's text. The library hashes numbers as floats, which is quadratic on long serial numbers."""

    def validate(self, instance: Json) -> None:
        items = surrogates.hidden(instance) if self.value and isinstance(instance, list) else []
        if len(set(map(canonical.json.to_string, items))) < len(items):
            raise ValueError("the list has the same item twice")


class _Rescanning(_Keyword):
    """A `pattern` that takes quadratic time, which the library's limit on backtracking does not bound."""

    def __init__(self, parent_schema: Schema, value: Json, schema_path: list[str | int]) -> None:
        self.value, self._validator = value, _matcher(value)

    def validate(self, instance: Json) -> None:
        if isinstance(instance, str) and len(instance) > _MOST_RESCANNED:
            raise ValueError(f"a pattern with a lookahead and no `^` takes at most {_MOST_RESCANNED:,} characters")
        if isinstance(instance, str) and not self._validator.is_valid(text := surrogates.hidden(instance)):
            raise ValueError(f'{json.dumps(text, ensure_ascii=False)} does not match "{self.value}"')


class _Endless(_Keyword):
    def validate(self, instance: Json) -> None:
        raise ValueError("the schema refers to itself without end")


def validator(schema: Json, *, formats: bool = False) -> jsonschema_rs.Validator:
    """Returns the schema's validator, or raises ValueError. With `formats` it asserts those of `FORMATS`."""
    return _validator(surrogates.hidden_json(schema), formats)


def is_well_formed(schema: Json) -> bool:
    """Tells whether the schema fits the metaschema of its draft."""
    return jsonschema_rs.meta.is_valid(_adapted(surrogates.hidden_json(schema)))


@lru_cache(maxsize=128)
def _validator(text: str, formats: bool) -> jsonschema_rs.Validator:
    schema = _adapted(text)
    if '"$ref"' in text:
        _mark_loops(schema)
        _guard_unions(schema)
    return jsonschema_rs.validator_for(
        schema,
        offline=True,
        validate_formats=formats,
        pattern_options=_REGEX,
        email_options=jsonschema_rs.EmailOptions(allow_display_text=False),
        keywords={"uniqueItems": _UniqueItems, _ENDLESS: _Endless, _RESCANNING: _Rescanning},
    )


def _adapted(text: str) -> Schema:
    """Reads a schema, drops what only annotates, and respells what the library would refuse for its spelling."""
    schema: Schema = json.loads(text)
    for part in walk(schema):
        for keyword, value in [(key, one) for key, one in part.items() if isinstance(one, str)]:
            match keyword:
                case "$schema" if not _DRAFT.fullmatch(value):
                    del part[keyword]
                case "format" | "contentEncoding" | "contentMediaType" if keyword != "format" or value not in FORMATS:
                    del part[keyword]
                case "$ref" | "$id" | "id":
                    address, mark, fragment = value.partition("#")
                    part[keyword] = _quoted(address, "[]") + mark + _quoted(fragment)
                case "pattern" if spelling := _spelling(value):
                    del part[keyword]
                    part[_RESCANNING if _RESCANS.match(spelling) else keyword] = spelling
        if isinstance(by_pattern := part.get("patternProperties"), dict):
            part["patternProperties"] = {_spelling(key) or key: one for key, one in by_pattern.items()}
    return schema


def _quoted(text: str, safe: str = "") -> str:
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", text), safe=f"%/:?@!$&'()*+,;={safe}")


@lru_cache(maxsize=1024)
def _spelling(pattern: str) -> str | None:
    """Returns the pattern as the library takes it, or None if it is no regular expression."""
    for spelling in (pattern, patterns.respelled(pattern)):
        with suppress(ValueError):
            _matcher(spelling)
            return spelling
    return None


def _matcher(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for({"pattern": pattern}, offline=True, pattern_options=_REGEX)


def _mark_loops(schema: Schema) -> None:
    """Makes a subschema that requires itself refuse every value. The library would let every value through."""
    references, parts = References(schema), {id(part): part for part in walk(schema)}
    needs = {key: [id(one) for one in references.required_parts(part)] for key, part in parts.items()}
    while True:
        try:
            return TopologicalSorter(needs).prepare()
        except CycleError as error:
            for key in set(error.args[1]):
                del needs[key]
                parts[key].pop("$ref", None)
                parts[key][_ENDLESS] = True


def _guard_unions(schema: Schema) -> None:
    """Rewrites each union with references in several branches so that it is tested, and not explained.

    The library lists the faults of every branch, which takes exponential time in a recursive schema.
    """
    parts = list(walk(schema))
    pointers = " ".join(str(part["$ref"]) for part in parts if "$ref" in part)
    # `if` passes on what `unevaluatedProperties` needs to know, but the oldest drafts have only `not`.
    has_if = not any(re.search("draft-0[46]", str(part.get("$schema"))) for part in parts)
    for keyword in (one for one in ("anyOf", "oneOf") if f"/{one}/" not in pointers):
        for part in parts:
            branches, others = part.get(keyword), part.get("allOf", [])
            if isinstance(branches, list) and isinstance(others, list) and sum(map(_refers, branches)) > 1:
                union, refusal = {keyword: part.pop(keyword)}, {"not": {UNION: True}}
                test = {"if": union, "else": refusal} if has_if else {"not": {"not": union, UNION: True}}
                part["allOf"] = [*others, test]


def _refers(schema: Json) -> bool:
    return isinstance(schema, dict) and any("$ref" in part for part in walk(schema))
