"""What an agent makes of replies that are unfinished, paused, or hold several calls."""

import json

import pytest

from stepweave import ToolError
from stepweave.runs import usage
from support.agents import SCORE, agent
from support.flows import flow
from support.models import Call, Status, Turn

TWICE = {"max_attempts": 2, "backoff_seconds": 0}
local_only = pytest.mark.parametrize("engine", ["local"], indirect=True)


def reasons(engine, run):
    return [call.message.get("finish_reason") for call in usage.list_calls(engine.services, run.id).items]


def test_a_cut_off_reply_fails_is_costed_and_is_asked_for_again_by_a_retry(engine, models, probe):
    model = models.price(models.script(Turn("Half", [Call("probe", {"label": probe.label("p")})], "length"), "Whole"))
    run = engine.failed(flow([agent("a", model, tools=["probe"], session_key="k")]))
    assert (run.error.kind, "`max_tokens`" in run.error.message, run.usage.cost_usd) == ("limit", True, 0.013)
    assert (reasons(engine, run), probe.p.calls) == (["length"], [])
    assert engine.retry(run.id).result == "Whole"
    first, second = models.seen(model)
    assert first == second


@local_only
def test_a_refusal_says_why_and_the_nodes_retry_asks_again(engine, models):
    refusal = Turn("I will not.", ending="refusal")
    error = engine.failed(flow([agent("a", models.script(refusal))])).error
    assert (error.kind, "refused to answer: I will not." in error.message) == ("upstream_error", True)
    run = engine.succeeded(flow([agent("a", models.script(refusal, "Fine"), retry=TWICE)]))
    assert (run.result, reasons(engine, run)) == ("Fine", ["refusal", "stop"])


@local_only
def test_a_paused_turn_goes_on_and_a_broken_stream_is_tried_again(engine, models):
    replies = Turn("One. ", ending="paused"), Turn("Tw", ending="interrupted"), "Two.", "Next"
    model = models.script(*replies, provider="anthropic", id="claude-haiku-4-5")
    name = engine.upload(flow([agent("a", model, retry=TWICE, session_key="k")])).name
    run = engine.succeeded(name)
    assert (run.result, reasons(engine, run)) == ("One. Two.", ["paused", "interrupted", "stop"])
    engine.succeeded(name)
    *_, resumed, later = ([one["content"][0]["text"] for one in body["messages"]] for body in models.seen(model))
    assert (resumed, later) == (["hello", "One. "], ["hello", "One. Two.", "hello"])


@local_only
def test_a_call_after_the_answer_is_made_and_remembered(engine, models, probe):
    model = models.script([Call("Score", {"n": 1}), Call("probe", {"label": probe.label("p")})], {"n": 2})
    name = engine.upload(flow([agent("a", model, tools=["probe"], output_schema=SCORE, session_key="k")])).name
    assert ([engine.succeeded(name).result for _ in range(2)], len(probe.p.calls)) == ([{"n": 1}, {"n": 2}], 1)
    assert probe.label("p") in json.dumps(models.seen(model)[1]["messages"])


@local_only
def test_an_answer_beside_a_call_that_failed_is_asked_for_again(engine, models, probe):
    probe.p.raises(ToolError("declined"))
    model = models.script([Call("Score", {"n": 1}), Call("probe", {"label": probe.label("p")})], {"n": 0})
    assert engine.succeeded(flow([agent("a", model, tools=["probe"], output_schema=SCORE)])).result == {"n": 0}
    assert "declined" in json.dumps(models.seen(model)[1])


@local_only
def test_a_server_that_ignores_a_forced_tool_is_held_to_the_schema_at_last(engine, models):
    model = models.script(lambda body: {"n": 1} if "response_format" in body else "It is one.")
    assert engine.succeeded(flow([agent("a", model, tools=["add"], output_schema=SCORE)])).result == {"n": 1}


def test_extra_body_goes_only_to_its_own_provider(engine, models):
    first = models.script(Status(408), provider="bedrock", id="us.anthropic.claude-sonnet-4-5-20250929-v1:0")
    same, other = models.script(Status(409), provider="bedrock"), models.script("ok")
    extra = {"guardrailConfig": {"guardrailIdentifier": "g1", "guardrailVersion": "1"}}
    node = agent("a", first, {"fallback_models": [same, other], "settings": {"extra_body": extra}})
    assert engine.succeeded(flow([node])).result == "ok"
    assert ["guardrailConfig" in models.seen(model)[0] for model in (first, same, other)] == [True, True, False]
