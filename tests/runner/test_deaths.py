"""An execution that dies fails its run."""

import pytest

from stepweave import Unavailable
from stepweave.compiler import fusion
from stepweave.compiler.cursor import Broken
from stepweave.runner import interpreter
from stepweave.runs import closing, control, lists
from support.flows import ask_node, flow, loop, transform

ASK = {"tool": "ask", "kwargs": {"question": "Seen?"}}


def test_passing_the_history_limit_fails_the_run_and_runs_its_handler(local_engine, probe, monkeypatch):
    monkeypatch.setattr(interpreter, "HISTORY_EVENTS", 60)
    monkeypatch.setattr(fusion, "LONGEST", 1)
    ids = [f"n{number}" for number in range(20)]
    handler = probe.handler("told", ".upstream_outputs.error_kind")
    run = local_engine.failed(flow([transform(id, "1") for id in ids], " -> ".join(ids), on_error=handler))
    assert (run.error.kind, run.error.handled, probe.told.values) == ("limit", "limit", ["limit"])
    assert run.nodes["n19"].status == "cancelled"


def test_the_death_of_a_loops_execution_fails_the_run(local_engine):
    def break_the_body(event, invoke):
        if event.get("node") == "body":
            raise Broken
        return invoke()

    local_engine.deliveries.tamper = break_the_body
    nodes = [loop("each", "[1]"), transform("body", "1")]
    error = local_engine.failed(flow(nodes, "each.body -> body", on_error={"expr": '"told"'})).error
    assert (error.kind, error.handled) == ("unknown", "told")


@pytest.mark.parametrize("second", ["", "-lanes"], ids=["reported twice", "another execution"])
def test_a_second_death_does_not_cut_the_flows_handler_short(engine, second):
    run = engine.launch(flow([ask_node("q")], on_error=ASK))
    engine.until(run, "waiting")
    control.execution_died(engine.services, run, "unknown", "First.", execution=run)
    question = engine.open_asks(run)["Seen?"]
    control.execution_died(engine.services, run, "unknown", "Second.", execution=run + second)
    engine.reply(question, "yes")
    error = engine.until(run, "failed").error
    assert (error.message, error.handled["answer"]) == ("First.", "yes")


def test_the_run_fails_without_its_handler_if_that_dies_too(engine):
    run = engine.launch(flow([ask_node("q")], on_error=ASK))
    engine.until(run, "waiting")
    control.execution_died(engine.services, run, "unknown", "First.", execution=run)
    engine.open_asks(run)
    control.execution_died(engine.services, run, "unknown", "Second.", execution=closing.last_execution(run))
    assert (engine.get(run).status, engine.get(run).error.handled) == ("failed", None)
    assert [event.type for event in lists.list_events(engine.services, run).items].count("ask_withdrawn") == 2


def test_a_run_goes_on_if_its_death_could_not_be_recorded(local_engine, probe, monkeypatch):
    """A disk that stays full outlasts a task's retries, and also refuses the report of that."""
    full = [True]

    def refuse(*_):
        full.clear()
        raise Unavailable("The disk is full.")

    def deliver(_, invoke):
        if full:
            raise Unavailable("The disk is full.")
        return invoke()

    monkeypatch.setattr(interpreter, "_pause", lambda *_: 0)
    monkeypatch.setattr(control, "execution_stopped", refuse)
    local_engine.deliveries.tamper = deliver
    assert (local_engine.succeeded(flow([probe.node("a", "1")])).result, len(probe.a.calls), full) == (1, 1, [])
