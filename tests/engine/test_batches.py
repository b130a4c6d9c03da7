"""Model calls that go as a provider's batch."""

import json
import re

import pytest

import stepweave
from stepweave import Unavailable
from stepweave.llm import batches
from stepweave.nodes.agent import batch_keeper
from support.agents import SCORE, agent, agent_map
from support.driver import Driver, eventually
from support.flows import flow, tool_node
from support.models import Status

BATCH = {"transport": "batch"}


def echo(request):
    number = int(re.search(r"item (\d+)", json.dumps(request))[1])
    return Status(400) if number == 7 else f"reply {number}"


def sizes(models, model):
    return [batch.size for batch in models.batches(model)]


@pytest.mark.parametrize(
    ("engine", "provider"), [("local", "openai"), ("local", "anthropic"), ("moto", "openai")], indirect=["engine"]
)
def test_200_items_go_as_one_batch_and_come_back_to_their_slots(engine, models, provider):
    model, handler = models.script(echo, provider=provider), {"expr": ".upstream_outputs.error_kind"}
    models.hold(model)
    run = engine.launch(flow([agent_map("m", model, "[range(200)]", BATCH, parallel=True, on_item_error=handler)]))
    eventually(lambda: models.batches(model), "the batch", 120)
    assert engine.get(run).status == "waiting"
    models.release(model)
    assert engine.result(run) == ["bad_input" if n == 7 else f"reply {n}" for n in range(200)]
    assert (sizes(models, model), engine.get(run).usage.input_tokens) == ([200], 1990)


def test_a_runs_default_gathers_sub_flows_and_leaves_sequential_loops_live(engine, models):
    batched, live = models.script({"n": "x"}, {"n": 1}, provider="anthropic"), models.script("live")
    child = engine.upload(flow([agent("a", batched, output_schema=SCORE)])).name
    nodes = [
        agent_map("one_by_one", live, "[1, 2]"),
        tool_node("m", child, type="map", input="[1, 2, 3]", parallel=True),
    ]
    result = engine.result(engine.launch(flow(nodes), **BATCH))
    assert result == {"one_by_one": ["live"] * 2, "m": [{"n": 1}] * 3}
    assert (sizes(models, batched), sizes(models, live)) == ([3, 1], [])


def test_an_item_that_meets_an_outage_goes_to_its_fallback(engine, models):
    down, spare = models.script(Status(503)), models.script("spare", provider="anthropic")
    assert engine.succeeded(flow([agent("a", down, {"fallback_models": [spare]}, **BATCH)])).result == "spare"
    assert (sizes(models, down), sizes(models, spare)) == ([1], [1])


def test_aborting_the_run_cancels_its_batch(engine, models):
    models.hold(model := models.script("late"))
    run = engine.launch(flow([agent("a", model, **BATCH)]))
    (batch,) = eventually(lambda: models.batches(model))
    eventually(lambda: engine.sql("SELECT FROM stepweave.batches WHERE root = %s AND status = 'submitted'", run))
    engine.abort(run)
    assert eventually(lambda: batch.cancelled)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_crash_after_submitting_finds_the_batch_again(engine, models, monkeypatch, provider):
    def submit_and_die(*arguments, submit=batches.submit):
        submit(*arguments)
        raise Unavailable("The function died.")

    monkeypatch.setattr(batches, "submit", submit_and_die)
    monkeypatch.setattr(batch_keeper, "_SUBMITTING_SECONDS", 0)
    model = models.script("ok", provider=provider)
    assert (engine.succeeded(flow([agent("a", model, **BATCH)])).result, sizes(models, model)) == ("ok", [1])


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_a_new_runner_goes_on_polling(engine, models, new_database):
    url = new_database()
    models.hold(model := models.script("ok"))
    with stepweave.local(url, []) as first:
        run = (driver := Driver(first.services, "local", None)).launch(flow([agent("a", model, **BATCH)]))
        eventually(lambda: driver.sql("SELECT FROM stepweave.batches WHERE status = 'submitted'"))
    models.release(model)
    with stepweave.local(url, []) as second:
        assert (second.wait(run, ended=True, timeout=60).result, sizes(models, model)) == ("ok", [1])
