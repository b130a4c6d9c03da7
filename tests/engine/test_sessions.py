"""Whose session it is, what it holds, and how it is kept within a model's window."""

import json

import pytest

from stepweave.access import keys
from stepweave.access.principal import ADMIN
from stepweave.db.migrate import migrations
from stepweave.llm.messages import Prompt, Reply, Request, ToolCall, ToolResult
from stepweave.nodes.agent import trimming
from support.agents import agent
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.models import Call, Status

locally = pytest.mark.parametrize("engine", ["local"], indirect=True)
TOO_LONG = Status(400, message="prompt is too long: 250000 tokens > 200000 maximum")


def knows(models, model, word):
    return [word in json.dumps(request) for request in models.seen(model)]


def test_off_a_channel_each_sender_has_a_session_also_in_a_sub_flow(engine, models):
    model = models.script("card 4242", "ok")
    child = engine.upload(flow([agent("a", model, session_key="chat")])).name
    name = engine.upload(flow([tool_node("sub", child)])).name
    for input in ({"sender": "carol"}, {"sender": "dave"}, {}, {"sender": "carol"}):
        engine.succeeded(name, input)
    assert knows(models, model, "4242") == [False, False, False, True]


@locally
def test_each_key_has_a_session(engine, models):
    model = models.script("card 4242", "ok")
    name = engine.upload(flow([agent("a", model, session_key="chat")])).name
    made = [keys.create(engine.services, fresh_name(), "caller", None, by="admin").key for _ in range(2)]
    shop, other = (keys.holder(engine.services, key) for key in made)
    for by in (shop, other, ADMIN, None, shop):
        engine.result(engine.start(name, by=by))
    assert knows(models, model, "4242") == [False, False, False, False, True]


@locally
def test_a_key_from_expr_parts_users_and_may_hold_no_unknown_placeholder(engine, models):
    model = models.script("card 4242", "ok")
    name = engine.upload(flow([agent("a", model, expr="{session_key: .flow_graph_kwargs.user}")])).name
    for user in ("carol", "dave", "carol"):
        engine.succeeded(name, {"user": user})
    assert "no placeholder" in engine.failed(name, {"user": "{user}"}).error.message
    assert knows(models, model, "4242") == [False, False, True]


def test_the_next_turn_sees_a_parked_call_as_pending_and_later_its_outcome(engine, models):
    refund = engine.upload(flow([ask_node("manager", return_expr='"refund paid"')])).name
    model = models.script(Call(refund, {}), "Not yet.", "It is done.", "Bye.")
    name = engine.upload(flow([agent("a", model, tools=[refund], session_key="k")])).name
    parked = engine.until(engine.start(name), "waiting")
    engine.succeeded(name)
    engine.reply(parked.asks[0], "yes")
    engine.result(parked.id)
    engine.succeeded(name)
    assert knows(models, model, "still pending") == [False, True, False, False]
    told = [message["content"] for message in models.seen(model)[-1]["messages"]]
    assert told == ["hello", "Not yet.", "hello", None, "refund paid", "It is done.", "hello"]


@locally
def test_the_next_turn_knows_what_a_failed_or_aborted_turn_did(engine, models, probe):
    pay = Call("probe", {"label": probe.label("pay"), "value": "paid 900"})
    model = models.script(pay, Status(400), Call("ask", {"question": "Sure?"}), "ok")
    name = engine.upload(flow([agent("a", model, tools=["probe", "ask"], session_key="k")])).name
    engine.failed(name)
    engine.abort(engine.until(engine.start(name), "waiting").id)
    engine.succeeded(name)
    told = [message["content"] for message in models.seen(model)[-1]["messages"] if message["role"] == "tool"]
    assert (told[0], "interrupted" in told[1]) == ("paid 900", True)


@locally
def test_a_huge_result_is_shortened_and_evicts_nothing(engine, models):
    big = engine.upload(flow([transform("a", '"first;" + "row;" * 200000 + "last"')])).name
    model = models.script("walrus", Call(big, {}), "ok")
    name = engine.upload(flow([agent("a", model, tools=[big], session_key="k")])).name
    for _ in range(3):
        engine.succeeded(name)
    assert knows(models, model, "walrus") == [False, True, True, True]
    for request in models.seen(model)[2:]:
        (result,) = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        assert (result[:6], "left out" in result, result[-4:], len(result) < 400_000) == ("first;", True, "last", True)


@locally
@pytest.mark.filterwarnings("ignore:Model .openai.gpt-4. is deprecated")
def test_a_session_is_cut_to_its_models_window(engine, models):
    model = models.script(lambda request: f"n{len(models.seen(model))} " + "x" * 2500, id="gpt-4")  # 8,192 tokens
    name = engine.upload(flow([agent("a", model, session_key="k")])).name
    for _ in range(8):
        engine.succeeded(name)
    kept = [message["content"][:2] for message in models.seen(model)[-1]["messages"] if message["role"] == "assistant"]
    assert kept == ["n4", "n5", "n6", "n7"]


@pytest.mark.parametrize(("engine", "transport"), [("local", "live"), ("local", "batch")], indirect=["engine"])
def test_a_session_shrinks_until_the_model_takes_it(engine, models, transport):
    def picky(request):
        return TOO_LONG if len(json.dumps(request["messages"])) > 2500 else "x" * 1000

    model = models.script(picky, provider="anthropic")
    name = engine.upload(flow([agent("a", model, session_key="k", expr=".flow_graph_kwargs")])).name
    for last in (False, False, False, True):
        engine.succeeded(name, {"transport": transport} if last else {})
    assert len(models.seen(model)[-1]["messages"]) > 1
    assert engine.failed(name, {"prompt": "y" * 3000}).error.kind == "limit"
    engine.succeeded(name)


def test_the_longest_results_give_way_first_and_then_the_oldest_exchanges():
    def exchange(name, length):
        call = ToolCall(name, "t", "{}")
        return [Prompt(name), Reply("", [call]), ToolResult(name, "t", "é" * (length // 2)), Reply("ok")]

    session = [exchange("a", 100), exchange("b", 90_000), exchange("c", 3000)]
    for room, names in [(200_000, "abc"), (20_000, "abc"), (600, "bc"), (0, "")]:
        kept = trimming.fitted(session, room)
        assert ("".join(one.text for one in kept if isinstance(one, Prompt)), trimming.size(kept) <= room) == (
            names,
            True,
        )
    assert [len(one.content) for one in trimming.fitted(session, 20_000) if isinstance(one, ToolResult)][::2] == [
        50,
        1500,
    ]


@locally
@pytest.mark.parametrize("sender", ["Zoë \\", 7, None])
def test_the_migration_gives_a_stored_exchange_to_its_sender(engine, models, sender):
    model = models.script("card 4242", "ok")
    name = engine.upload(flow([agent("a", model, session_key="chat")])).name
    run = engine.succeeded(name, {"sender": sender, "odd": "\0\ud800\\u0000"})
    engine.sql("UPDATE stepweave.exchanges SET sender = '' WHERE run = %s", run.id)
    text = dict(migrations())[17]
    engine.sql(text[text.index("CREATE FUNCTION") : text.index("CREATE INDEX")])
    for one in ("dave", sender):
        engine.succeeded(name, {"sender": one})
    assert knows(models, model, "4242") == [False, False, True]


@locally
@pytest.mark.parametrize("nested", [False, True])
def test_the_session_of_a_run_goes_on_in_its_retry(engine, models, nested):
    model = models.script("walrus", Status(400), "ok")
    document = flow([agent(id, model, session_key="{flow_run_id}") for id in "ab"], "a -> b")
    name = engine.upload(flow([tool_node("sub", engine.upload(document).name)]) if nested else document).name
    engine.result(engine.retry(engine.failed(name).id).id)
    engine.succeeded(name)
    assert knows(models, model, "walrus") == [False, True, True, False, False]


@locally
def test_a_call_of_a_cancelled_agent_is_not_pending(engine, models):
    model = models.script(Call("ask", {"question": "Sure?"}), "ok")
    first, second = (agent(id, model, tools=["ask"], session_key="k") for id in "ab")
    race = transform("j", "1", wait={"quorum": 1, "cancel_rest": True})
    run = engine.launch(flow([first, ask_node("stop"), race, second], "a -> j, stop -> j, j -> b"))
    engine.reply(next(ask for ask in engine.until(run, "waiting").asks if ask.node == "stop"), "now")
    engine.result(run)
    assert knows(models, model, "was interrupted") == [False, True]


@pytest.mark.parametrize(("count", "argument", "result"), [(1, 90_000, 10), (12, 10, 5000)])
def test_an_exchange_with_long_arguments_or_many_results_evicts_nothing(count, argument, result):
    calls = [ToolCall(str(n), "t", json.dumps({"text": "a" * argument})) for n in range(count)]
    busy = [Prompt("busy"), Reply("", calls), *(ToolResult(call.id, "t", "r" * result) for call in calls), Reply("ok")]
    kept = trimming.fitted([[Prompt("old"), Reply("ok")], busy], 12_000)
    assert [one.text for one in kept if isinstance(one, Prompt)] == ["old", "busy"]
    assert trimming.size(kept) <= 12_000
    assert [type(json.loads(call.arguments)) for call in kept[3].calls] == [dict] * count


def test_each_halving_sends_less_until_the_session_is_gone():
    calls = [ToolCall(str(n), "t", "{}") for n in range(100)]
    busy = [Prompt("busy"), Reply("", calls), *(ToolResult(call.id, "t", "r") for call in calls), Reply("ok")]
    session, request = [busy, [Prompt("last"), Reply("x" * 500)]], Request("", [Prompt("hello")])
    sizes = [trimming.size(trimming.with_session(request, session, 100_000, n).messages[:-1]) for n in range(6)]
    assert (sizes[-1], [one for one in sizes if one]) == (0, sorted({*sizes} - {0}, reverse=True))
