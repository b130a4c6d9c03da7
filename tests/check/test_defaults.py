"""An input's `default`s."""

import copy

import pytest

from stepweave.check import check
from stepweave.check.catalog import Catalog
from stepweave.errors import TooLarge
from stepweave.flow.schemas.defaults import with_defaults
from stepweave.tools.signature import Signature
from support.flows import flow, tool_node

A = {"properties": {"a": {"default": 1}}}
REF = {"$ref": "#/$defs/A"}


def having(**properties):
    return {"properties": properties, "$defs": {"A": A, "one": {"$anchor": "one", "default": 1}}}


@pytest.mark.parametrize(
    ("schema", "given", "filled"),
    [
        (A | {"required": ["a"]}, {}, {"a": 1}),
        (A, {"a": None}, {"a": None}),
        (having(a={"default": None}, b={"default": False}, c=True), {}, {"a": None, "b": False}),
        (having(x=REF), {"x": {}}, {"x": {"a": 1}}),
        (having(x=REF), {}, {}),
        (having(x=REF | {"default": {"b": 2}}), {}, {"x": {"b": 2, "a": 1}}),
        (having(x={"$ref": "#one"}, y={"$ref": "#one", "default": 2}), {}, {"x": 1, "y": 2}),
        (having(x={"anyOf": [REF, {"type": "null"}]}), {"x": {}}, {"x": {"a": 1}}),
        (having(x={"anyOf": [REF, {"type": "object"}]}), {"x": {}}, {"x": {}}),
        (having(b={"default": 2}) | {"allOf": [REF]}, {}, {"b": 2, "a": 1}),
        (having(x={"items": REF}), {"x": [{}, {"a": 2}, 3]}, {"x": [{"a": 1}, {"a": 2}, 3]}),
        (having(x={"prefixItems": [{}], "items": REF}), {"x": [{}, {}]}, {"x": [{}, {"a": 1}]}),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "items": [A]}, [{}, {}], [{"a": 1}, {}]),
        ({"patternProperties": {"^p": {}}, "additionalProperties": A}, {"p": {}, "q": {}}, {"p": {}, "q": {"a": 1}}),
        (having(x={"$ref": "#", "default": {}}), {}, {"x": {}}),
        (having(**{name: {"$ref": "#", "default": {}} for name in "xy"}), {}, {"x": {}, "y": {}}),
        (having(a={"type": "string", "default": None}, b={"default": 2}), {}, {"b": 2}),
        (A | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": 2}, {"b": 2}),
    ],
)
def test_defaults_fill_what_is_absent(schema, given, filled):
    before = copy.deepcopy((schema, given))
    assert with_defaults(given, schema) == filled
    assert (schema, given) == before


def test_defaults_cannot_grow_an_input_without_bound():
    with pytest.raises(TooLarge, match="defaults"):
        with_defaults([{}] * 10_000, {"items": having(a={"default": "x" * 100_000})})


def test_a_call_need_not_pass_what_has_a_default():
    catalog = Catalog({"sub": Signature("sub", None, A | {"required": ["a", "b"]})})
    (warning,) = check(flow([tool_node("n", "sub")]), catalog).warnings
    assert 'without "b",' in warning.message
