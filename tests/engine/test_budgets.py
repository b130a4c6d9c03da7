"""A run passes its budget by at most one call, however many it makes at once. Each reply costs $0.013."""

import threading

import pytest

from stepweave import Unavailable
from stepweave.llm import live
from stepweave.nodes.agent import batch_keeper
from support.agents import agent, agent_map
from support.driver import eventually
from support.flows import ask_node, flow, tool_node, transform
from support.models import Status

locally = pytest.mark.parametrize("engine", ["local"], indirect=True)
SHORT = {"settings": {"max_tokens": 10}}


def mapped(model, count, arguments=None, **fields):
    return flow([agent_map("m", model, f"[range({count})]", arguments, parallel=True, **fields)])


@pytest.mark.parametrize("transport", ["live", "batch"])
def test_a_parallel_map_stops_within_one_call(engine, models, transport):
    model = models.price(models.script("ok"))
    count = 60 if engine.backend == "local" else 4
    each = 0.013 if transport == "live" else 0.0065
    run = engine.until(engine.launch(mapped(model, count), budget_usd=1.5 * each, transport=transport), "failed")
    assert (run.error.kind, len(models.seen(model)), run.usage.cost_usd) == ("limit", 2, 2 * each)


@locally
def test_branches_and_sub_flows_share_it(engine, models):
    model = models.price(models.script("ok"))
    child = engine.upload(flow([agent("a", model), agent("b", model)])).name
    run = engine.launch(flow([agent("own", model), *(tool_node(id, child) for id in "xyz")]), budget_usd=0.02)
    assert (engine.until(run, "failed").usage.cost_usd, len(models.seen(model))) == (0.026, 2)


@locally
def test_calls_that_fit_run_side_by_side_and_those_that_wait_all_get_their_turn(engine, models):
    together = threading.Barrier(3, timeout=30)
    model = models.price(models.script(lambda _: str(together.wait())))
    # Each reserves a little over $1.
    run = engine.until(engine.launch(mapped(model, 12, SHORT), budget_usd=2.9), "succeeded")
    assert (sorted(run.result), run.usage.cost_usd) == (sorted("012" * 4), pytest.approx(0.156))
    assert engine.sql("SELECT FROM stepweave.reservations WHERE root = %s", run.id) == []


@locally
def test_a_batch_holds_as_many_as_fit_and_the_rest_follow(engine, models):
    model = models.price(models.script("ok"))
    run = engine.launch(mapped(model, 5, SHORT), budget_usd=1.4, transport="batch")
    assert engine.result(run) == ["ok"] * 5
    assert models.batches(model)[0].size == 3


@locally
def test_a_call_that_fails_or_whose_handler_dies_gives_its_room_back(engine, models, monkeypatch):
    ask, died = live.ask, []

    def die_once(*arguments, **more):
        if not died:
            died.append(True)
            raise Unavailable("The function died.")
        return ask(*arguments, **more)

    monkeypatch.setattr(live, "ask", die_once)
    model = models.price(models.script(Status(400), "ok"))
    run = engine.launch(mapped(model, 3, on_item_error={"expr": '"lost"'}), budget_usd=1)
    assert sorted(engine.result(run)) == ["lost", "ok", "ok"]


def raced(model, rival):
    """A batch call holds the whole budget, and a live one waits for room. Answering the ask cancels the batch call."""
    nodes = [rival, ask_node("stop"), transform("j", "1", wait={"quorum": 1, "cancel_rest": True}), agent("b", model)]
    return flow(nodes, "a -> j, stop -> j, j -> b")


@locally
@pytest.mark.parametrize("ran", [False, True])
@pytest.mark.parametrize("mapping", [False, True])
def test_a_cancelled_branch_gives_its_room_back_and_is_charged_what_its_batch_ran(engine, models, mapping, ran):
    slow, quick = (models.price(models.script("ok")) for _ in range(2))
    models.hold(slow)
    rival = agent_map("a", slow, "[1, 2]", parallel=True) if mapping else agent("a", slow, transport="batch")
    document = raced(quick, rival)
    document["nodes"][-1]["transport"] = "live"
    run = engine.launch(document, budget_usd=1, transport="batch")
    eventually(lambda: engine.sql("SELECT FROM stepweave.batches WHERE root = %s AND status = 'submitted'", run))
    if ran:
        models.batches(slow)[0].outruns_cancel = True
    engine.reply(engine.until(run, "waiting").asks[0], "now")
    assert (engine.result(run), models.batches(slow)[0].cancelled) == ("ok", True)
    (spent,) = engine.sql("SELECT cost_usd FROM stepweave.spending WHERE root = %s", run)
    assert spent.cost_usd == pytest.approx(0.013 + 0.0065 * ran)


@locally
def test_a_call_that_is_cancelled_before_its_batch_is_submitted_gives_its_room_back(engine, models, monkeypatch):
    monkeypatch.setattr(batch_keeper, "_step", lambda *_: 3600)
    model = models.price(models.script("ok"))
    run = engine.launch(raced(model, agent("a", model, transport="batch")), budget_usd=1)
    engine.reply(engine.until(run, "waiting").asks[0], "now")
    assert (engine.result(run), models.batches(model)) == ("ok", [])
