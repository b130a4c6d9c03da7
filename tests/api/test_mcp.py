"""The MCP endpoint, mostly as the official SDK's client sees it."""

import asyncio
import json
import socket
import threading
from dataclasses import replace

import httpx2
import pytest
import uvicorn
from fastapi.testclient import TestClient
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from stepweave.access.principal import Principal
from stepweave.api.app import create_app
from stepweave.mcp import actions, offering
from stepweave.mcp.actions import ACTIONS, Caller
from stepweave.runs import asks, waiting
from support.flows import ask_node, flow, transform
from support.states import State, subject

DOUBLE = {
    "description": "Doubles.\ud83d",
    "input_schema": {"properties": {"n": {"type": "integer"}, "any": True}, "required": ["n"]},
    "output_schema": {"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}},
}


def call_of(name, arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.fixture
def url(api):
    server = uvicorn.Server(uvicorn.Config(api.app, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/api/mcp"
        server.should_exit = True
        thread.join(5)


@pytest.fixture(scope="module")
def published(_local):
    """An in-process client of an API that has a public URL."""
    settings = replace(_local.services.settings, public_url="https://Flows.example.com:443/weave")
    return TestClient(create_app(replace(_local.services, settings=settings), lambda: "key"))


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_sdk_lists_runs_answers_steps_and_aborts(api, url, mode, version, monkeypatch):
    double = api.upload(flow([transform("a", ".flow_graph_kwargs.n * 2")], **DOUBLE))
    asking = api.upload(flow([ask_node("q", return_expr=".result.answer")], output_schema={"type": "string"}))
    failing, hidden = (api.upload(flow([transform("a", 'error("broke")')])) for _ in range(2))
    two = api.upload(flow([transform("a", "1"), transform("b", "2")], "a -> b"))
    api.call("PATCH", f"tools/{hidden}", {"hidden": True})
    monkeypatch.setattr(offering, "_PAGE", max(2, len(api.items("flows")) // 2))

    async def use(client):
        async def call(name, failed=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == failed, result
            return result.structured_content or result.content[0].text

        tools, cursor = {}, None
        while not tools or cursor:
            page = await client.list_tools(cursor=cursor)
            tools, cursor = tools | {tool.name: tool for tool in page.tools}, page.next_cursor
        assert client.protocol_version == version
        assert {*ACTIONS, double, asking, failing, two} <= tools.keys() and hidden not in tools
        assert (tools[double].description, tools[double].input_schema["required"]) == ("Doubles.\ufffd", ["n"])

        assert (await call(double, n=21))["result"] == 42
        assert "input_schema" in await call(double, True, n="x")
        assert "broke" in (await call(failing, True))["error"]["message"]
        waiting = await call(asking)
        assert (waiting["status"], waiting["asks"][0]["question"]) == ("waiting", "q")
        assert (await call("stepweave_answer", ask=waiting["asks"][0]["id"], answer="yes"))["result"] == "yes"

        run = (await call("stepweave_run", flow=two, step=True))["run"]
        assert (await call("stepweave_step", run=run))["nodes"]["a"]["output"] == 1
        assert (await call("stepweave_read_run", run=run))["status"] == "waiting"
        assert (await call("stepweave_abort", run=run))["status"] == "aborted"

    async def connect():
        async with (
            httpx2.AsyncClient(headers={"Authorization": api.headers["Authorization"]}, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            await use(client)

    asyncio.run(connect())


def test_a_key_sees_and_does_only_what_it_may(local_engine):
    engine, state = local_engine, State(local_engine)
    child = engine.upload(flow([ask_node("q")])).name
    mine = engine.upload(flow([{"id": "a", "type": "tool", "tool": child}])).name
    engine.states.put(state.name, subject(), {"n": 1})

    def call(who, name, **arguments):
        result = offering.call_tool(Caller(engine.services, who), name, arguments)
        if isinstance(result, waiting.Later):
            waiting.until_settled(engine.services, result.run, result.seconds)
            result = result.read()
        return result["content"][0]["text"] if result["isError"] else result["structuredContent"]

    def listed(who):
        return {tool["name"] for tool in offering.list_tools(Caller(engine.services, who), None)["tools"]}

    bot, limited = (
        Principal("1", "bot", "caller", frozenset([mine])),
        Principal("2", "ops", "operator", frozenset([child])),
    )
    assert listed(bot) == {mine, "stepweave_run", "stepweave_read_run", "stepweave_answer"}
    assert listed(limited) == {child, *ACTIONS} - {"stepweave_read_record"}
    assert "limited to" in call(bot, child) and "limited to" in call(bot, "stepweave_run", flow=child)
    ask = asks.get(engine.services, call(bot, mine)["asks"][0]["id"])
    for name in ("stepweave_step", "stepweave_abort", "stepweave_read_record"):
        assert "role operator" in call(bot, name, run=ask.run)
    for name in ("stepweave_step", "stepweave_abort", "stepweave_read_run"):
        assert "limited to" in call(limited, name, run=ask.run)
    assert "limited to" in call(limited, "stepweave_answer", ask=ask.id, answer="no")
    assert call(bot, "stepweave_answer", ask=ask.id, answer="yes")["flow"] == mine
    assert asks.get(engine.services, ask.id).answered_by == "bot"
    assert "limited to" in call(limited, "stepweave_read_record", state=state.name, **subject())
    assert call(Principal("2", "ops", "operator"), "stepweave_read_record", state=state.name, **subject())["data"] == {
        "n": 1
    }


def test_a_run_that_outlasts_the_wait_gives_its_id(api, probe, monkeypatch):
    monkeypatch.setattr(actions, "LONGEST_WAIT", 0.05)
    probe.a.block()
    told = api.submit("mcp", call_of(api.upload(flow([probe.node("a")])), {}))["result"]["structuredContent"]
    assert (told["status"], told["asks"], api.read(f"runs/{told['run']}")["status"]) == ("running", [], "running")


def test_a_flow_named_like_an_own_tool_stays_callable_and_values_stay_exact(api):
    api.upload(flow([transform("a", ".flow_graph_kwargs")]) | {"name": "stepweave_abort"})
    given = {"big": 10**40 + 1, "nul\0": "\udc00"}
    told = api.submit("mcp", call_of("1_stepweave_abort", given))["result"]
    assert json.loads(told["content"][0]["text"])["result"] == given
    assert told["structuredContent"]["result"] == given | {"nul\0": "\ufffd"}
    assert api.submit("mcp", call_of("stepweave_abort", {}))["result"]["isError"]
    api.call("DELETE", "flows/stepweave_abort")


def test_what_is_not_a_fitting_message(api):
    assert api.get("/api/mcp").status_code == api.delete("/api/mcp").status_code == 405
    assert api.submit("mcp", [call_of("a", {})], code=400)["error"]["code"] == -32600
    for message in (call_of("absent", {}), call_of("\0\ud800", {}), call_of(1, {}), call_of("stepweave_run", [])):
        assert api.submit("mcp", message)["error"]["code"] == -32602
    for odd in ("\0", "\ud800", 10**400, None):
        for name, kind in ACTIONS.items():
            required = [key for key, field in kind.model_fields.items() if field.is_required()]
            assert api.submit("mcp", call_of(name, dict.fromkeys(required, odd)))["result"]["isError"]
    assert api.submit("mcp", {"jsonrpc": "2.0", "id": 1, "method": "prompts/list"})["error"]["code"] == -32601
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": meta}}
    for version, code in (("2026-07-28", -32020), ("2099-01-01", -32022)):
        response = api.post("/api/mcp", json=message, headers={"MCP-Protocol-Version": version, "Mcp-Method": "ping"})
        assert (response.status_code, response.json()["error"]["code"]) == (400, code)


@pytest.mark.parametrize(
    ("served_at", "origin", "status"),
    [
        ("http://127.0.0.1:8000", "http://127.0.0.1:8000", 200),
        ("http://localhost:8000", "http://localhost:8000", 200),
        ("http://127.0.0.1:8000", "https://flows.example.com", 200),
        ("https://gateway.example.com", "https://gateway.example.com", 200),
        ("http://127.0.0.1:8000", "https://other.example", 403),
        ("http://rebound.example:8000", "http://rebound.example:8000", 403),
        ("http://rebound.example:8000", "https://rebound.example:8000", 403),
        ("http://127.0.0.1:8000", "http://127.0.0.1:3000", 403),
        ("http://127.0.0.1:8000", "http://flows.example.com", 403),
        ("http://127.0.0.1:8000", "https://flows.example.com.other.example", 403),
        ("http://127.0.0.1:8000", "http://[", 403),
        ("http://127.0.0.1:8000", "null", 403),
        ("http://127.0.0.1:8000", "", 403),
    ],
)
def test_only_the_servers_own_pages_may_call(published, served_at, origin, status):
    ping, url = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, f"{served_at}/api/mcp"
    key = {"Authorization": "Bearer key"}
    assert published.post(url, json=ping, headers=key).status_code == 200
    assert published.post(url, json=ping, headers=key | {"Origin": origin}).status_code == status
    assert published.post(url, json=ping, headers={"Origin": origin}).status_code == (401 if status == 200 else 403)


def test_behind_api_gateway(moto_engine):
    name, stack = (
        moto_engine.upload(flow([transform("a", ".flow_graph_kwargs.n * 2")], **DOUBLE)).name,
        moto_engine.stack,
    )
    assert stack.ok("POST", "/api/mcp", call_of(name, {"n": 4}))["result"]["structuredContent"]["result"] == 8
    assert stack.request("POST", "/api/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}) == (202, b"")
    for origin, status in ((stack.url, 200), ("https://other.example", 403)):
        assert stack.request("POST", "/api/mcp", call_of(name, {"n": 4}), headers={"origin": origin})[0] == status
