import json
import time
from dataclasses import replace

import pytest

from stepweave.errors import Fault
from stepweave.ids import new_id
from stepweave.llm import batches, live
from stepweave.llm.messages import Prompt, Request, Submission, Undecided
from stepweave.llm.providers import BATCHING, Providers
from stepweave.tools.signature import Signature
from support.models import PAGE, Status, Turn

HERE = Providers()
each_provider = pytest.mark.parametrize("provider", BATCHING)


def request(model, text="Hi", **fields):
    return Request(model, [Prompt(text)], **fields)


def submit(model, count=1, id="batch"):
    return batches.submit(HERE, model, id, [batches.encode(HERE, request(model), f"r{n}") for n in range(count)])


def kind(function, *arguments):
    with pytest.raises(Fault) as caught:
        function(HERE, *arguments)
    return caught.value.kind


def echo(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[0]["text"]


@each_provider
def test_results_reach_their_requests(models, provider):
    model = models.script(echo, provider=provider)
    requests = {f"r{n}": request(model, f"{n}\n\u2028\u0085é") for n in range(20)}
    encoded = [batches.encode(HERE, one, id) for id, one in requests.items()]
    assert models.seen(model) == []
    models.hold(model)
    handle = batches.submit(HERE, model, "batch", encoded)
    assert batches.results(HERE, model, handle) is None
    models.release(model)
    results = batches.results(HERE, model, handle)
    for id, one in requests.items():
        response = batches.decode(HERE, one, results[id])
        assert (response.reply.text, response.input_tokens, response.output_tokens) == (one.messages[0].text, 10, 3)
    assert [batch.size for batch in models.batches(model)] == [20]


@each_provider
def test_a_batched_request_is_the_live_one(models, provider):
    model = models.script({"ok": True}, provider=provider)
    settings = {"max_tokens": 50, "timeout": 60}
    one = request(model, system="Judge.", settings=settings, tools=[Signature("add")], output=Signature("verdict"))
    handle = batches.submit(HERE, model, "batch", [batches.encode(HERE, one, "a")])
    [call] = batches.decode(HERE, one, batches.results(HERE, model, handle)["a"]).reply.calls
    assert (call.name, json.loads(call.arguments)) == ("verdict", {"ok": True})
    live.ask(HERE, one, 60)
    batched, direct = models.seen(model)
    assert batched | {"stream": False} == direct | {"stream": False}


@each_provider
def test_items_fail_alone(models, provider):
    kinds = {400: "bad_input", 401: "unauthorized", 404: "not_found", 429: "unavailable", 500: "unavailable"}
    model = models.script(*map(Status, kinds), "Fine", provider=provider)
    results = batches.results(HERE, model, submit(model, 6))
    assert [kind(batches.decode, request(model), results[f"r{n}"]) for n in range(5)] == list(kinds.values())
    assert batches.decode(HERE, request(model), results["r5"]).reply.text == "Fine"


@each_provider
def test_expiry(models, provider):
    model = models.script("Hi", provider=provider)
    handle = submit(model)
    models.batches(model)[0].expired = True
    assert kind(batches.decode, request(model), batches.results(HERE, model, handle)["r0"]) == "unavailable"


@each_provider
def test_cancelling_can_be_repeated(models, provider):
    model = models.script("Hi", provider=provider)
    handle = submit(model)
    batches.cancel(HERE, model, handle)
    assert models.batches(model)[0].cancelled
    assert kind(batches.decode, request(model), batches.results(HERE, model, handle)["r0"]) == "upstream_error"
    batches.cancel(HERE, model, handle)


def test_requests_that_the_files_leave_out_have_results(models):
    model = models.script("Hi")
    handle = submit(model, 2)
    [batch] = models.batches(model)
    batch.expired, batch.results = True, []
    results = batches.results(HERE, model, handle)
    assert [kind(batches.decode, request(model), one) for one in results.values()] == ["unavailable"] * 2


@pytest.mark.parametrize(("code", "expected"), [("token_limit_exceeded", "unavailable"), ("invalid_url", "bad_input")])
def test_a_whole_batch_fails(models, code, expected):
    model = models.script("Hi")
    handle = submit(model)
    models.batches(model)[0].failure = code
    assert kind(batches.results, model, handle) == expected


@each_provider
def test_a_batch_outlives_its_key(models, monkeypatch, provider):
    model = models.script("Hi", provider=provider)
    encoded = batches.encode(HERE, request(model), "a")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "rotated")
    assert list(batches.results(HERE, model, batches.submit(HERE, model, "batch", [encoded]))) == ["a"]


@each_provider
def test_a_lost_batch(models, provider):
    assert kind(batches.results, f"{provider}:any", '{"id": "gone"}') == "not_found"


def find(model, id, since, **fields):
    own = {"requests": frozenset([id]), "most_requests": 1, "since": since, "until": since} | fields
    return batches.find(HERE, model, Submission(id, **own))


def submit_one(model, id):
    return batches.submit(HERE, model, id, [batches.encode(HERE, request(model), id)])


@each_provider
def test_find_pages_back_to_since(models, provider):
    model, since = models.script("Hi", provider=provider), time.time()
    ids = [new_id() for _ in range(PAGE * 2 + 1)]
    handles = [submit_one(model, id) for id in ids]
    assert find(model, ids[0], since) == handles[0]
    assert find(model, "never", since) is None
    assert find(model, ids[0], since + 3600) is None


def test_a_running_anthropic_batch_is_waited_for_only_if_it_may_be_the_lost_one(models):
    model, since, id = models.script("Hi", provider="anthropic"), time.time(), new_id()
    models.hold(model)
    handle = submit_one(model, id)
    with pytest.raises(Undecided):
        find(model, id, since)
    assert find(model, "other", since, others=frozenset([batches.provider_id(handle)])) is None
    assert find(model, "other", since, requests=frozenset("ab"), most_requests=2) is None
    assert find(model, "other", since - 3600) is None
    models.release(model)
    assert find(model, id, since) == handle


def test_openai_itself_gets_batches_of_responses(models, openai_itself):
    model = models.script("Hi", Turn("Ha", ending="length"), Status(429))
    results = batches.results(HERE, model, submit(model, 3))
    replies = [batches.decode(HERE, request(model), results[id]).reply for id in ("r0", "r1")]
    assert [(reply.text, reply.finish_reason) for reply in replies] == [("Hi", "stop"), ("Ha", "length")]
    assert (kind(batches.decode, request(model), results["r2"]), models.batches(model)[0].endpoint) == (
        "unavailable",
        "/v1/responses",
    )


def test_a_request_that_was_encoded_for_chat_completions_is_still_submitted_and_read(models, request):
    one = Request(model := models.script("Hi"), [Prompt("Hi")])
    encoded = replace(batches.encode(HERE, one, "a"), group=model)
    request.getfixturevalue("openai_itself")
    results = batches.results(HERE, model, batches.submit(HERE, model, "batch", [encoded]))
    assert batches.decode(HERE, one, results["a"]).reply.text == "Hi"
    assert models.batches(model)[0].endpoint == "/v1/chat/completions"


def test_what_cannot_be_batched(models):
    assert kind(batches.encode, request("bedrock:any"), "a") == "bad_input"
    assert kind(batches.submit, "openai:any", "batch", []) == "bad_input"
    for provider in BATCHING:
        assert kind(batches.encode, request(f"{provider}:any", "\ud800"), "a") == "bad_input"
