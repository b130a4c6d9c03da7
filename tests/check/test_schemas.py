"""Which schemas are usable, and which values fit them."""

import json
from functools import reduce

import pytest

from stepweave.check import check
from stepweave.check.catalog import Catalog
from stepweave.check.envelope import envelope_of
from stepweave.flow.schemas import misfit, misfits, schema_fault
from stepweave.tools.question import Question, form_refusal
from support.flows import flow, transform

DRAFTS = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
]


def nested(depth, wrap, core):
    return reduce(lambda inner, _: wrap(inner), range(depth), core)


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/required", "required": ["a"]},
        {"$ref": "#/x", "x": {"type": 5}},
        {"$ref": "#/x", "x": {"$ref": "#/y"}},
    ],
)
def test_a_reference_must_lead_to_a_schema(schema):
    assert "`$ref`" in schema_fault(schema)


def test_no_reference_is_fetched(tmp_path):
    (file := tmp_path / "text.json").write_text(json.dumps({"type": "string"}))
    assert "remote references are not followed" in schema_fault({"$ref": file.as_uri()})
    assert "remote references are not followed" in misfit("a", {"$ref": file.as_uri()})
    assert misfit(1, {"$schema": file.as_uri(), "type": "string"}) == '1 is not of type "string"'


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"multipleOf": 0.3}, 3 * 10**400, 10**400),
        ({"maximum": 2**53}, 2**53, 2**53 + 1),
        ({"pattern": r"^\p{L}{1,255}$"}, "Zoë", "Zo3"),
        ({"pattern": r"^(?<year>\d{4})$"}, "2030", "30"),
        ({"pattern": r"^(x)?(?<a>.)\k<a>$"}, "aa", "ab"),
        ({"pattern": r"\A(?P<a>.)(?P=a)(?#twice)\Z"}, "aa", "ab"),
        ({"pattern": r"^{{[\w-.]{,3}}}\_$"}, "{{a-.}}_", "{{abcd}}_"),
        ({"pattern": r"^[^\0\ud800-\udfff]$"}, "a", "\ud800"),
        ({"pattern": "^([A-Za-z]+ ?)*$"}, "Ada Lovelace", "a" * 5000 + "!"),
        ({"pattern": r"(?=.*\d).{3,}"}, "ab1", "abc"),
        ({"pattern": r"(?=.*\d).{3,}"}, 5, "a" * 1_000_000),
        ({"patternProperties": {"(?i)a": {}, r"b\Z": {}}, "additionalProperties": False}, {"A": 1, "b": 1}, {"c": 1}),
        ({"uniqueItems": True}, [1, True, "1", "\ud800", "\ud801"], [{"a": 1, "b": 2}, {"b": 2, "a": 1.0}]),
        ({"properties": {"\ud800": {"enum": ["\udc00"]}}}, {"\ud800": "\udc00"}, {"\ud800": "\udc01"}),
        ({"$ref": "#/$defs/List[a b]", "$defs": {"List[a b]": {"type": "string"}}}, "a", 1),
        ({"$schema": DRAFTS[0], "minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"$schema": DRAFTS[2], "type": "string", "format": "email", "contentEncoding": "base64"}, "?", 1),
        ({"properties": {"format": {"const": {"format": "x"}}}}, {"format": {"format": "x"}}, {"format": {}}),
        (
            {
                "anyOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}],
                "unevaluatedProperties": False,
                "$defs": {name: {"properties": {name: {}}, "required": [name]} for name in "ab"},
            },
            {"a": 1, "b": 2},
            {"a": 1, "c": 2},
        ),
    ],
    ids=lambda one: ascii(one)[:30],
)
def test_what_fits(schema, good, bad):
    assert (schema_fault(schema), misfit(good, schema)) == (None, None)
    assert misfit(bad, schema).encode()


def test_a_long_list_is_checked_for_repeats():
    items = [{"serial": 2**70 + number} for number in range(50_000)]
    assert misfit(items, {"uniqueItems": True}) is None
    assert misfit([*items, items[0]], {"uniqueItems": True}) == "the list has the same item twice"


@pytest.mark.parametrize("draft", DRAFTS)
def test_a_deep_fault_under_a_recursive_union_is_found_without_trying_every_way_down(draft):
    branch = {"type": "array", "items": {"$ref": "#"}}
    schema = {"$schema": draft, "anyOf": [branch, branch | {"minItems": 1}]}
    assert misfit(nested(100, lambda inner: [inner], []), schema) is None
    assert "does not fit the alternatives" in misfit(nested(100, lambda inner: [inner], 1), schema)


def test_endless_and_deep_schemas_are_named():
    assert misfit(1, {"$ref": "#"}) == "the schema refers to itself without end"
    looping = {"properties": {"a": {"allOf": [{"$ref": "#/properties/a"}]}}}
    assert (misfit({}, looping), misfit({"a": 1}, looping)) == (
        None,
        "at `.a`, the schema refers to itself without end",
    )
    assert schema_fault(nested(300, lambda inner: {"not": inner}, {})) == "it nests too deeply"


@pytest.mark.parametrize("draft", DRAFTS)
def test_the_checker_reads_every_draft(draft):
    pair = {"prefixItems" if "2020" in draft else "items": [{"type": "string"}]}
    point = {"properties": {"pair": {"$ref": "#/definitions/Pair"}}, "additionalProperties": False}
    schema = {"$schema": draft, "properties": {"p": {"$ref": "#/definitions/P"}}}
    schema["definitions"] = {"P": {"type": "object", **point}, "Pair": {"type": "array", **pair}}
    assert misfit({"p": {"pair": [1]}}, schema) == 'at `.p.pair[0]`, 1 is not of type "string"'
    document = flow([transform("a", ".flow_graph_kwargs.p.piar")], input_schema=schema)
    assert [error.code for error in check(document, Catalog({})).errors] == ["unknown_field"]
    assert envelope_of(document, Catalog({}), "a", "expr").sample["flow_graph_kwargs"] == {"p": {"pair": []}}


def test_a_form_reports_every_fault_with_its_field():
    good = {
        "email": "ada@example.com",
        "date": "2028-02-29",
        "date-time": "2030-01-01T09:30:00.000Z",
        "time": "09:30:00+01:00",
        "uri": "https://example.com/a",
        "uuid": "not asserted",
    }
    properties = {name: {"anyOf": [{"type": "string", "format": name}, {"type": "null"}]} for name in good}
    schema = {"properties": properties | {"007": {"items": {"required": ["a"]}}}, "required": ["007"]}
    assert form_refusal(good | {"007": []}, schema) is None
    bad = dict.fromkeys(good, "2026-02-31") | {"007": [{}]}
    assert {tuple(one.path) for one in form_refusal(bad, schema).errors} == {
        *((name,) for name in good if name != "uuid"),
        ("007", 0, "a"),
    }
    assert [one.field for one in misfits(bad, schema)] == [("007", 0, "a")]
    said = Question.read("ask", {"question": "?", "format": "form", "schema": schema}).misfit({"email": "ada"})
    assert '"ada" is not an email address' in said and '"007" is a required property' in said
