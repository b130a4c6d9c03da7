"""How replies end, and how structured output and settings reach each API."""

import json

import httpx
import pytest

from stepweave.check import model_settings
from stepweave.errors import Fault
from stepweave.flow.schemas import misfit, schema_fault
from stepweave.llm import live
from stepweave.llm.messages import ContextOverflow, Prompt, Reply, Request, ToolCall, ToolResult
from stepweave.llm.providers import Providers
from stepweave.nodes.agent.answer import Answer
from stepweave.tools.signature import Signature
from support.agents import SCORE
from support.models import Call, Status, Turn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydantic_ai")
ADD = Signature("add", "Adds.", {"type": "object", "properties": {"a": {"type": "integer"}}})
WIRES = {
    "chat": ("openai", None),
    "responses": ("openai", "gpt-5.5"),
    "anthropic": ("anthropic", None),
    "anthropic stream": ("anthropic", "claude-haiku-4-5"),
    "bedrock": ("bedrock", None),
    "bedrock stream": ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
}
each_wire = pytest.mark.parametrize("wire", WIRES)


@pytest.fixture
def script(models, request, wire):
    if wire == "responses":
        request.getfixturevalue("openai_itself")
    provider, id = WIRES[wire]
    return lambda *replies: models.script(*replies, provider=provider, id=id)


def ask(model, *messages, **fields):
    return live.ask(Providers(), Request(model, list(messages) or [Prompt("Hi")], **fields), 60)


ENDINGS = {
    "chat": ["length", "refusal", "content_filter"],
    "responses": ["length", "refusal", "content_filter"],
    "anthropic": ["length", "refusal", "context_window"],
    "anthropic stream": ["length", "refusal", "context_window", "interrupted"],
    "bedrock": ["length", "content_filter", "context_window", "error"],
    "bedrock stream": ["length", "content_filter", "context_window", "error"],
}


@each_wire
def test_an_unfinished_reply_has_its_reason_and_usage_but_no_calls(script, wire):
    for ending in ENDINGS[wire]:
        response = ask(script(Turn("So far", [Call("add", {})], ending)), tools=[ADD])
        assert (response.reply, response.input_tokens) == (Reply("So far", finish_reason=ending), 10)


@pytest.mark.parametrize("wire", ["bedrock stream"])
def test_a_stream_that_ends_before_its_usage_is_an_outage(script):
    with pytest.raises(Fault, match="before it was complete") as caught:
        ask(script(Turn("So far", ending="interrupted")))
    assert caught.value.kind == "unavailable"


@pytest.mark.parametrize(
    ("wire", "message"),
    [
        ("chat", "This model's maximum context length is 8192 tokens."),
        ("chat", "request (9000 tokens) exceeds the available context size (2048 tokens), try increasing it"),
        ("responses", "Your input exceeds the context window of this model."),
        ("anthropic", "prompt is too long: 210000 tokens > 200000 maximum"),
        ("bedrock", "Input is too long for requested model."),
    ],
)
def test_a_prompt_that_is_too_long_overflows(script, message):
    with pytest.raises(ContextOverflow) as caught:
        ask(script(Status(400, message=message)))
    assert caught.value.kind == "limit"


@each_wire
def test_calls_go_back_under_ids_of_their_own_even_to_an_agent_without_tools(script):
    model = script([Call("add", {"a": 1}, "c"), Call("add", {"a": 2}, "c"), Call("add", {"a": 3}, "old")], "Done")
    said = [Prompt("Hi"), Reply("", [ToolCall("old", "add", "{}")]), ToolResult("old", "add", "0")]
    reply = ask(model, *said, tools=[ADD]).reply
    assert len({call.id for call in reply.calls} - {"old"}) == 3
    assert ask(model, *said, reply, *(ToolResult(call.id, "add", "1") for call in reply.calls)).reply.text == "Done"


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic stream", "bedrock stream"])
def test_the_schema_is_native_unless_a_compatible_server_has_tools_to_call(models, script, wire):
    model, output = script({"n": 1}), Answer(SCORE, ()).tool
    assert ask(model, output=output).reply.text == '{"n": 1}'
    assert ("fits this schema" in json.dumps(models.seen(model)[0])) == (wire == "chat")
    assert [call.name for call in ask(model, output=output, tools=[ADD]).reply.calls] == ["Score"] * (wire == "chat")
    assert ask(model, output=output, tools=[ADD], must_answer=True).reply.text == '{"n": 1}'


@pytest.mark.parametrize("wire", ["anthropic stream", "bedrock stream"])
@pytest.mark.parametrize("member", [{"type": "object"}, {}, {"additionalProperties": {}, "type": "object"}], ids=str)
def test_a_schema_that_strict_mode_would_narrow_goes_as_a_tool(script, member):
    output = Answer({"title": "Out", "type": "object", "properties": {"x": member}}, ()).tool
    assert [call.name for call in ask(script({"x": {"a": 1}}), output=output).reply.calls] == ["Out"]


def test_a_server_without_native_schemas_is_asked_through_a_tool(models):
    model = models.script(Status(400, message="This response_format type is unavailable now"), {"n": 1})
    assert [call.name for call in ask(model, output=Answer(SCORE, ()).tool).reply.calls] == ["Score"]


NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
TREE = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/T"}}}}
PAIR = {"type": "object", "properties": {"a": NAME, "b": {"$ref": "#/items/properties/a"}}}


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"$ref": "#/$defs/N", "$defs": {"N": NAME}}, {"name": "a"}, {}),
        ({"$ref": "#/definitions/N", "definitions": {"N": {"type": "integer"}}}, 1, "1"),
        ({"$ref": "#/$defs/T", "$defs": {"T": TREE}}, {"kids": [{"kids": []}]}, {"kids": [1]}),
        ({"anyOf": [NAME, {"type": "string"}]}, "a", 1),
        ({"type": "object", "oneOf": [NAME, SCORE]}, {"n": 1}, {}),
        ({"enum": ["yes", "no"]}, "yes", "maybe"),
        ({"type": "array", "items": PAIR}, [{"a": {"name": "a"}, "b": {"name": "b"}}], [{"b": {}}]),
        ({"type": "array", "items": {"anyOf": [{"type": "integer"}, {"$ref": "#"}]}}, [1, [2]], [["x"]]),
        ({"type": "object", "properties": {"free": {"type": "object"}}}, {"free": {"any": 1}}, {"free": 1}),
    ],
)
def test_the_model_gets_a_schema_that_a_right_answer_fits(models, schema, right, wrong):
    answer, model = Answer({"title": "Out", **schema}, ()), models.script("?")
    ask(model, output=answer.tool)
    ask(model, output=answer.tool, tools=[ADD])
    native, as_tool = models.seen(model)
    for sent in (native["response_format"]["json_schema"]["schema"], as_tool["tools"][-1]["function"]["parameters"]):
        assert (schema_fault(sent), sent["type"]) == (None, "object")
        assert misfit(json.loads(answer.write(right)), sent) is None
        assert misfit(json.loads(answer.write(wrong)), sent)
    assert answer.read(answer.write(right)) == answer.read(json.dumps(right)) == right


def test_openai_itself_keeps_nothing_and_gets_chat_completions_only_for_their_settings(models, openai_itself):
    model = models.script("Hi", id="gpt-4.1")
    ask(model)
    ask(model, settings={"seed": 7})
    responses, chat = models.seen(model)
    assert ("input" in responses, responses["store"], chat["seed"]) == (True, False, 7)


def test_bedrock_gets_its_extra_body(models):
    model, guardrail = models.script("Hi", provider="bedrock"), {"guardrailIdentifier": "g1", "guardrailVersion": "1"}
    extra = {"guardrailConfig": guardrail, "additionalModelRequestFields": {"a": 1}, "b": 2}
    ask(model, settings={"extra_body": extra})
    [body] = models.seen(model)
    assert (body["guardrailConfig"], body["additionalModelRequestFields"]) == (guardrail, {"a": 1, "b": 2})
    with pytest.raises(Fault, match="inferenceConfig"):
        ask(model, settings={"extra_body": {"inferenceConfig": {}}})


@pytest.mark.parametrize(
    "model",
    [
        *(f"openai:{id}" for id in ("llama", "gpt-4.1", "o3", "gpt-5", "gpt-5.2", "gpt-5.5")),
        *(f"anthropic:claude-{id}" for id in ("haiku-4-5", "sonnet-5")),
        *(f"bedrock:us.anthropic.claude-{id}" for id in ("sonnet-4-5-20250929-v1:0", "opus-4-7", "sonnet-5")),
        *(f"bedrock:{id}" for id in ("us.amazon.nova-pro-v1:0", "meta.llama3-70b-instruct-v1:0")),
    ],
)
@pytest.mark.parametrize("thinking", [None, "low"])
def test_a_setting_is_sent_unless_the_checker_warns(models, request, model, thinking):
    if model != "openai:llama":
        request.getfixturevalue("openai_itself")
    numbers = {"temperature": 0.11, "top_p": 0.22, "top_k": 333333, "seed": 444444}
    settings = numbers | {"presence_penalty": 0.55, "frequency_penalty": 0.66, "stop_sequences": ["END"]}
    provider, _, id = model.partition(":")
    ask(models.script("Hi", provider=provider, id=id), settings=settings | {"thinking": thinking})
    sent = json.dumps(models.seen(model)[0])
    dropped = [name for name, value in settings.items() if json.dumps(value) not in sent]
    assert model_settings.ignored(model, settings | {"thinking": thinking}) == dropped


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("openai/v1/chat/completions", {"model": "m", "messages": [{"role": "user", "contents": "Hi"}]}),
        ("openai/v1/responses", {"model": "m", "input": [], "max_tokens": 1}),
        (
            "anthropic/v1/messages",
            {"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": [{"type": "txt"}]}]},
        ),
        ("bedrock/model/m/converse", {"messages": [{"role": "user", "content": "Hi"}]}),
    ],
)
def test_the_loopback_server_rejects_what_the_sdk_does_not_describe(models, path, body):
    assert httpx.post(f"{models.url}/{path}", json=body, timeout=60, trust_env=False).status_code == 400
