import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from stepweave.errors import Fault
from stepweave.llm import live
from stepweave.llm.messages import Prompt, Reply, Request, ToolCall, ToolResult, read, written
from stepweave.llm.providers import PROVIDERS, Providers
from stepweave.tools.signature import Signature
from support.models import Call, Status

ADD = Signature("add", "Adds.", {"type": "object", "properties": {"a": {"type": "integer"}}})
VERDICT = Signature("verdict", None, {"type": "object", "properties": {"ok": {"type": "boolean"}}})
HERE = Providers(remedy="Provide {}!".format)
# For the models that it knows, pydantic-ai streams.
CLAUDES = [("anthropic", "claude-sonnet-4-5"), ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0")]
each_provider = pytest.mark.parametrize("provider", PROVIDERS)
each_wire = pytest.mark.parametrize(("provider", "id"), [*((one, None) for one in PROVIDERS), *CLAUDES])


def ask(model, *messages, seconds=60, **fields):
    return live.ask(HERE, Request(model, list(messages) or [Prompt("Hi")], **fields), seconds)


def fault(*arguments, **fields):
    with pytest.raises(Fault) as caught:
        ask(*arguments, **fields)
    return caught.value


@each_wire
def test_text(models, provider, id):
    model = models.script("Héllo", provider=provider, id=id)
    response = ask(model, system="Be brief.", settings={"stop_sequences": ["STOP"]})
    assert (response.reply.text, response.input_tokens, response.output_tokens) == ("Héllo", 10, 3)
    [body] = models.seen(model)
    assert all(part in json.dumps(body) for part in ("Be brief.", "Hi", '["STOP"]'))


@each_wire
def test_an_empty_reply_comes_back_and_is_not_sent_again(models, provider, id):
    model = models.script("", provider=provider, id=id)
    reply = ask(model).reply
    assert (reply.text, reply.calls) == ("", [])
    ask(model, Prompt("Hi"), reply, Prompt("Well?"))
    assert {message["role"] for message in models.seen(model)[1]["messages"]} == {"user"}


@each_provider
@pytest.mark.parametrize("then", PROVIDERS)
@pytest.mark.parametrize("native", ["kept", None, {"kind": "unheard of"}], ids=str)
def test_tool_calls_go_back_to_any_provider(models, provider, then, native):
    first = models.script([Call("add", {"a": 1}), Call("add", {"a": 2})], provider=provider)
    reply = ask(first, tools=[ADD]).reply
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [("add", {"a": 1}), ("add", {"a": 2})]
    stored = read(json.loads(json.dumps(written(reply if native == "kept" else replace(reply, native=native)))))
    one, two = reply.calls
    results = ToolResult(one.id, "add", "eleven"), ToolResult(two.id, "add", "broken", failed=True)
    second = models.script("Done", provider=then)
    assert ask(second, Prompt("Hi"), stored, *results, tools=[ADD]).reply.text == "Done"
    sent = json.dumps(models.seen(second)[0]["messages"])
    assert (sent.count(one.id), sent.count(two.id), "eleven" in sent, "broken" in sent) == (2, 2, True, True)


@each_provider
def test_invalid_arguments_can_be_answered(models, provider):
    assert ask(models.script(Call("add", '{"a":')), tools=[ADD]).reply.calls[0].arguments == '{"a":'
    turns = Prompt("Hi"), Reply("", [ToolCall("c1", "add", '{"a":')]), ToolResult("c1", "add", "Not JSON", True)
    assert ask(models.script("Sorry", provider=provider), *turns, tools=[ADD]).reply.text == "Sorry"


@each_provider
def test_the_output_tool_is_last_and_may_be_ignored(models, provider):
    model = models.script({"ok": True}, "No.", provider=provider)
    [call] = ask(model, tools=[ADD, Signature("bare")], output=VERDICT).reply.calls
    assert (call.name, json.loads(call.arguments)) == ("verdict", {"ok": True})
    assert ask(model, output=VERDICT).reply.text == "No."


@each_wire
def test_each_status_has_its_kind_and_is_not_retried(models, provider, id):
    kinds = {400: "bad_input", 401: "unauthorized", 403: "unauthorized", 404: "not_found", 422: "bad_input"}
    for code, kind in (kinds | dict.fromkeys((408, 409, 429, 500, 503, 529), "unavailable")).items():
        model = models.script(Status(code, message="Not today"), provider=provider, id=id)
        error = fault(model, settings={"max_retries": 3})
        assert (error.kind, error.retry_after, len(models.seen(model))) == (kind, None, 1)
        assert error.message.startswith(f'The model "{model}" failed with HTTP {code}: Not today.')
        assert ("Provide " in error.message) == (kind == "unauthorized")


@each_provider
@pytest.mark.parametrize(("header", "seconds"), [(7, 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None)])
def test_retry_after(models, provider, header, seconds):
    assert fault(models.script(Status(429, header), provider=provider)).retry_after == seconds


@each_provider
@pytest.mark.parametrize("body", [b"<html>", b"{}"])
def test_a_garbled_reply(models, provider, body):
    assert fault(models.script(body, provider=provider)).kind == "upstream_error"


@each_provider
def test_a_refused_connection(models, provider, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert fault(f"{provider}:any").kind == "unavailable"


@each_provider
def test_the_deadline(models, provider):
    done = threading.Event()
    try:
        assert (
            fault(models.script(lambda _: done.wait() and "Late", provider=provider), seconds=0.1).kind == "timed_out"
        )
    finally:
        done.set()


@each_provider
def test_unusable_requests_are_not_sent(models, provider):
    model = models.script("Hi", provider=provider)
    for settings in ({"temperature": "hot"}, {"temprature": 1}, {"extra_headers": 5}, {"extra_body": 5}):
        error = fault(model, settings=settings)
        assert (error.kind, f"settings.{next(iter(settings))}" in error.message) == ("bad_input", True)
    assert fault(model, Prompt("\ud800")).kind == fault(provider).kind == "bad_input"
    assert models.seen(model) == []


@pytest.mark.parametrize(
    ("provider", "missing", "named"),
    [
        ("openai", ["OPENAI_API_KEY", "OPENAI_BASE_URL"], "OPENAI_API_KEY"),
        ("anthropic", ["ANTHROPIC_API_KEY"], "ANTHROPIC_API_KEY"),
        ("bedrock", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "AWS_PROFILE"),
        ("bedrock", ["AWS_DEFAULT_REGION"], "AWS_REGION"),
    ],
)
def test_a_missing_setting_is_named(models, monkeypatch, provider, missing, named):
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    for name in missing:
        monkeypatch.delenv(name)
    error = fault(f"{provider}:any")
    assert (error.kind, error.message.endswith(f"Provide {named}!")) == ("unauthorized", True)


def test_a_compatible_server_needs_no_key(models, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask(models.script("Hi")).reply.text == "Hi"


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_keys_rotate_and_are_never_quoted(models, monkeypatch, provider):
    model = models.script(lambda _: Status(401, message=f"Bad {models.keys[model]} " * 99), provider=provider)
    for key in ("secret-one", "secret-two", "secret\nthree"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", key)
        error = fault(model)
        assert (error.kind, "secret" in error.message, error.__cause__) == ("unauthorized", False, None)
        assert len(error.message) < 500
    assert models.keys[model].endswith("secret-two")


@each_provider
def test_200_calls_are_under_way_at_once(models, provider):
    everyone = threading.Barrier(200, timeout=60)
    model = models.script(lambda _: str(everyone.wait()), provider=provider)
    with ThreadPoolExecutor(200) as pool:
        assert len(set(pool.map(lambda _: ask(model).reply.text, range(200)))) == 200


COLD = """
import sys
from concurrent.futures import ThreadPoolExecutor
from stepweave.llm import batches, live, prices
from stepweave.llm.messages import Prompt, Request
from stepweave.llm.providers import Providers

def loaded():
    print(*(name for name in ("anthropic", "boto3", "genai_prices", "openai", "pydantic_ai") if name in sys.modules))

def ask(model):
    prices.known(Providers(), model)
    return live.ask(Providers(), Request(model, [Prompt("Hi")]), 60)

loaded()
for models in (sys.argv[1:2], sys.argv[1:]):
    list(ThreadPoolExecutor(30).map(ask, models * 10))
    loaded()
"""


def test_libraries_load_on_first_use_from_many_threads(models):
    names = [models.script("Hi", provider=provider) for provider in ("openai", "anthropic", "bedrock")]
    done = subprocess.run([sys.executable, "-c", COLD, *names], capture_output=True, text=True)
    expected = ["", "genai_prices openai pydantic_ai", "anthropic boto3 genai_prices openai pydantic_ai"]
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")
