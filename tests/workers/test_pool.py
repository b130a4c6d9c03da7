import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import pytest

from stepweave import Invalid, local
from stepweave.fairness import Share
from stepweave.workers import crew
from support.flows import flow, tool_node
from support.probes import PATIENCE


def test_values_and_errors_cross_unchanged(bench):
    value = {"z": 10**40, "a": ["\0\ud83d", 1.0, "x" * 3_000_000]}
    assert repr(bench.open().call("echo", value=value)) == repr(value)

    declined = bench.fault("misbehave", how="decline")
    assert (str(declined), declined.kind, declined.payload) == ("declined", "conflict", {"code": 51})
    raised = bench.fault("misbehave", how="k")
    assert (raised.message, raised.kind, raised.type) == ("KeyError: 'k'", "unknown", "KeyError")
    assert (declined.type, "in misbehave" in raised.traceback) == ("ToolError", True)
    assert bench.fault("misbehave", how="odd payload").payload is None
    assert [bench.fault("misbehave", how=how).kind for how in ("odd result", 5)] == ["bad_input"] * 2
    assert bench.fault("absent").kind == "not_found"


def test_a_tool_has_the_servers_surroundings_but_not_its_stdout(bench, monkeypatch, capfd, caplog):
    monkeypatch.setenv("SPECIMEN", "here")
    found = bench.open().call("whereabouts")
    assert (found["cwd"], found["home"]) == (str(Path.cwd()), "here")
    assert os.getsid(found["pid"]) != os.getsid(0), "A terminal's Ctrl-C must not reach it."
    bench.call("chatter")
    assert capfd.readouterr() == ("", "printed\nfrom a child\n")
    assert [(one.name, one.message, one.run, one.tool) for one in caplog.records] == [
        ("shop", "100% logged", "run1", "chatter")
    ]


@pytest.mark.parametrize(
    ("how", "told"), [("exit", "exit status 7"), ("signal", "signal 9"), ("fork", "exit status 7")]
)
def test_a_crash_is_tried_three_times_and_harms_no_other_call(bench, caplog, how, told):
    other = bench.open().start("hold")
    bench.noted("held")
    assert told in bench.fault("crash", how=how).message
    assert Path("crashes").read_text() == "key 2\n" * 3
    assert [(one.run, one.tool) for one in caplog.records] == [("run1", "crash")] * 3
    assert 'The tool "crash" of run run1 ended its process' in caplog.text
    Path("go").touch()
    assert other.result(PATIENCE) < 1
    assert len(bench.noted("held")) == 1
    assert bench.call("crash", times=5) == "survived"


@pytest.mark.parametrize("ending", ["timeout", "abort", "close"])
def test_a_call_is_ended_with_its_children(bench, ending):
    call = bench.open().start("hang_with_children", seconds=2 if ending == "timeout" else PATIENCE)
    worker, _, *children = bench.noted("family", 4)
    if ending == "timeout":
        assert call.exception(PATIENCE).kind == "timed_out"
    else:
        call.abort() if ending == "abort" else bench.stack.close()
        with pytest.raises(CancelledError):
            call.result(PATIENCE)
    bench.await_ends(worker, *children)


def test_workers_die_with_a_server_that_is_killed(bench, specimens):
    script = (
        "import sys, pathlib, stepweave, stepweave.workers.pool as p\n"
        "with p.in_workers(pathlib.Path(sys.argv[1])) as tools:\n"
        "    request = p.Request('hang_with_children', {}, stepweave.ToolContext(''), 600)\n"
        "    tools.workers.start(request, p.Share()).result()"
    )
    with subprocess.Popen([sys.executable, "-c", script, specimens]) as server:
        try:
            family = bench.noted("family", 4)
        finally:
            server.kill()
    bench.await_ends(*family)


def test_a_template_that_dies_is_replaced_while_calls_go_on(bench):
    template = bench.open().call("whereabouts")["template"]
    held = bench.start("hold")
    bench.noted("held")
    os.kill(template, signal.SIGKILL)
    assert bench.call("whereabouts")["template"] != template
    Path("go").touch()
    assert held.result(PATIENCE) < 1
    assert len(bench.noted("held")) == 1


def test_a_run_leaves_room_and_its_queued_calls_can_be_withdrawn(bench, monkeypatch):
    monkeypatch.setenv("STEPWEAVE_TOOL_WORKERS", "16")
    bench.open()
    threads = set(threading.enumerate())
    calls = [bench.start("hold", share=Share("bulk", "r")) for _ in range(30)]
    bench.noted("held", 8)
    queued = bench.start("echo", seconds=1, share=Share("bulk", "r"), value="late")
    assert bench.call("echo", share=Share("chat", "c", urgent=True), value="hi") == "hi"
    assert bench.fault("hold", seconds=1.1, share=Share("other", "o"), name="other").kind == "timed_out"
    assert (bench.toolbox.workers.busy, bench.toolbox.workers.queued) == (8, 23)
    assert set(threading.enumerate()) <= threads
    assert all(call.cancel() for call in calls[8:])
    Path("go").touch()
    assert len({call.result(PATIENCE) for call in calls[:8]}) == 8, "Each worker has random numbers of its own."
    assert queued.result(PATIENCE) == "late", "Time in the queue does not count."
    assert len(bench.noted("held")) == 8


def test_an_idle_worker_flushes_its_files_and_leaves(bench, monkeypatch):
    pid = bench.open().call("whereabouts")["pid"]
    monkeypatch.setattr(crew, "IDLE_SECONDS", 0)
    bench.call("write_unflushed")
    bench.await_ends(pid)
    assert Path("unflushed").read_text() == "kept"


def test_a_worker_keeps_its_loop_even_after_an_exit_in_a_task(bench):
    assert bench.open().call("same_loop")
    assert bench.fault("exit_in_a_task").type == "SystemExit"
    assert bench.call("same_loop")


def test_no_retry_tries_a_crashed_call_again(bench, specimens, new_database):
    Path("pyproject.toml").write_text(f'[tool.stepweave]\ntools = "{specimens}"')
    with local(new_database(), workers=True) as engine:
        engine.upload(flow([tool_node("a", "crash", retry={"max_attempts": 5, "backoff_seconds": 0})], name="f"))
        error = engine.run("f").error
    assert (error.kind, error.type, error.node) == ("unknown", "Crashed", "a")
    assert len(lines := Path("crashes").read_text().splitlines()) == 3
    assert len(set(lines)) == 1


def test_what_workers_cannot_do_is_refused(bench, monkeypatch):
    with pytest.raises(Invalid, match="from a file"), local(tools=[], workers=True):
        pass
    monkeypatch.setenv("STEPWEAVE_TOOL_WORKERS", "0")
    with pytest.raises(Invalid, match="STEPWEAVE_TOOL_WORKERS"):
        bench.open()
