"""Findings about agents and routers."""

import pytest

from stepweave.check import check
from stepweave.check.catalog import Catalog
from stepweave.tools.builtins import BUILTINS
from support.agents import SCORE, agent, agent_map, kind, router
from support.flows import flow, transform

M = "openai:m"
LOOPING = router(M, [kind("bug")], loop={})
A, B = transform("a", "1"), transform("b", "1")


@pytest.mark.parametrize(
    ("nodes", "wiring", "codes"),
    [
        ([agent("a", "gpt")], "", ["bad_agent"]),
        ([agent("a", M, tools=["agent"])], "", ["bad_agent"]),
        ([agent("a", M, tools=["nothing"])], "", ["unknown_tool"]),
        ([agent("a", M, {"promt": "x"})], "", ["bad_arguments"]),
        ([agent("a", "bedrock:m", transport="batch")], "", ["bad_agent"]),
        ([agent_map("m", M, "[]", {"transport": "batch"})], "", ["bad_agent"]),
        ([agent_map("m", M, "[]", {"session_key": "k"}, parallel=True)], "", ["bad_agent"]),
        ([agent("a", M, session_key="{flow_run_id}/{node_id}")], "", []),
        ([agent("a", M, session_key="{node_id}-{user}")], "", ["bad_agent"]),
        ([agent_map("m", M, "[]", {"session_key": "{ user }"})], "", ["bad_agent"]),
        (
            [A | {"on_error": {"tool": "agent", "kwargs": {"model": M, "prompt": "p", "session_key": "{}"}}}],
            "",
            ["bad_agent"],
        ),
        ([agent("a", M, {"settings": {"temperature": 0}})], "", []),
        ([agent("a", M, {"settings": {"seed": 0}, "fallback_models": ["anthropic:m"]})], "", ["ignored_setting"]),
        ([agent("a", M), transform("b", ".outputs.a.n")], "a -> b", ["unknown_field"]),
        (
            [agent("a", M, output_schema=SCORE), transform("b", '.outputs.a.n == "1"')],
            "a -> b",
            ["impossible_comparison"],
        ),
        ([router(M, [kind("bugs")])], "", ["bad_routes"]),
        ([router(M, [{"key": "k", "when": "true", "guard": "true"}])], "", ["bad_routes"]),
        ([router(M, [{"key": "k", "when": ".upstream_outputs.r.bugs != null"}])], "", ["unknown_field"]),
        ([router(M, [kind("bug"), kind("bug") | {"key": "again"}], match="first")], "", ["shadowed_route"]),
        ([router(M, [kind("bug")], turn_fields={"t": 5})], "", ["schema"]),
        ([router(M, [kind("bug")]), A], "r -> a", ["bad_routes"]),
        ([router(M, [kind("bug")]), A], "r__result -> a", ["unknown_node"]),
        ([LOOPING, A, B], "r.bug -> a, r.bug -> b", ["bad_loop"]),
        ([LOOPING, A, B], "r.bug -> a, r__result -> b, a -> b", ["bad_loop"]),
        ([LOOPING | {"loop": {"while": "true", "parallel": True}}], "", ["bad_loop"]),
        ([LOOPING, transform("a", ".iterate.item.txt")], "r.bug -> a", ["unknown_field"]),
        (
            [LOOPING, A, transform("b", '.upstream_outputs["r__result"].bill')],
            "r.bug -> a, r__result -> b",
            ["unknown_field"],
        ),
        (
            [LOOPING, A, transform("b", "[.outputs.r.bug, .outputs.r__result.bug[0]]", inputs=["r__result"])],
            "r.bug -> a",
            [],
        ),
    ],
)
def test_a_finding(nodes, wiring, codes):
    report = check(flow(nodes, wiring), Catalog(BUILTINS))
    assert [finding.code for finding in report.errors + report.warnings] == codes
    assert "__loop" not in repr(report.errors + report.warnings)
