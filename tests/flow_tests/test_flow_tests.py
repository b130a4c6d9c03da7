"""Flow tests, and runs saved as such. They are in one file so that they share one database."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

import stepweave
from stepweave import Conflict, Invalid, ToolError
from stepweave.cli import connect, flow_tests, output, saved_tests
from stepweave.cli.init import init
from stepweave.db.database import Database
from stepweave.db.migrate import migrate
from stepweave.notices import webhooks
from stepweave.runs import recording
from stepweave.states import sidecar
from stepweave.testing.bench import Bench
from stepweave.testing.cases import CaseFile
from stepweave.testing.expecting import faults
from stepweave.testing.matching import differences, unpaired
from stepweave.testing.suite import Suite
from support.agents import SCORE, agent, items, kind, router
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.models import Call, Turn
from support.web import Site

EXAMPLES = Path(__file__).parents[2] / "examples"
DAY = 86400
GET = {"url": "https://shop.invalid/orders"}


@pytest.fixture(scope="module")
def bench(new_database):
    with closing(Database(new_database(), connections=16)) as db, db.connect() as connection:
        migrate(db)
        yield Bench(db, connection, None)


@pytest.fixture
def check(bench, tmp_path):
    """What is wrong when a flow runs a case."""

    def run(document, **given):
        (file := tmp_path / "flow.babelfish-flow.json").write_text(json.dumps(document))
        (case,) = CaseFile.read({"cases": [{"name": "one"} | given]}, "The test").whole_cases()
        return faults(case.expect, bench.run(file, case, tmp_path))

    return run


@pytest.fixture
def printed(monkeypatch):
    lines = []
    for module in (flow_tests, saved_tests, output):
        monkeypatch.setattr(module, "print_line", lines.append)
    monkeypatch.setattr(flow_tests, "reserve_stdout", lambda: None)
    return lines


@pytest.fixture
def command(bench, printed, monkeypatch):
    monkeypatch.setattr(flow_tests, "open_bench", lambda _: nullcontext(bench))
    return lambda *paths, wanted=None: flow_tests.run_tests(paths, wanted, None, 60)


def test_every_example_has_tests_and_they_pass(command, printed):
    flows = {*EXAMPLES.glob("*.babelfish-flow.json"), *EXAMPLES.glob("*.baton.json")}
    assert {Suite.read(file).flow for file in EXAMPLES.glob("*.test.json")} == flows
    assert command(EXAMPLES) == 0, printed


def test_a_test_fails_when_its_flow_is_wrong(command, printed, tmp_path):
    test = tmp_path / "Refund.TEST.json"
    test.write_bytes(b"\xef\xbb\xbf" + (EXAMPLES / "refund.test.json").read_bytes().replace(b"\n", b"\r\n"))
    text = (EXAMPLES / "refund.babelfish-flow.json").read_text().replace('approve.answer"', 'approve.answer | not"')
    (tmp_path / "refund.babelfish-flow.json").write_text(text)
    assert command(tmp_path, wanted="REFUSED") == 1
    assert [line.strip() for line in printed] == [
        f"failed  {test}: a refused refund is not",
        "result.refunded: expected false, got true",
        "result.amount: expected 0, got 30",
        'nodes.pay.status: expected "not_taken", got "succeeded"',
        'calls.pay_back: expected 0, got 1: [{"id":"X1"}]',
        "1 failed",
    ]
    test.write_text('{"cases": [{"name": "a", "expects": {}}]}')
    assert command(test) == 2
    assert 'Did you mean "expect"?' in printed[-2]


def test_days_pass_at_once_and_in_order(check):
    nodes = [
        tool_node("nap", "sleep", {"seconds": 3 * DAY}),
        ask_node("late", {"timeout_seconds": DAY, "on_unanswered": "continue"}),
        tool_node("slow", "remote", timeout_seconds=5, on_error={"expr": ".upstream_outputs.error_kind"}),
        tool_node("bye", "send", {"message": "Bye", "channel": "nowhere", "recipient": "ada"}),
    ]
    expect = {
        "seconds": 4 * DAY + 5,
        "nodes": {"late": {"output": {"outcome": "expired"}}, "slow": {"status": "recovered", "output": "timed_out"}},
        "messages": ["late", {"message": "Bye", "recipient": "ada"}],
    }
    case = {"tools": {"remote": {"result": 1, "seconds": 6}}, "answers": {"answer": "hi", "seconds": 2 * DAY}}
    assert check(flow(nodes, "nap -> late -> slow -> bye"), **case, expect=expect) == []


def test_a_mocked_status_fails_and_is_tried_again_like_a_real_one(check):
    replies = [{"result": {"status": 503}}, {"result": {"body": [1]}}]
    expect = {"result": {"status": 200, "headers": {}, "body": [1]}, "attempts": {"http": 2}, "calls": {"http": [GET]}}
    assert check(flow([tool_node("get", "http", GET)]), tools={"http": replies}, expect=expect) == []


@pytest.mark.parametrize(("asked", "pause"), [(600, 600), (DAY, 3600)])
def test_retry_after_sets_the_pause_up_to_an_hour(check, asked, pause):
    replies = [{"result": {"status": 429, "headers": {"Retry-After": asked}}}, {"result": {}}]
    assert check(flow([tool_node("get", "http", GET)]), tools={"http": replies}, expect={"seconds": pause}) == []


@pytest.mark.parametrize(
    ("node", "key"),
    [(tool_node("a", "http", GET), "tools.http"), (agent("a", "openai:x"), "models"), (ask_node("a"), "answers")],
)
def test_what_is_not_mocked_fails_the_test_even_if_the_flow_recovers(check, node, key):
    (fault,) = check(flow([node | {"on_error": {"expr": "1"}}]))
    assert fault.startswith(f"No entry of `{key}` fits the") and 'at "a"' in fault


def test_a_mock_refuses_the_arguments_that_its_tool_would(check):
    document = flow([tool_node("a", "get_order", expr=".flow_graph_kwargs")])
    (fault,) = check(document, input={"id": 7}, tools={"get_order": {"result": {}}})
    assert fault.startswith('status: expected succeeded, got failed at "a" (bad_input)')


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"tools": {"get_ordr": {"result": 1}}}, 'never calls. Did you mean "get_order"'),
        ({"expect": {"calls": {"get_ordr": 0}}}, "`expect.calls` names"),
        ({"tools": {"get_order": {"result": 1, "hangs": True}}}, "exactly one of"),
        ({"records": {"visits": {}}}, "Declare it under `states`"),
    ],
)
def test_a_slip_in_a_case_is_refused(check, case, message):
    with pytest.raises(Invalid, match=message):
        check(flow([tool_node("a", "get_order", {"id": "A1"})]), **case)


def test_a_flow_is_not_tested_without_a_binding_of_its_file(check):
    carried = {"a": {"states": [{"state": "visits", "subject_expr": '"k"'}]}}
    with pytest.raises(Invalid, match=r'(?s)declares its states under `states`.*no state "visits"'):
        check(flow([transform("a", "1")], state_bindings=carried))


def test_matching():
    assert list(differences({"a": [1, True]}, {"a": [1.0, 1], "b c": 2}, "x")) == [
        "x.a[1]: expected true, got 1",
        'x["b c"]: not expected, got 2',
    ]
    assert not any(differences([{"$any": True}, {"$contains": {"$has": {"a": 1}}}], [0, [{"a": 1, "b": 2}]], "x"))
    assert any(differences({"$exactly": {"$any": True}}, 1, "x"))
    assert unpaired([{}, {"a": 1}], [{"a": 1}, {"a": 2}]) == ([], [])


def replayed(engine, check, run, document):
    (case,) = recording.as_test(engine.services, run)["cases"]
    assert check(document, **case) == []
    return case


def test_a_saved_run_replays_without_its_tools_and_catches_a_change(engine, check, probe):
    probe.flaky.raises(ToolError("gone\0", "not_found", {"why": 1}))
    child = engine.upload(flow([transform("t", "7")])).name
    nodes = [
        probe.node("shaped", 2, return_expr=".result * 10"),
        probe.node("flaky", on_error=probe.handler("mend", "5")),
        probe.map("each", "[1, 2]"),
        ask_node("q"),
        tool_node("sub", child),
        tool_node("tell", "send", expr='{message: "Run \\(.run.id)"}'),
    ]
    document = flow(nodes, "shaped -> flaky -> each -> q -> sub -> tell", return_expr=".outputs")
    run = engine.launch(document)
    with pytest.raises(Conflict, match="succeeded or failed"):
        recording.as_test(engine.services, run)
    engine.reply(engine.open_asks(run)["q"], "yes")
    assert engine.result(run)["shaped"] == 20
    case = replayed(engine, check, run, document)
    nodes[2]["input"] = "[1, 3]"
    assert check(document, **case) == ["calls.probe.value: expected 2, got 3"]


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_a_saved_run_replays_its_models(engine, check, models):
    sorter = models.script({"bug": items("x")})
    looker = models.script([Call("get_order", {"id": "A1"}), Call("get_order", {"id": "Z9"})], {"n": "bad"}, {"n": 3})
    nodes = [router(sorter, [kind("bug")]), agent("look", looker, tools=["get_order"], output_schema=SCORE)]
    document = flow(nodes, "r.bug -> look")
    case = replayed(engine, check, engine.succeeded(document).id, document)
    assert case["expect"]["result"] == {"n": 3} and len(case["tools"]["get_order"]) == 2


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_a_saved_run_replays_a_wrapped_answer_and_a_reply_that_was_cut_off(engine, check, models):
    choice = agent("a", models.script({"response": "yes"}), output_schema={"title": "Out", "enum": ["yes", "no"]})
    cut = agent("b", models.script(Turn("Half", ending="length")), on_error={"expr": ".upstream_outputs.error_kind"})
    document = flow([choice, cut])
    case = replayed(engine, check, engine.succeeded(document).id, document)
    assert case["expect"]["result"] == {"a": "yes", "b": "limit"}
    assert "length" in [entry.get("finish_reason") for entry in case["models"]]


def test_a_mock_can_refuse_and_then_answer(check):
    node = agent("a", "openai:x", output_schema={"title": "Out", "type": "array"}, retry={"max_attempts": 2})
    replies = [{"text": "No.", "finish_reason": "refusal"}, {"output": [1]}]
    assert check(flow([node]), models=replies, expect={"result": [1]}) == []


def test_a_saved_run_keeps_the_winner_of_a_race_and_its_failure(local_engine, check, probe):
    probe.a.block()
    first = transform("first", ".upstream_outputs | keys[0] | error", wait={"quorum": 1})
    document = flow([probe.node("a", 1), probe.node("b", 2), first], "a -> first, b -> first")
    (case,) = recording.as_test(local_engine.services, (run := local_engine.failed(document)).id)["cases"]
    case["expect"]["error"]["message"] = run.error.message
    assert check(document, **case) == []


def test_from_run_saves_records_and_adds_to_a_file(local_engine, command, printed, tmp_path):
    state, name = fresh_name(), fresh_name()
    local_engine.states.declare(state, json.loads((EXAMPLES / "visits.state.json").read_text()))
    text = (EXAMPLES / "greet.babelfish-flow.json").read_text().replace("visits", state)
    local_engine.upload(json.loads(text) | {"name": name}, attach=True)
    (tmp_path / "flows").mkdir()
    (tmp_path / f"flows/{name}.babelfish-flow.json").write_text(sidecar.export(local_engine.services, name))
    runs = [local_engine.succeeded(name, {"name": "Ada"}).id for _ in range(2)]
    with connect.served(local_engine) as remote:
        for run in runs:
            saved_tests.save_run(remote, run, tmp_path)
        with pytest.raises(Conflict, match="already has"):
            saved_tests.save_run(remote, runs[0], tmp_path)
    assert Suite.read(tmp_path / f"flows/{name}.test.json").cases[1].expect.result.endswith("visit 2.")
    assert (command(tmp_path), printed[-1]) == (0, "2 passed")


def test_init_from_a_checkout_never_overwrites(command, printed, tmp_path):
    (project := tmp_path / "2 Café Shop").mkdir()
    (project / "README.md").write_text("mine")
    assert CliRunner().invoke(init, [str(project)]).exit_code == 0
    assert (project / "README.md").read_text() == "mine"
    assert 'stack_name = "cafe-shop"' in (project / "samconfig.toml").read_text()
    assert (command(project), printed[-1]) == (0, "3 passed")

    shutil.rmtree(project / "tools")
    (project / "tools").touch()
    assert "needs a folder there" in str(CliRunner().invoke(init, [str(project)]).exception)


def test_a_scripted_answer_comes_from_a_named_answerer(check):
    document = flow([ask_node("q", {"answerers": ["boss", "slack:U1"]}, return_expr=".result.answer")])
    assert check(document, answers=[{"answer": "yes"}], expect={"result": "yes"}) == []


def test_a_test_tells_no_collector_and_no_webhook(new_database, tmp_path):
    with Site() as site, stepweave.local(deployed := new_database(), []) as engine:
        webhooks.save(engine.services, "ends", {"url": f"{site.url}/hook", "secret": "signing"})
        env = os.environ | {
            "STEPWEAVE_DATABASE_URL": deployed,
            "STEPWEAVE_TEST_DATABASE_URL": deployed,
            "STEPWEAVE_SECRET_SIGNING": f"whsec_{'a' * 32}",
            "STEPWEAVE_HTTP_ALLOW": "127.0.0.1",
            "OTEL_EXPORTER_OTLP_ENDPOINT": site.url,
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{site.url}/v1/traces",
        }
        command = [Path(sys.executable).with_name("stepweave"), "test", EXAMPLES / "refund.test.json"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert (site.seen, webhooks.list_deliveries(engine.services, "ends").items) == ([], [])


def test_a_count_written_with_a_point_is_refused_at_its_place():
    with pytest.raises(Invalid) as refusal:
        CaseFile.read({"cases": [{"name": "a", "expect": {"calls": {"pay": 2.0}}}]}, "The test")
    assert [one.message for one in refusal.value.errors] == [
        "`cases.0.expect.calls.pay`: write the whole number as 2.",
        "`cases.0.expect.calls.pay`: Input should be a valid list.",
    ]
