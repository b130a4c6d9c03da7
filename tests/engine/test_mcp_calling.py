"""Flows and agents call the official SDK's MCP server, and scripted ones that behave worse."""

import asyncio
import json
import socket
import threading
from contextlib import suppress
from typing import Annotated

import boto3
import pytest
import uvicorn
from click.testing import CliRunner
from fastapi.testclient import TestClient
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import AudioContent, CallToolResult, EmbeddedResource, ImageContent, ResourceLink, TextContent
from pydantic import Field

import stepweave
from stepweave import Invalid, NotFound, limits
from stepweave.access import keys
from stepweave.api.app import create_app
from stepweave.cli.backup import bring_back, take
from stepweave.cli.connect import served
from stepweave.cli.mcp import mcp as command
from stepweave.errors import Conflict
from stepweave.flow.schemas import misfit, schema_fault
from stepweave.mcp import schemas, servers
from stepweave.mcp.servers import McpConnection
from stepweave.runs import trying
from stepweave.store import listing
from support.agents import agent
from support.flows import ask_node, flow, fresh_name, tool_node, transform
from support.models import Call
from support.web import Site

TOKEN = "mcp-s3cr3t&41"
BASE64 = "iVBORw0KGgoAAAANSUhEUg=="
IMAGE = ImageContent(data=BASE64, mime_type="image/png")
RESULTS = {
    "empty": CallToolResult(content=[TextContent(text="No match.")], structured_content={}),
    "summary": CallToolResult(content=[TextContent(text="Found 1.")], structured_content={"ids": [7]}),
    "repeated": CallToolResult(content=[TextContent(text='{"ids": [7]}')], structured_content={"ids": [7]}),
    "nothing": CallToolResult(content=[TextContent(text="{}")], structured_content={}),
    "bare": CallToolResult(content=[], structured_content={"ids": [7]}),
    "chart": CallToolResult(content=[IMAGE], structured_content={"png": BASE64}),
    "media": CallToolResult(
        content=[
            TextContent(text="Here."),
            IMAGE,
            AudioContent(data=BASE64, mime_type="audio/wav"),
            EmbeddedResource(resource={"uri": "shop://a.pdf", "blob": BASE64}),
            EmbeddedResource(resource={"uri": "shop://a.txt", "text": "Terms"}),
            ResourceLink(name="Invoice", uri="shop://b.pdf"),
        ]
    ),
}


def shop():
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool()
    def price(count: int, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})] = "eu") -> int:
        """Prices an order."""
        return count * 3

    @server.tool(name="who.ami", structured_output=False)
    def whoami(ctx: Context, fail: bool = False) -> str:
        if fail:
            raise ToolError(f"bad key {ctx.headers['authorization']}")
        return f"you are {ctx.headers['authorization']}"

    @server.tool()
    async def stall() -> None:
        await asyncio.Event().wait()

    @server.tool()
    def give(name: str) -> CallToolResult:
        return RESULTS[name]

    @server.tool()
    def photo() -> ImageContent:
        return IMAGE

    @server.tool(structured_output=False)
    def ship(
        count: int,
        name: Annotated[str, Field(json_schema_extra={"pattern": r"^\p{L}+$"})],
        code: Annotated[str, Field(description="A code.", json_schema_extra={"pattern": r"\Qa.b\E"})] = "a.b",
    ) -> str:
        return f"{count} {name} {code}"

    return server


@pytest.fixture(scope="module")
def sdk():
    """Under /old it refuses the revision that has no handshake, as servers before it do."""
    app = shop().streamable_http_app()

    async def either(scope, receive, send):
        if scope.get("path") == "/old":
            headers = [pair for pair in scope["headers"] if pair != (b"mcp-protocol-version", b"2026-07-28")]
            scope = scope | {"path": "/mcp", "headers": headers}
        await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(either, log_config=None, timeout_graceful_shutdown=0))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join(5)


@pytest.fixture
def add(monkeypatch):
    """Adds a server under a fresh name, and removes it after the test."""
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    added = []

    def add(engine, url, name=None, **headers):
        saved = servers.save(
            engine.services, name or fresh_name(), McpConnection.read({"url": url, "headers": headers}, "It")
        )
        added.append((engine.services, saved.name))
        return saved

    yield add
    for one in added:
        with suppress(NotFound):
            servers.remove(*one)


@pytest.fixture
def scripted():
    """An older server. `answers` are those of `tools/call`, in turn: a message's members, or a page."""

    def answer(seen):
        message = json.loads(seen.body or "{}")
        match message.get("method"):
            case "initialize":
                said = {"result": {"protocolVersion": "2025-03-26"}}
            case "tools/list":
                at = int(message["params"].get("cursor", 0))
                more = {"nextCursor": str(at + 2)} if site.tools[at + 2 :] else {}
                tools = [{"name": name, "inputSchema": {"$ref": "#/gone"}} for name in site.tools[at : at + 2]]
                said = {"result": {"tools": tools, **more}}
            case "tools/call":
                said = site.answers.pop(0)
            case _:
                said = (400 if message.get("method") == "server/discover" else 202), {}, b""
        return (
            said
            if isinstance(said, tuple)
            else (200, {"Mcp-Session-Id": "s1"}, {"jsonrpc": "2.0", "id": message["id"]} | said)
        )

    with Site() as site:
        site.pages["/"], site.tools, site.answers = answer, ["go"], []
        yield site


def test_nodes_maps_handlers_and_agents_call_a_server(engine, models, sdk, add):
    price = f"{add(engine, f'{sdk}/mcp').name}__price"
    model = models.script(Call(price, {"count": 5}), "done")
    nodes = [
        tool_node("node", price, {"count": 1, "region": "Zürich"}),
        {"id": "map", "type": "map", "tool": price, "input": "[2, 3]", "expr": "{count: .iterate.item, region: null}"},
        transform("handled", 'error("x")', on_error={"tool": price, "kwargs": {"count": 4}}),
        agent("agent", model, tools=[price]),
    ]
    run = engine.succeeded(flow(nodes))
    assert [node.output for node in run.nodes.values()] == [
        {"result": 3},
        [{"result": 6}, {"result": 9}],
        {"result": 12},
        "done",
    ]
    offered, told = models.seen(model)[0]["tools"][0]["function"], models.seen(model)[-1]["messages"][-1]
    assert (offered["name"], offered["description"], told["content"]) == (price, "Prices an order.", "15")
    # Any runner can take the run over, whatever Python tools it has.
    assert engine.sql("SELECT tools FROM stepweave.runs WHERE id = %s", run.id) == [([],)]


def test_an_agent_gets_the_text_and_no_base64_and_a_node_gets_the_data(engine, models, sdk, add):
    server = add(engine, f"{sdk}/mcp").name
    give, photo = f"{server}__give", f"{server}__photo"
    model = models.script(*(Call(give, {"name": name}) for name in RESULTS), Call(photo, {}), "done")
    nodes = [
        {"id": "map", "type": "map", "tool": give, "input": json.dumps([*RESULTS]), "expr": "{name: .iterate.item}"},
        agent("agent", model, tools=[give, photo]),
    ]
    *data, blocks = engine.succeeded(flow(nodes)).nodes["map"].output
    assert data == ["No match.", {"ids": [7]}, {"ids": [7]}, {}, {"ids": [7]}, {"png": BASE64}]
    assert (len(blocks), blocks[1]["data"]) == (6, BASE64)
    *told, _ = [one["content"] for one in models.seen(model)[-1]["messages"] if one["role"] == "tool"]
    image = "[image, image/png, not shown]"
    assert told == [
        "No match.",
        'Found 1.\n{"ids":[7]}',
        '{"ids": [7]}',
        "{}",
        '{"ids":[7]}',
        f'{image}\n{{"png":"{image}"}}',
        f"Here.\n{image}\n[audio, audio/wav, not shown]\n[resource, shop://a.pdf, not shown]\n"
        "[resource, shop://a.txt]\nTerms\n[link, Invoice, shop://b.pdf]",
    ]
    assert BASE64 not in json.dumps(models.seen(model))


def test_a_pattern_of_another_dialect_leaves_the_rest_of_the_schema(engine, models, sdk, add):
    ship = f"{add(engine, f'{sdk}/mcp').name}__ship"
    calls = [Call(ship, {"count": 1, "name": "R2"}), Call(ship, {"count": 1, "name": "Zoë", "code": None})]
    model = models.script(*calls, "done")
    engine.succeeded(flow([agent("a", model, tools=[ship])]))
    request = models.seen(model)[-1]
    offered = request["tools"][0]["function"]["parameters"]
    assert (offered["required"], offered["properties"]["name"]["pattern"]) == (["count", "name"], r"^\p{L}+$")
    assert offered["properties"]["code"]["description"] == r'A code. {"pattern":"\\Qa.b\\E"}'
    refused, shipped = (one["content"] for one in request["messages"] if one["role"] == "tool")
    assert ("refuses its arguments" in refused, shipped) == (True, "1 Zoë a.b")


@pytest.mark.parametrize(
    "odd",
    [
        {"$ref": "https://example.com/address.json"},
        {"$ref": "#/$defs/gone"},
        {"$dynamicRef": "other.json#node"},
        {"oneOf": [{"$ref": "a.json"}, {"$ref": "b.json"}]},
        {"not": {"$ref": "#/$defs/code"}},
        {"if": {"$ref": "a.json"}, "then": False},
        {"patternProperties": {r"\Qk\E": {}}, "additionalProperties": False},
        {"$ref": "a.json", "unevaluatedProperties": False},
        {"type": "object", "required": True, "description": None},
        {"items": [{"type": "string"}]},
    ],
)
def test_what_cannot_be_checked_is_described_and_refuses_nothing(odd):
    properties = {"odd": odd, "pattern": {"$ref": "#/$defs/n"}}
    defined = {"n": {"type": "integer"}, "code": {"pattern": "("}}
    schema = schemas.usable({"properties": properties, "required": ["pattern"], "$defs": defined})
    assert schema_fault(schema) is None and "description" in json.dumps(schema["properties"]["odd"])
    assert misfit({"odd": {"k": 1}, "pattern": 1}, schema) is None
    assert misfit({"pattern": "x"}, schema) and misfit({}, schema)


def test_an_older_server_gets_the_secret_and_its_echo_is_redacted(engine, sdk, add, monkeypatch):
    secret = fresh_name()
    if engine.stack:
        stored = json.dumps({"value": TOKEN, "hosts": ["127.0.0.1"]})
        boto3.client("secretsmanager").create_secret(Name=engine.services.secrets.prefix + secret, SecretString=stored)
    else:
        monkeypatch.setenv(f"STEPWEAVE_SECRET_{secret.upper()}", TOKEN)
        monkeypatch.setenv(f"STEPWEAVE_SECRET_{secret.upper()}_HOSTS", "127.0.0.1")
    server = add(engine, f"{sdk}/old", Authorization={"secret": secret, "prefix": "Bearer "})
    tool = f"{server.name}__who_ami"
    run = engine.failed(flow([tool_node("a", tool), tool_node("b", tool, {"fail": True})], "a -> b"))
    assert (server.protocol, run.nodes["a"].output) == ("2025-11-25", "you are Bearer [secret]")
    assert (run.error.kind, run.error.message.endswith("bad key Bearer [secret]")) == ("upstream_error", True)
    tables = " UNION ALL ".join(
        f"SELECT t::text FROM stepweave.{name} t" for name in ("runs", "journal", "mcp_servers")
    )
    assert not engine.sql(f"SELECT FROM ({tables}) AS one (text) WHERE text LIKE '%mcp-s3cr3t%'")


def test_tools_are_listed_checked_tried_and_pinned(local_engine, sdk, add):
    engine, name = local_engine, add(local_engine, f"{sdk}/mcp").name
    services, price = engine.services, f"{name}__price"
    listed = {one.name: one for one in listing.list_tools(services, with_flows=False, limit=1000, cursor=None).items}
    assert (listed[price].source, listed[price].input_schema["required"]) == ("mcp", ["count"])
    with pytest.raises(Invalid, match=f'mean "{price}"'):
        engine.upload(flow([tool_node("a", f"{name}__prise")]))
    assert engine.result(trying.try_tool(services, price, {"count": 2})) == {"result": 6}
    assert engine.until(trying.try_tool(services, price, {"count": "x"}), "failed").error.kind == "bad_input"
    assert engine.failed(flow([tool_node("a", f"{name}__stall", timeout_seconds=0.2)])).error.kind == "timed_out"

    document = flow([ask_node("q"), tool_node("a", price, {"count": 1})], "q -> a")
    run = engine.launch(document)
    assert document["name"] in servers.remove(services, name).broken
    engine.reply(engine.open_asks(run)["q"], "go")
    assert engine.result(run) == {"result": 3}
    with pytest.raises(Invalid, match="stepweave mcp"):
        engine.upload(document)


def test_an_outage_is_retried_under_one_key_and_the_session_is_ended(local_engine, scripted, add):
    ping = b'\xef\xbb\xbfdata: {"jsonrpc": "2.0", "id": "p", "method": "ping"}\r\n\r\n: wait\r\n\r\n'
    answer = b'data: {"jsonrpc": "2.0", "id": 2,\r\ndata: "result": {"structuredContent": {"n": %d}}}\r\n\r\n' % 2**70
    scripted.answers += [(503, {}, b""), (200, {"Content-Type": "text/event-stream"}, ping + answer)]
    node = tool_node("a", f"{add(local_engine, scripted.url).name}__go")
    assert local_engine.succeeded(flow([node])).result == {"n": 2**70}
    first, second = (seen.headers["Idempotency-Key"] for seen in scripted.seen if b"tools/call" in seen.body)
    assert first and first == second
    pong, last = scripted.seen[-2:]
    assert (json.loads(pong.body)["id"], last.method, last.headers["Mcp-Session-Id"]) == ("p", "DELETE", "s1")


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ((401, {}, b"no"), "unauthorized"),
        ({"error": {"code": -32602, "message": "no"}}, "bad_input"),
        ({"result": {"content": 1}}, "upstream_error"),
        ((200, {"Content-Type": "text/html"}, b"<p>"), "upstream_error"),
        ((200, {"Content-Type": "text/event-stream"}, b"data: " + b"x" * limits.VALUE_BYTES), "limit"),
    ],
)
def test_error_kinds(local_engine, scripted, add, answer, kind):
    scripted.answers.append(answer)
    node = tool_node("a", f"{add(local_engine, scripted.url).name}__go")
    assert local_engine.failed(flow([node])).error.kind == kind


def test_names_refreshing_and_refusals(local_engine, scripted, add, monkeypatch):
    services, scripted.tools = local_engine.services, ["a.b", "a_b", "x" * 100]
    name = (server := add(local_engine, scripted.url)).name
    assert (server.tools[1], len(set(server.tools)), len(server.tools[2])) == (f"{name}__a_b", 3, 64)
    scripted.tools = ["new"]
    assert servers.refresh(services, name).tools == [f"{name}__new"]
    with pytest.raises(Invalid, match="cannot name"):
        add(local_engine, scripted.url, "a__b")
    with pytest.raises(Invalid, match="not a header"):
        add(local_engine, scripted.url, accept="*/*")
    monkeypatch.setattr(limits, "MCP_TOOLS", 0)
    with pytest.raises(Invalid, match="more tools"):
        servers.refresh(services, name)
    scripted.seen.clear()
    monkeypatch.delenv("STEPWEAVE_HTTP_ALLOW")
    with pytest.raises(Invalid, match="not public"):
        servers.refresh(services, name)
    assert local_engine.failed(flow([tool_node("a", f"{name}__new")])).error.kind == "bad_input"
    assert scripted.seen == []
    monkeypatch.setattr(limits, "MCP_SERVERS", 1)
    with pytest.raises(Conflict, match="limit"):
        add(local_engine, scripted.url)


def test_the_commands(local_engine, scripted, monkeypatch):
    for name, value in {"HTTP_ALLOW": "127.0.0.1", "SECRET_CRM": TOKEN, "SECRET_CRM_HOSTS": "127.0.0.1"}.items():
        monkeypatch.setenv(f"STEPWEAVE_{name}", value)
    monkeypatch.setattr("stepweave.cli.connect.api", lambda *_: served(local_engine))
    monkeypatch.setattr("stepweave.cli.output.print_json", (printed := []).append)
    for words in (
        ["add", "crm", scripted.url, "--header", "Authorization: Bearer {crm}"],
        ["refresh", "crm"],
        ["list"],
        ["remove", "crm"],
    ):
        CliRunner().invoke(command, words, catch_exceptions=False)
    added, refreshed, listed, removed = printed
    assert added["headers"] == {"Authorization": {"secret": "crm", "prefix": "Bearer "}}
    assert [one["tools"] for one in (refreshed, *listed, removed)] == [["crm__go"], ["crm__go"], []]
    assert scripted.seen[0].headers["Authorization"] == f"Bearer {TOKEN}"


def test_a_limited_author_calls_a_servers_tool_and_cannot_file_it(local_engine, sdk, add):
    price, own = f"{add(local_engine, f'{sdk}/mcp').name}__price", fresh_name()
    made = keys.create(local_engine.services, own, "author", [own, price], by="admin")
    narrow = keys.create(local_engine.services, fresh_name(), "author", [own], by="admin")
    with TestClient(create_app(local_engine.services, str)) as client:
        client.headers["Authorization"] = f"Bearer {narrow.key}"
        assert client.get(f"/api/tools/{price}").json()["source"] == "mcp"
        client.post("/api/babelfish/upload", json=flow([tool_node("a", price, {"count": 1})], name=own))
        assert local_engine.succeeded(own).result == {"result": 3}
        client.headers["Authorization"] = f"Bearer {made.key}"
        assert client.patch(f"/api/tools/{price}", json={"hidden": True}).status_code == 403


def test_a_restore_brings_back_servers_schedules_and_webhooks(sdk, new_database, tmp_path, monkeypatch):
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    with stepweave.local(new_database(), []) as source, served(source) as api:
        api.call("PUT", "mcp/servers/shop", {"url": f"{sdk}/mcp"})
        name = source.upload(flow([tool_node("a", "shop__price", {"count": 2})])).name
        api.call(
            "PUT", "schedules/yearly", {"flow": name, "cron": "@yearly", "timezone": "Asia/Tokyo", "enabled": False}
        )
        api.call("PUT", "webhooks/ends", {"url": f"{sdk}/hook", "secret": "absent", "flows": [name]})
        held = {path: api.call("GET", path) for path in ("mcp/servers", "schedules", "webhooks")}
        take(api, file := tmp_path / "backup.jsonl")
    with stepweave.local(new_database(), []) as target, served(target) as api:
        bring_back(api, file)
        assert {path: api.call("GET", path) for path in held} == held
        assert not any(tally["new"] or tally["differing"] for tally in bring_back(api, file)["sections"].values())
        assert (run := target.run(name)).result == {"result": 6}
        assert [one["run"] for one in api.items("webhooks/ends/deliveries")] == [run.id]


def test_a_credential_is_not_stored_as_text(local_engine):
    connection = McpConnection.read({"url": "https://mcp.example.com", "headers": {"X-API-Key": "abc"}}, "It")
    with pytest.raises(Invalid, match="Keep it in a secret"):
        servers.save(local_engine.services, fresh_name(), connection)
