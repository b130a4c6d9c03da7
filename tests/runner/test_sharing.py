"""Several runners on one database, and a database that goes away."""

import threading
from contextlib import closing

import psycopg
import pytest

from stepweave.db.session import Session
from stepweave.postgres.server import Server
from support.driver import eventually
from support.flows import ask_node, flow, transform


def asks_then_calls(probe):
    return flow([ask_node("q"), probe.node("after", ".upstream_outputs.q.answer")], "q -> after")


def owner(engine, run):
    return engine.services.db.one("runs.state", run=run).owner


def test_an_answer_through_one_runner_wakes_the_run_of_another(new_database, runner, probe):
    url = new_database()
    with runner(url) as first, runner(url, tools=[]) as second:
        run = first.launch(asks_then_calls(probe))
        first.until(run, "waiting")
        second.reply(second.open_asks(run)["q"], "go")
        assert (second.result(run), probe.after.values) == ("go", ["go"])
        assert owner(second, run) == first.services.backend.owner


def test_a_runner_without_the_tools_leaves_a_run_alone(new_database, runner, probe, caplog):
    url = new_database()
    with runner(url) as first:
        run = first.launch(asks_then_calls(probe))
        question = first.until(run, "waiting").asks[0]
    with runner(url, tools=[]) as toolless:
        toolless.reply(question, "go")
        eventually(lambda: 'left for a runner that has the tools "probe"' in caplog.text)
        assert (owner(toolless, run), toolless.get(run).status) == (first.services.backend.owner, "running")
        with runner(url):
            assert (toolless.result(run), probe.after.values) == ("go", ["go"])


@pytest.mark.parametrize("resume", [True, "all"])
def test_a_run_whose_tool_has_gone_fails_once_it_needs_it(new_database, runner, probe, resume):
    url = new_database()
    with runner(url) as first:
        run = first.until(first.launch(asks_then_calls(probe)), "waiting")
    with runner(url, tools=[], resume=resume) as toolless:
        # A server takes the run unasked. A program does so when it waits for the run.
        (toolless.reply if resume == "all" else lambda ask, text: toolless.answer(ask.id, text))(run.asks[0], "go")
        error = toolless.until(run.id, "failed").error
        assert (error.node, error.kind) == ("after", "not_found")
    with runner(url) as mended:
        assert mended.retry(run.id).result == "go"


def test_runs_outlive_a_restart_of_postgres(tmp_path, runner, probe):
    probe.busy.block()
    with runner(None, data=tmp_path) as engine, closing(Server(tmp_path / "postgres")) as server:
        parked = engine.launch(asks_then_calls(probe))
        busy = engine.launch(flow([probe.map("busy", "[0, 1, 2]")]))
        question = engine.until(parked, "waiting").asks[0]
        probe.busy.release(0)
        probe.busy.await_calls(2)
        server.stop()
        probe.busy.release()
        server.adopt_or_start()
        engine.reply(question, "go")
        assert (engine.result(parked), engine.result(busy)) == ("go", [0, 1, 2])
    # The item whose result found no database may be called again, under its key.
    assert (probe.busy.values.count(0), len({call.key for call in probe.busy.calls})) == (1, 3)


def test_a_run_started_while_the_runner_reconnects_is_not_dropped(new_database, runner, probe, monkeypatch):
    url, started, reconnected, query = new_database(), [], threading.Event(), Session.all

    def start_just_after_the_census(session, name, /, **values):
        rows = query(session, name, **values)
        if name == "runners.owned":
            started.append(engine.launch(flow([probe.node("a"), transform("b", "1")], "a -> b")))
            probe.a.await_calls()
        elif started and name == "runners.too_old" and values["runner"] == engine.services.backend.owner:
            reconnected.set()
        return rows

    probe.a.block()
    with runner(url) as engine, psycopg.connect(url, autocommit=True) as admin:
        monkeypatch.setattr(Session, "all", start_just_after_the_census)
        admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database ON oid = database"
            " WHERE locktype = 'advisory' AND datname = current_database()"
        )
        eventually(reconnected.is_set)
        probe.a.release()
        assert engine.wait(started[0], timeout=20).result == 1


def test_runs_stop_before_the_runner_waits_for_its_turns(new_database, runner, probe, monkeypatch):
    left = []
    with runner(new_database()) as engine:
        backend, close = engine.services.backend, engine.services.backend.queue.close
        engine.until(engine.launch(asks_then_calls(probe)), "waiting")

        def wait_for_turns(seconds):
            left.append(backend.interpreter.executions())
            close(seconds)

        monkeypatch.setattr(backend.queue, "close", wait_for_turns)
    assert left == [set()]
