"""An ask that is limited to named answerers, at each door."""

import pytest

from stepweave.errors import Forbidden
from stepweave.runs import asks
from support.channels import asking
from support.flows import ask_node, flow, fresh_name, tool_node

FORM = {"format": "form", "schema": {}}
EXTERNAL = {"format": "external", "link": "{callback_url}"}
local_only = pytest.mark.parametrize("engine", ["local"], indirect=True)


def key_of(door, name, role="approver"):
    key = door.ok("POST", "/api/keys", {"name": name, "role": role})["key"]
    return {"key": False, "headers": {"Authorization": f"Bearer {key}"}}


def opened(engine, arguments, answerers):
    run = engine.launch(flow([ask_node("q", arguments | {"answerers": answerers, "max_attempts": 1})]))
    return engine.open_asks(run)["q"]


def test_only_a_named_key_answers_or_sees_the_link(engine, door):
    boss = key_of(door, name := fresh_name())
    ask = opened(engine, FORM, [name])
    path = f"/api/asks/{ask.id}"
    assert door.ok("GET", path)["link"] is door.ok("GET", "/api/asks", run=ask.run)["items"][0]["link"] is None
    assert door.ok("GET", path, **boss)["link"] == ask.link
    for answer in ({}, "invalid"):
        assert door.request("POST", f"{path}/answer", {"answer": answer})[0] == 403
        assert door.request("POST", f"/api/forms/{ask.link[-48:]}", {"answer": answer}, key=False)[0] == 403
        with pytest.raises(Forbidden, match='"python" is not one'):
            engine.answer(ask.id, answer)
    answered = door.ok("POST", f"{path}/answer", {"answer": {}}, **boss)
    assert (answered["answered_by"], answered["answerers"], answered["attempts_left"]) == (name, [name], 1)
    assert engine.result(ask.run) == {"outcome": "answered", "answer": {}}


@local_only
@pytest.mark.parametrize(("arguments", "route", "name"), [(FORM, "forms", "form"), (EXTERNAL, "callbacks", "callback")])
def test_a_ticket_answers_only_if_its_door_is_named(engine, door, arguments, route, name):
    for answerer, status, by in (("boss", 403, None), (name, 200, name)):
        ask = opened(engine, arguments, [answerer])
        assert door.request("POST", f"/api/{route}/{ask.link[-48:]}", {"answer": {}}, key=False)[0] == status
        assert asks.get(engine.services, ask.id).answered_by == by


def test_python_says_who_answers(local_engine):
    assert local_engine.answer(opened(local_engine, {}, ["boss"]).id, "yes", by="boss").status == "succeeded"


@local_only
def test_a_sender_who_is_not_named_is_told_so_and_uses_no_attempt(engine, door):
    path = door.channel()
    name = path.rpartition("/")[2]
    nodes = [asking("q", {"format": "confirm", "answerers": [f"{name}:bob"], "max_attempts": 1})]
    door.ok("PUT", path, {"provider": "api", "route": {"flow": engine.upload(flow(nodes)).name}})
    for sender in ("ann", "bob"):
        door.say(path, "hi", sender)
        door.settle(path)
    door.say(path, "perhaps", "ann")
    door.say(path, "yes", "ann")
    door.say(path, "yes", "bob")
    assert door.replies(path) == ["q", *["This question is for someone else to answer."] * 2]
    found = [door.ok("GET", "/api/asks", run=run["id"])["items"][0] for run in door.runs(path)]
    assert [(one["status"], one["answered_by"], one["attempts_left"]) for one in found] == [
        ("answered", f"{name}:bob", 1),
        ("open", None, 1),
    ]


@local_only
def test_a_transcript_gives_no_ticket_away_and_the_recipients_own_works(engine, door):
    path = door.channel("web")
    to = {"channel": (name := path.rpartition("/")[2]), "recipient": "ann"}
    nodes = [
        tool_node("s", "send", to | {"message": "Fill in", "schema": {}}),
        ask_node("q", to | FORM | {"answerers": [f"{name}:ann"]}),
    ]
    ask = engine.open_asks(engine.launch(flow(nodes, "s -> q")))["q"]
    seen = door.ok("GET", f"{path}/conversations/ann", **key_of(door, fresh_name(), "operator"))["items"]
    assert [one["link"] for one in seen] == [None, None]
    assert [bool(one["link"]) for one in door.transcript(path)] == [True, False]
    door.ok("POST", f"/api/forms/{ask.link[-48:]}", {"answer": {}}, key=False)
    assert asks.get(engine.services, ask.id).answered_by == f"{name}:ann"


@pytest.mark.parametrize("answerers", [[], ["a b"], ["slack:"], ["a"] * 101])
def test_answerers_that_name_nobody_fail_the_node(local_engine, answerers):
    error = local_engine.failed(flow([ask_node("q", expr=".flow_graph_kwargs")]), {"answerers": answerers}).error
    assert error.kind == "bad_input"
    assert "answerers" in error.message


def test_the_terminal_is_refused_and_leaves_the_run_waiting(local_engine, monkeypatch, capsys):
    from stepweave.cli import watch
    from stepweave.cli.local_side import LocalSide

    monkeypatch.setattr(watch.Keyboard, "line", lambda *_: "yes")
    for answerer, status in (("boss", "waiting"), ("terminal", "succeeded")):
        watch.follow(LocalSide(local_engine, "dev"), run := opened(local_engine, {}, [answerer]).run)
        assert local_engine.get(run).status == status
    assert '"terminal" is not one of them' in capsys.readouterr().err
