"""Types flow from schemas to the jq that reads them, and correct jq is never refused."""

from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel

from stepweave import NotFound, tool
from stepweave.check import check
from stepweave.check.catalog import Catalog
from stepweave.check.envelope import envelope_of
from stepweave.tools.builtins import BUILTINS
from stepweave.tools.signature import Signature
from support.flows import ask_node, conditional, flow, loop, tool_node, transform


class Line(BaseModel):
    sku: str
    parts: list["Line"] = []


class Order(BaseModel):
    total: int
    state: Literal["open", "paid"]
    lines: list[Line]
    note: str | None
    extra: dict[str, int]


@tool
def get_order(id: str) -> Order: ...


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


CHILD = Signature("child", output_schema=closed(score={"type": "number"}))
CATALOG = Catalog({**BUILTINS, "get_order": get_order.signature, "child": CHILD}, {"field": ".outputs.o.totl + $n"})
ORDER = tool_node("o", "get_order", {"id": "A"})


def errors(nodes, wiring="", **fields):
    return [(finding.code, finding.message) for finding in check(flow(nodes, wiring, **fields), CATALOG).errors]


def reading(expr):
    return errors([ORDER, transform("t", expr)], "o -> t")


@pytest.mark.parametrize(
    "expr",
    [
        ".upstream_outputs.o.totl",
        '.outputs["o"]["totl"]',
        ".outputs.o | .totl // 0",
        ".outputs.o.totl?",
        ".outputs.o as $o | 1 | $o.totl",
        ". as {outputs: {o: {$totl}}} | 1",
        "{mine: .outputs.o} | .mine.totl",
        "[.outputs.o] | first | {totl}",
        ".outputs.o | select(.total > 1) | .totl",
        '"Pay \\(.outputs.o.totl)"',
        "def amount: .totl; .outputs.o | amount",
        "def twice(f): f + f; .outputs.o | twice(.totl)",
        "reduce .outputs[] as $o (0; . + $o.totl)",
        'getpath(["outputs", "o", "totl"])',
        "({a: 1} + {o: .outputs.o}).o.totl",
        "if .run.id then .outputs.o.totl else 0 end",
        {"template": "field", "kwargs": {"n": 1}},
    ],
)
def test_a_misspelt_field_is_followed(expr):
    ((code, message),) = reading(expr)
    assert code == "unknown_field"
    assert 'Did you mean "total"?' in message


@pytest.mark.parametrize(
    ("expr", "code", "words"),
    [
        (".outputs.o.lines | map(.parts[0].parts[].skus)", "unknown_field", 'Did you mean "sku"?'),
        (".outputs.o.lines | sort_by(.sku) | .[1:] | group_by(.price)", "unknown_field", 'It has "sku", "parts"'),
        (".outputs.o.lines.sku", "unknown_field", "Pick its items first"),
        ('.outputs.o | strftime("%F"; .zone)', "unknown_field", "zone"),
        (".outputs.o.total.cents", "unknown_field", "an integer, not an object"),
        (".upstream_output.o", "unknown_field", 'Did you mean "upstream_outputs"?'),
        (".run.ident", "unknown_field", "`.run`"),
        (".outputs.p", "unknown_upstream", 'there is no node "p"'),
        (".outputs.t", "unknown_upstream", "has not ended"),
        ('.outputs.o.state == "payed"', "impossible_comparison", 'Did you mean "paid"?'),
        ('"3" == .outputs.o.total', "impossible_comparison", "allows only an integer"),
        (".outputs.o.total == -1.5", "impossible_comparison", "an integer"),
        (".outputs.o.note == false", "impossible_comparison", "a string or null"),
        ('.outputs.o.extra.anything == "x"', "impossible_comparison", "an integer"),
        (".outputs.o.lines | any(.sku == 1)", "impossible_comparison", "a string"),
    ],
)
def test_a_read_that_a_schema_rules_out(expr, code, words):
    ((found, message),) = reading(expr)
    assert (found, words in message) == (code, True), message


@pytest.mark.parametrize(
    "expr",
    [
        ".outputs.o.total == null or .outputs.o.total == 2.0 or .outputs.o.total != false",
        '(.outputs.o.total // "none") == "none"',
        '(.outputs.o.state | ascii_upcase) == "PAID"',
        ".outputs.o | .discount = 1 | .discount",
        ".outputs.o | .discount += 1",
        ".outputs.o | del(.secret)",
        ".outputs.o + {more: 1} | .more, .other",
        ".outputs.o | with_entries(.key |= ascii_upcase) | .TOTAL",
        ".outputs.o | to_entries | map(.key, .value.sku?)",
        '.outputs.o | if has("coupon") then .coupon else 0 end',
        '.outputs.o.total | if type == "object" then .cents else . end',
        '.outputs.o[] | select(type == "array") | .[0].sku',
        ".outputs.o.total | objects | .cents",
        ".outputs.o.total.cents?",
        "try .outputs.o.total.cents catch .message",
        ".outputs.o | .. | .sku?",
        ".outputs.o | walk(.x?)",
        ".outputs.o | (., .lines[]) | .sku",
        "def name: .sku; (.outputs.o.lines[0] | name), (.outputs.o | name)",
        "def skus: .sku, (.lines[]?, .parts[]? | skus); .outputs.o | skus",
        "def map(f): {x: 1} | f; .outputs.o.lines | map(.x)",
        ".outputs.o as {$a} ?// [$a] | $a",
        ".outputs.o as $o | {x: 1} as $o | $o.x",
        '.outputs.o.note | sub("(?<x>a)"; .x)',
        "reduce .outputs.o.lines[] as $l (.outputs.o; .count += 1 | .count)",
        "{a: 1} | .b == 2",
        '{o: .outputs.o, ("o"): {x: 1}, (.run.id): {x: 1}} | .o.x',
        ".outputs[.run.id].total, .flow_graph_kwargs.any.thing, .states.any, .iterate.item",
        "[" * 70 + ".outputs.nothing" + "]" * 70,
    ],
)
def test_correct_jq_is_never_refused(expr):
    assert reading(expr) == []


def test_a_runaway_analysis_gives_up_in_silence():
    doubling = "".join(f"def f{n + 1}: f{n} | f{n}; " for n in range(30))
    assert reading(f"def f0: .; {doubling} if false then f30 else 1 end") == []


def test_the_message_for_an_ancestor_that_is_no_direct_input():
    ((_, message),) = errors([ORDER, transform("m", "1"), transform("pay", ".upstream_outputs.o")], "o -> m -> pay")
    assert message == (
        'Node "pay": `expr` reads `.upstream_outputs.o`, but "o" is not a direct input of "pay". '
        'Read `.outputs.o`, or add "o" to its `inputs`.'
    )


MAP = {"id": "m", "type": "map", "input": "[1]", "tool": "get_order", "kwargs": {"id": "A"}}
LINES = loop("l", ".upstream_outputs.o.lines")


@pytest.mark.parametrize(
    ("nodes", "wiring", "fields", "code"),
    [
        ([transform("t", ".flow_graph_kwargs.m")], "", {"input_schema": closed(n={})}, "unknown_field"),
        ([tool_node("c", "child"), transform("t", ".outputs.c.scor")], "c -> t", {}, "unknown_field"),
        (
            [tool_node("c", "http", {"url": ""}), transform("t", '.outputs.c.status == "200"')],
            "c -> t",
            {},
            "impossible_comparison",
        ),
        ([ORDER | {"return_expr": ".result.totl"}], "", {}, "unknown_field"),
        ([ORDER | {"return_expr": ".result.lines"}, transform("t", ".outputs.o[0].x")], "o -> t", {}, "unknown_field"),
        (
            [ORDER, transform("p", "{it: .outputs.o}"), transform("t", ".outputs.p.it.x")],
            "o -> p -> t",
            {},
            "unknown_field",
        ),
        ([ORDER], "", {"return_expr": ".upstream_outputs.o.x"}, "unknown_field"),
        ([ORDER, transform("t", "1")], "o -> t", {"return_expr": ".upstream_outputs.o"}, "unknown_upstream"),
        ([MAP | {"collect": "map(.totl)"}], "", {}, "unknown_field"),
        ([MAP | {"expr": "{id: .iterate.index}"}], "", {}, "unknown_field"),
        ([ORDER, LINES, transform("t", ".iterate.item.skew")], "o -> l.body -> t", {}, "unknown_field"),
        (
            [ORDER, LINES, transform("t", "1"), transform("z", ".outputs.t")],
            "o -> l.body -> t, l -> z",
            {},
            "unknown_upstream",
        ),
        ([loop("l", repeat_while=".iterate.prior_outputs[-1].x"), ORDER], "l.body -> o", {}, "unknown_field"),
        (
            [ask_node("q", {"format": "confirm"}), transform("t", '.outputs.q.answer == "yes"')],
            "q -> t",
            {},
            "impossible_comparison",
        ),
        (
            [
                ask_node("q", {"format": "select", "options": ["a"]}, expr="{question: .run.id}"),
                transform("t", '.outputs.q.answer == "b"'),
            ],
            "q -> t",
            {},
            "impossible_comparison",
        ),
        (
            [conditional("k", {"yes": "1 < 2"}), transform("t", '.outputs.k[0] == "no"')],
            "k.yes -> t",
            {},
            "impossible_comparison",
        ),
        ([ORDER | {"on_error": {"expr": ".upstream_outputs.eror"}}], "", {}, "unknown_upstream"),
        (
            [ORDER | {"on_error": {"node": "h"}}, transform("h", '.upstream_outputs.error_kind == "timeout"')],
            "",
            {},
            "impossible_comparison",
        ),
    ],
)
def test_types_reach_every_slot(nodes, wiring, fields, code):
    assert [found for found, _ in errors(nodes, wiring, **fields)] == [code]


@pytest.mark.parametrize(
    ("nodes", "wiring"),
    [
        ([ORDER | {"on_error": {"expr": "{failed: true}"}}, transform("t", ".outputs.o.failed")], "o -> t"),
        ([MAP | {"on_item_error": {"expr": '"lost"'}, "collect": 'map(. == "lost")'}], ""),
        ([ask_node("q", expr=".flow_graph_kwargs"), transform("t", ".outputs.q.answer == true")], "q -> t"),
        ([ORDER, LINES, transform("t", "[.upstream_outputs.o, .outputs.o]")], "o -> l.body -> t"),
        ([ORDER, *(transform(id, "1", on_error={"node": "h"}) for id in "ab"), transform("h", ".outputs.o")], "o -> a"),
    ],
)
def test_what_a_handler_or_an_expression_may_change_is_allowed_for(nodes, wiring):
    assert errors(nodes, wiring) == []


@pytest.mark.parametrize(
    ("node", "code", "words"),
    [
        (tool_node("a", "get_order"), "bad_arguments", 'without "id"'),
        (tool_node("a", "get_order", {"id": "A"}, expr="{idd: 1}"), "bad_arguments", 'Did you mean "id"?'),
        (tool_node("a", "get_order", {"id": "A"}, expr="{id: 1}"), "bad_arguments", "will refuse"),
        (transform("a", ".order"), "unknown_field", "under `.flow_graph_kwargs`"),
    ],
)
def test_a_likely_mistake_is_a_warning(node, code, words):
    report = check(flow([node]), CATALOG)
    ((found, message),) = [(finding.code, finding.message) for finding in report.warnings]
    assert (report.errors, found, words in message) == ([], code, True), message


def test_an_empty_slot_has_an_envelope_whose_sample_fits_it():
    document = flow([ORDER, LINES, transform("t", "{ not jq yet")], "o -> l.body -> t")
    found = envelope_of(document, CATALOG, "t", "return_expr")
    jsonschema.validate(found.sample, found.schema)
    assert found.sample["iterate"]["item"]["sku"] == "text"
    assert found.schema["properties"]["outputs"]["properties"]["o"]["properties"]["state"]["enum"] == ["open", "paid"]
    assert "error_kind" in envelope_of(document, CATALOG, "t", "on_error.expr").sample["upstream_outputs"]
    assert list(envelope_of(document, CATALOG, None, "return_expr").sample["outputs"]) == ["o", "l"]
    with pytest.raises(NotFound, match='"collect"'):
        envelope_of(document, CATALOG, "l", "expr")
