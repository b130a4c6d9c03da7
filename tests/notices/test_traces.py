"""Traces, as a loopback collector receives them."""

import gzip
import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from stepweave import Invalid
from stepweave.notices import spans, traces
from stepweave.settings import Settings
from support.agents import agent
from support.flows import ask_node, flow, loop, tool_node, transform
from support.models import Call
from support.states import APPEND_OUTPUT, State
from support.web import Site

TOKEN = "Basic cGs6c2stbGYtMTIzNA=="
RETRY = {"max_attempts": 2, "backoff_seconds": 0}
LINK = "https://traces.example.com/{trace_id}"
locally = pytest.mark.parametrize("engine", ["local"], indirect=True)


def plain(pairs):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in pairs}


class Collector(Site):
    def __init__(self):
        super().__init__()
        self.spans, self.answers, self.pages["/v1/traces"] = [], [], self.take

    def take(self, seen):
        if self.answers and (answer := self.answers.pop(0)):
            return answer
        body = gzip.decompress(seen.body) if seen.headers["Content-Encoding"] == "gzip" else seen.body
        for span in ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans:
            events = [(event.name, plain(event.attributes)) for event in span.events]
            self.spans.append(SimpleNamespace(raw=span, name=span.name, has=plain(span.attributes), events=events))
        return 200, {}, b""

    def tree(self, trace):
        """Each span by its ancestors' names. It fails unless they are one connected trace with no span twice."""
        found = [span for span in self.spans if span.raw.trace_id.hex() == trace]
        by_id = {span.raw.span_id: span for span in found}
        assert len(by_id) == len(found)
        assert sum(not span.raw.parent_span_id for span in found) == 1
        assert all(0 < span.raw.start_time_unix_nano <= span.raw.end_time_unix_nano for span in found)

        def path(span):
            parent = span.raw.parent_span_id
            return f"{path(by_id[parent])}/{span.name}" if parent else ""

        return [(path(span), span) for span in found]


@pytest.fixture
def traced(engine, door):
    @contextmanager
    def tracing(content="off", **more):
        with Collector() as collector:
            if stack := engine.stack:
                stack.put_secret("traces/OTEL_EXPORTER_OTLP_HEADERS", f"Authorization={TOKEN}\r\n")
                changed = ("ToolFunction", "TransformFunction", "FinishFunction", "ApiFunction", "NoticeFunction")
                with stack.redeployed(*changed, OtlpEndpoint=collector.url, TraceContent=content, TraceUrl=LINK):
                    yield collector
                return
            environment = {
                "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
                "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization={TOKEN.replace(' ', '%20')}",
                "STEPWEAVE_TRACE_CONTENT": content,
                "STEPWEAVE_TRACE_URL": LINK,
            }
            with pytest.MonkeyPatch.context() as patch:
                patch.setitem(vars(engine.services), "settings", Settings.read(environment | more))
                yield collector

    return tracing


def exported(door, run, status="sent"):
    def reached():
        trace = door.ok("GET", f"/api/runs/{run}/trace")
        return (one := trace["export"]) and one["status"] == status and (status == "sent" or one["error"]) and trace

    return door.until(reached, f"the export to be {status}")


def test_a_sub_flow_an_agent_and_a_park_are_one_trace(engine, door, models, traced):
    model = models.price(models.script(Call("add", {"a": 41}), "private reply"))
    child = engine.upload(flow([agent("think", model, {"prompt": "private prompt"}, tools=["add"])])).name
    name = engine.upload(flow([tool_node("sub", child), ask_node("sure")], "sub -> sure")).name
    state = State(engine)
    state.bind(name, "sure", APPEND_OUTPUT)
    with traced() as collector:
        run = engine.launch(name, {"note": "private input"})
        ask = engine.open_asks(run)["sure"]
        assert (door.ok("GET", f"/api/runs/{run}/trace")["export"], collector.seen) == (None, [])
        engine.reply(ask, "private answer")
        ended = engine.until(run, "succeeded")
        assert exported(door, ended.children[0])["url"] == f"https://traces.example.com/{ended.trace_id}"

    tree, think = collector.tree(ended.trace_id), f"/sub/invoke_workflow {child}/invoke_agent think"
    chat = f"{think}/chat {model.partition(':')[2]}"
    expected = ["", "/sub", "/sure", think.rpartition("/")[0], think, chat, chat, f"{think}/execute_tool add"]
    assert sorted(path for path, _ in tree) == sorted(expected)
    found = dict(tree)
    usage = {key.removeprefix("gen_ai."): value for key, value in found[chat].has.items() if key.startswith("gen_ai")}
    assert [one.string_value for one in usage.pop("response.finish_reasons").values] == ["stop"]
    assert usage == {
        "operation.name": "chat",
        "provider.name": "openai",
        "request.model": model.partition(":")[2],
        "usage.input_tokens": 10,
        "usage.output_tokens": 3,
        "usage.cost": pytest.approx(0.013),
    }
    events = dict(found["/sure"].events)
    assert list(events) == ["node_parked", "ask_opened", "ask_answered", "state_changed"]
    assert events["state_changed"] == {"stepweave.state": state.name, "stepweave.seq": 1, "stepweave.applied": True}
    (seen,) = collector.seen
    assert (seen.headers["Authorization"], seen.headers["Content-Type"]) == (TOKEN, "application/x-protobuf")
    assert b"private" not in seen.body


@locally
def test_content_errors_and_a_conversation(engine, door, models, traced):
    model = models.script([Call("add", {"a": 1}), Call("ghost", {})], "two")
    odd = transform("odd", '"\\u0000" + "x" * 20000')
    nodes = [agent("a", model, tools=["add"]), odd, transform("bad", 'error("no luck")')]
    with traced("on", OTEL_EXPORTER_OTLP_COMPRESSION="GZIP") as collector:
        channel = door.channel(document=flow(nodes, "a -> odd -> bad"))
        door.say(channel, "hi \ud800")
        door.settle(channel)
        exported(door, run := door.runs(channel)[0]["id"])
    tree = collector.tree(run)
    found = dict(tree)
    assert len({span.has["session.id"] for _, span in tree}) == 1
    assert json.loads(found[""].has["langfuse.observation.input"])["message"] == "hi \ud800"
    assert len(found["/odd"].has["langfuse.observation.output"]) == 16_001
    assert all("no luck" in found[path].raw.status.message for path in ("", "/bad"))
    first, second = (span.has for _, span in tree if span.name.startswith("chat"))
    assert json.loads(first["gen_ai.input.messages"])[0]["parts"] == [{"type": "text", "content": "hello"}]
    assert [one["role"] for one in json.loads(second["gen_ai.input.messages"])] == ["assistant", "tool", "tool"]
    assert json.loads(second["gen_ai.output.messages"])[0]["parts"][0]["content"] == "two"
    add, ghost = (found[f"/invoke_agent a/execute_tool {name}"] for name in ("add", "ghost"))
    assert (json.loads(add.has["gen_ai.tool.call.arguments"]), add.has["gen_ai.tool.call.result"]) == ({"a": 1}, "2")
    assert (add.raw.status.code, ghost.raw.status.code) == (0, 2)


@locally
def test_a_failed_attempt_is_an_event_without_its_message(engine, door, traced, stand_in):
    stand_in.answers = [(503, {}, "private")]
    node = tool_node("call", "http", {"url": stand_in.url, "method": "POST"}, retry=RETRY)
    with traced() as collector:
        exported(door, run := engine.succeeded(flow([node])).id)
    events = dict(dict(collector.tree(run))["/call"].events)
    assert events["attempt_failed"] == {"stepweave.attempt": 1, "stepweave.kind": "unavailable"}


@locally
def test_an_export_in_pages_goes_on_where_it_stopped(engine, door, traced, monkeypatch):
    for module, name, value in ((spans, "PAGE", 2), (traces, "BATCH_SPANS", 3), (traces, "SLICE_SECONDS", 0)):
        monkeypatch.setattr(module, name, value)
    each = tool_node("m", "add", expr="{a: .iterate.item}") | {"type": "map", "input": "[1, 2, 3]"}
    with traced() as collector:
        collector.answers = [None, (503, {}, b"busy"), None, (401, {}, f"bad {TOKEN.split()[1]}".encode())]
        run = engine.succeeded(flow([loop("l", "[1, 2, 3]"), each], "l.body -> m")).id
        assert exported(door, run, "pending")["export"]["error"] == "The collector answered 503: busy"
        engine.sql("UPDATE stepweave.notices SET due_at = 0 WHERE run = %s", run)
        assert exported(door, run, "failed")["export"]["error"] == "The collector answered 401: bad [secret]"
        door.ok("POST", f"/api/runs/{run}/trace")
        exported(door, run)
    inner = ["", "/m", "/m/m[0]", "/m/m[1]", "/m/m[2]"]
    expected = ["", "/l", *(f"/l/l[{index}]{rest}" for index in range(3) for rest in inner)]
    assert sorted(path for path, _ in collector.tree(run)) == sorted(expected)


@locally
def test_an_early_export_sends_no_span_twice_and_a_late_one_sends_all(engine, door, traced):
    with traced() as collector:
        run = engine.launch(flow([transform("a", "1"), ask_node("q")], "a -> q"))
        engine.open_asks(run)
        for _ in range(2):
            door.ok("POST", f"/api/runs/{run}/trace")
            exported(door, run)
        assert [span.name for span in collector.spans] == ["a"]
        engine.abort(run)
        exported(door, run)
        first = {path: span.raw for path, span in collector.tree(run)}
        assert first.keys() == {"", "/a", "/q"}
        collector.spans.clear()
        door.ok("POST", f"/api/runs/{run}/trace")
        exported(door, run)
        assert {path: span.raw for path, span in collector.tree(run)} == first
    status, refusal = door.request("POST", f"/api/runs/{run}/trace")
    assert (status, "OTEL_EXPORTER_OTLP_ENDPOINT" in refusal["detail"]) == (409, True)


def test_the_standard_variables():
    def read(**given):
        named = {f"OTEL_{key}": value for key, value in given.items()}
        return Settings.read({"OTEL_EXPORTER_OTLP_ENDPOINT": " http://c:4318/otel/\r"} | named).collector

    assert (read().url, read().resource) == ("http://c:4318/otel/v1/traces", {"service.name": "stepweave"})
    assert read(EXPORTER_OTLP_TRACES_ENDPOINT="https://c/own").url == "https://c/own"
    assert read(RESOURCE_ATTRIBUTES="a=b%2Cc,", SERVICE_NAME="s").resource == {"a": "b,c", "service.name": "s"}
    assert read(SDK_DISABLED="TRUE") is read(TRACES_EXPORTER="none") is Settings.read({}).collector is None
    for option, wrong in {
        "PROTOCOL": "grpc",
        "ENDPOINT": "http://u:sk-1@c",
        "HEADERS": "sk-1",
        "TIMEOUT": "1s",
    }.items():
        with pytest.raises(Invalid, match=f"OTEL_EXPORTER_OTLP_{option}") as refusal:
            read(**{f"EXPORTER_OTLP_{option}": wrong})
        assert "sk-1" not in str(refusal.value)
