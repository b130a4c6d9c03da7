"""A call under way holds no thread, ends with an abort, and is not made again because its commit failed."""

import socket
import threading
from contextlib import ExitStack

import pytest

from stepweave import ToolError, Unavailable
from stepweave.db.database import Database
from support.agents import agent, agent_map
from support.driver import eventually
from support.flows import flow, tool_node
from support.models import Call
from support.probes import PATIENCE
from support.web import Site

locally = pytest.mark.parametrize("engine", ["local"], indirect=True)


@pytest.fixture
def held(models):
    """A model that answers once `go` is set."""
    go = threading.Event()
    yield models.script(lambda _: go.wait(PATIENCE) and "ok"), go
    go.set()


@locally
def test_more_model_calls_wait_than_the_runner_has_threads(engine, models, held):
    (model, go), interpreter = held, engine.services.backend.interpreter
    run = engine.launch(flow([agent_map("m", model, "[range(270)]", parallel=True, max_concurrency=270)]))
    eventually(lambda: len(models.seen(model)) == 270 and not interpreter.busy_threads, "270 calls and no thread")
    go.set()
    assert (engine.result(run), len(models.seen(model))) == (["ok"] * 270, 270)


@locally
def test_an_abort_ends_a_model_call(engine, models, held):
    interpreter = engine.services.backend.interpreter
    run = engine.launch(flow([agent("a", held[0])]))
    eventually(lambda: models.seen(held[0]) and interpreter.calls_under_way)
    engine.abort(run)
    eventually(lambda: not interpreter.calls_under_way, "the call to end", PATIENCE / 2)


@locally
def test_an_abort_ends_a_call_that_an_item_began_as_its_run_was_being_stopped(engine, models, held, monkeypatch):
    backend, stops = engine.services.backend, []
    run = engine.launch(flow([agent_map("m", held[0], "[1]")]))
    eventually(lambda: models.seen(held[0]) and backend.interpreter.calls_under_way)
    with monkeypatch.context() as patch:
        patch.setattr(backend, "stop", lambda *stop: stops.append(stop))
        engine.abort(run)
    [item] = {stop for stop in stops if stop[1] != run}
    backend.stop(*item)
    eventually(lambda: not backend.interpreter.calls_under_way, "the call to end", PATIENCE / 2)
    backend.stop(item[0], run)


@locally
def test_an_agent_starts_no_further_call_once_the_runner_is_stopping(engine, models, probe, monkeypatch):
    backend = engine.services.backend
    probe.first.block()
    model = models.script([Call("probe", {"label": probe.label(name)}) for name in ("first", "second")], "done")
    run = engine.launch(flow([agent("a", model, tools=["probe"])]))
    eventually(lambda: probe.first.calls)
    backend.interpreter.stop(run)
    monkeypatch.setattr(backend, "closing", True)
    probe.first.release()
    assert backend.interpreter.scheduler.drain(PATIENCE)
    assert probe.counts("first second") == {"first": 1, "second": 0}
    engine.abort(run)


@locally
def test_http_calls_wait_without_threads_and_an_abort_closes_them(engine, monkeypatch):
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as stack:
        server.settimeout(PATIENCE)
        node = tool_node("m", "http", {"url": f"http://127.0.0.1:{server.getsockname()[1]}"})
        run = engine.launch(
            flow([node | {"type": "map", "input": "[range(20)]", "parallel": True, "max_concurrency": 20}])
        )
        connections = [stack.enter_context(server.accept()[0]) for _ in range(20)]
        eventually(lambda: not engine.services.backend.interpreter.busy_threads, "no thread")
        for connection in connections:
            connection.settimeout(PATIENCE)
            assert connection.recv(65_536).startswith(b"GET /")
        engine.abort(run)
        assert {connection.recv(1) for connection in connections} == {b""}


@locally
def test_a_reply_that_comes_after_its_run_has_failed_is_kept(engine, models, held, probe):
    model, go = held
    probe.bad.block().raises(ToolError("no", kind="conflict"))
    run = engine.launch(flow([agent("a", model), probe.node("bad", "1")]))
    eventually(lambda: models.seen(model))
    probe.bad.release()
    engine.until(run, "failed")
    go.set()
    eventually(lambda: engine.get(run).usage.input_tokens)
    assert (engine.retry(run).result, len(models.seen(model))) == ({"a": "ok", "bad": 1}, 1)


@pytest.fixture
def failing_commits(monkeypatch):
    """Each kind of statement that records a result fails twice."""
    rows, transaction, left = Database.all, Database.transaction, {}

    def refuse(name):
        if left.setdefault(name, 2):
            left[name] -= 1
            raise Unavailable("The disk is full.")

    def all(self, name, /, **values):
        if name.startswith(("journal.end_", "agents.add_step")):
            refuse(name)
        return rows(self, name, **values)

    def locked(self):
        if left.get("armed"):
            refuse("transaction")
        return transaction(self)

    monkeypatch.setattr(Database, "all", all)
    monkeypatch.setattr(Database, "transaction", locked)
    return left


def test_a_result_is_kept_until_it_can_be_committed(engine, models, probe, failing_commits):
    model = models.script(Call("probe", {"label": probe.label("inner")}), "done")
    nodes = [probe.node("a", "now"), probe.map("m", "[1, 2]"), agent("z", model, tools=["probe"])]
    run = engine.succeeded(flow(nodes, "a -> m -> z"))
    assert (run.nodes["a"].output, probe.counts("a m inner")) == (probe.a.values[0], {"a": 1, "m": 2, "inner": 1})
    assert (len(models.seen(model)), set(failing_commits.values())) == (2, {0})


def test_so_is_the_answer_to_an_http_call(engine, monkeypatch, failing_commits):
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    with Site() as site:
        site.pages["/"] = (200, {}, "made")
        run = engine.succeeded(flow([tool_node("a", "http", {"url": site.url, "method": "POST"})]))
    assert (run.result["body"], len(site.seen), set(failing_commits.values())) == ("made", 1, {0})


@locally
def test_so_is_a_failure(engine, probe, failing_commits):
    probe.a.raises(lambda _: failing_commits.update(armed=True) or ToolError("no", kind="conflict"))
    assert (engine.failed(flow([probe.node("a")])).error.message, len(probe.a.calls)) == ("no", 1)
    assert failing_commits["transaction"] == 0
