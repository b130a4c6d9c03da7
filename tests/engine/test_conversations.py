"""Turns, asks and replies on a channel."""

import json
from urllib.parse import unquote, urlsplit

import pytest

from stepweave import Unavailable
from stepweave.conversations import turns
from stepweave.conversations.channels import APOLOGY
from stepweave.db.database import Database
from support.channels import ADDRESS, asking
from support.flows import ask_node, flow, tool_node, transform
from support.states import State

FORM = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
ECHO = [transform("echo", ".flow_graph_kwargs.message")]


def told(id, arguments=None, **fields):
    return asking(id, arguments, return_expr='"got \\(.result.answer // .result.outcome)"', **fields)


def statuses(door, path):
    return [one["status"] for one in door.transcript(path) if one["direction"] == "in"]


def test_turns_keep_their_order_and_others_do_not_wait(door, probe):
    probe.a.block().release("second", "other")
    path = door.channel(document=flow([probe.node("a", ".flow_graph_kwargs.message")]))
    ids = [door.say(path, text, sender, id=text) for sender, text in [("ann", "first"), ("ann", "second")] * 2]
    door.say(path, "other", "bob")
    door.until(lambda: len(door.transcript(path, "bob")) == 2 and "first" in probe.a.values)
    assert (ids[:2], sorted(probe.a.values)) == (ids[2:], ["first", "other"])
    probe.a.release()
    assert door.replies(path) == ["first", "second"]


@pytest.mark.parametrize(
    ("arguments", "typed", "answer"),
    [
        ({"format": "confirm"}, ["maybe", " Yes."], "true"),
        ({"format": "select", "options": ["Red", "Blue"]}, ["3", "2"], "Blue"),
        ({"format": "form", "schema": FORM}, ["what?", '{"n": 1}'], '{"n":1}'),
        ({"format": "confirm", "max_attempts": 2, "on_unanswered": "continue"}, ["a", "b"], "exhausted"),
    ],
)
def test_an_invalid_reply_says_why_and_asks_again(door, arguments, typed, answer):
    path = door.channel(document=flow([told("q", arguments)]))
    for text in ["hi", *typed]:
        door.say(path, text)
        door.settle(path)
    first, again, *_, last = door.replies(path)
    assert (first, again.startswith("Please") and again.endswith("q"), last) == ("q", True, f"got {answer}")
    (run,) = door.runs(path)
    (ask,) = door.ok("GET", "/api/asks", run=run["id"])["items"]
    assert ask["answered_by"] == (None if answer == "exhausted" else f"{path.rpartition('/')[2]}:ann")


def test_a_message_sent_before_the_ask_approves_nothing_and_a_button_names_its_ask(door, probe):
    probe.a.block()
    path = door.channel(document=flow([probe.node("a"), told("q", {"format": "confirm"})], "a -> q"))
    door.say(path, "refund")
    door.say(path, "yes")
    probe.a.release()
    assert door.replies(path) == ["q", "q"]
    older, newer = (one for one in door.transcript(path) if one["buttons"])
    door.say(path, "", button=newer["buttons"][0]["value"])
    assert door.replies(path)[2:] == ["got true"]
    door.say(path, "", button=newer["buttons"][0]["value"])
    door.settle(path)
    assert (len(door.runs(path)), door.ok("GET", f"/api/asks/{older['ask']}")["status"]) == (2, "open")


def test_an_event_always_starts_a_run_and_the_route_maps_both_ways(door):
    nodes = [transform("a", ".flow_graph_kwargs")]
    route = {
        "payload_expr": "{n: .event.payload, via: .turn.inbound.source}",
        "reply_expr": "{message: tojson, options: [.via]}",
    }
    path = door.channel(document=flow(nodes), **route)
    waiting = door.engine.launch(flow([ask_node("q", {"channel": path.rpartition("/")[2], "recipient": "ann"})]))
    door.engine.until(waiting, "waiting")
    door.ok("POST", f"{path}/events", {"address": "ann", "event": {"id": "e", "kind": "paid", "payload": 5}})
    assert door.replies(path) == ["q", '{"n":5,"via":"event:paid"}']
    door.say(path, "for the ask")
    door.settle(path)
    assert door.engine.result(waiting)["answer"] == "for the ask"


def test_a_poisoned_turn_goes_to_the_dead_letters_and_can_be_retried(door, monkeypatch):
    handle = turns.handle

    def choke(services, to, turn):
        if turn.message.text == "bug":
            raise RuntimeError
        handle(services, to, turn)

    monkeypatch.setattr(turns, "handle", choke)
    path = door.channel(document=flow(ECHO), payload_expr='if .message == "bad" then error("no") end')
    for text in ("bad", "bug", "fine"):
        door.say(path, text)
    assert door.replies(path) == [APOLOGY, APOLOGY, "fine"]
    bad, bug = door.ok("GET", f"{path}/dead-letters")["items"]
    assert ("`payload_expr` failed" in bad["error"], "3 attempts" in bug["error"]) == (True, True)
    if stack := door.engine.stack:
        assert {bad["id"], bug["id"]} <= {
            json.loads(one["body"]).get("turn") for one in stack.receive("InboundDeadLetters")
        }
    monkeypatch.setattr(turns, "handle", handle)
    door.ok("POST", f"{path}/dead-letters/{bug['id']}/retry")
    assert door.replies(path)[2:] == ["fine", "bug"]


def test_lost_replies_from_postgres_do_not_use_up_a_turns_attempts(door, monkeypatch):
    def repeat_and_lose(db, name, /, **values):
        rows = execute(db, name, **values)
        if name.startswith("conversations.") and "attempt" in name and next(losses, None):
            execute(db, name, **values)
            raise Unavailable("The reply was lost twice.")
        return rows

    execute, losses = Database.all, iter([True] * 4)
    monkeypatch.setattr(Database, "all", repeat_and_lose)
    path = door.channel(document=flow(ECHO))
    door.say(path, "hello")
    assert door.replies(path) == ["hello"]
    assert not list(losses)


def test_a_worker_that_dies_after_its_commit_handles_the_turn_once(door, monkeypatch):
    def handle_and_die(*arguments, handle=turns.handle):
        handle(*arguments)
        raise Unavailable("The function died.")

    monkeypatch.setattr(turns, "handle", handle_and_die)
    path = door.channel(document=flow([told("q")]))
    for text in ("hi", "answer"):
        door.say(path, text)
        door.settle(path)
    assert (door.replies(path), len(door.runs(path))) == (["q", "got answer"], 1)


def test_a_settle_window_makes_one_turn_of_a_burst(door):
    path = door.channel(document=flow(ECHO), settle_seconds=2)
    for text in ("one", "two", "three"):
        door.say(path, text)
    assert (door.replies(path), statuses(door, path)) == (["one\ntwo\nthree"], ["handled", "merged", "merged"])


def test_an_operator_takes_over_and_hands_back(door):
    path = door.channel(document=flow([told("q")]))
    door.say(path, "hi")
    door.settle(path)
    assert door.ok("POST", f"{path}/takeover", {"address": "ann", "operator": "desk"})["operator"] == "desk"
    door.say(path, "are you human?")
    door.ok("POST", f"{path}/say", {"address": "ann", "text": "I am."})
    door.settle(path)
    door.ok("POST", f"{path}/handback", {"address": "ann"})
    door.say(path, "later")
    assert (door.replies(path), statuses(door, path)) == (["q", "I am.", "got later"], ["handled", "held", "handled"])


def test_only_a_post_to_its_callback_answers_an_external_ask(door):
    path = door.channel(
        document=flow([told("q", {"format": "external", "link": "https://pay.example/?to={callback_url}"})])
    )
    for text in ("hi", '{"paid": true}'):
        door.say(path, text)
        door.settle(path)
    url = unquote(door.transcript(path)[1]["link"]["url"].partition("=")[2])
    assert url.startswith(door.base) or not door.engine.stack
    callback = urlsplit(url).path
    assert [door.request(method, callback, key=False)[0] for method in ("HEAD", "GET")] == [200, 200]
    assert door.request("GET", callback.replace("callbacks", "forms"), key=False)[0] == 404
    assert [door.request("POST", callback, 7, key=False)[0] for _ in range(2)] == [200, 409]
    assert door.replies(path)[-1] == "got 7"


def test_a_sent_form_comes_back_once_as_the_next_message(door):
    send = tool_node("s", "send", {"message": "Fill it", "schema": FORM, "kind": "form"}, expr=ADDRESS)
    document = flow([send | {"condition": ".flow_graph_kwargs.form == null"}], return_expr=".flow_graph_kwargs.form.n")
    path = door.channel(document=document, reply_expr="values | tostring")
    door.say(path, "hi")
    door.settle(path)
    sent = door.transcript(path)[1]
    form = f"/api{urlsplit(sent['link']['url']).path}"
    assert [door.request("POST", form, {"answer": {"n": n}}, key=False)[0] for n in ("x", 4, 5)] == [422, 200, 409]
    assert (door.replies(path), door.ok("GET", form, key=False)["open"]) == (["Fill it", "4"], False)
    assert ["kind" in one for one in door.ok("GET", "/api/messages", run=sent["run"])["items"]] == [False]


def test_a_states_trace_names_the_turn(door):
    state, document = State(door.engine), flow(ECHO)
    state.attach()
    path = door.channel(document=document)
    state.bind(document["name"], "echo", {"template_jq": "add", "adapter": "{id: 1}"})
    turn = door.say(path, "hi", id="m1")
    door.settle(path)
    trace = state.data()["t"]["items"][0]["_trace"]
    assert (trace["turn"], trace["inbound"]) == (turn, {"id": "m1", "kind": "message", "source": "api"})


def test_the_example_bot(door, pytestconfig):
    path = door.channel(document=pytestconfig.rootpath / "examples/support.babelfish-flow.json")
    for text in ("hello", "track an order", " a1"):
        door.say(path, text)
        door.settle(path)
    assert door.replies(path)[-1] == "Order A1, over 42.5, is on its way."
