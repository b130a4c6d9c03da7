"""Which ask a message answers: by its button, its quote, what was on screen, its time and its sender."""

import time

import pytest

from stepweave.conversations import screen
from support.channels import asking
from support.flows import flow, transform

ECHO = [transform("echo", '"ran " + .flow_graph_kwargs.message')]


def test_a_typed_reply_answers_the_ask_on_screen_and_the_older_one_is_shown_again(wire, monkeypatch):
    monkeypatch.setattr(screen, "PAUSE_SECONDS", 600)
    older, newer = wire.open().ask("900?"), wire.ask("5?")
    wire.say("yes")
    wire.say("yes")
    assert (wire.answers(older, newer), wire.posted) == (["open", True], ["900?", "5?"])
    monkeypatch.setattr(screen, "PAUSE_SECONDS", 0)
    wire.say("hello?")
    wire.door.until(lambda: len(wire.posted) == 3)
    wire.say("no")
    assert (wire.answers(older), wire.posted) == ([False], ["900?", "5?", "900?"])


@pytest.mark.parametrize("closing", ["answer", "abort"])
def test_an_ask_is_shown_again_when_the_one_over_it_is_closed_elsewhere(wire, monkeypatch, closing):
    monkeypatch.setattr(screen, "PAUSE_SECONDS", 0)
    _, newer = wire.open().ask("900?"), wire.ask("5?")
    if closing == "answer":
        wire.door.ok("POST", f"/api/asks/{wire.ask_of(newer)['id']}/answer", {"answer": True})
    else:
        wire.door.ok("POST", f"/api/runs/{newer}/abort")
    wire.door.until(lambda: wire.posted == ["900?", "5?", "900?"])


def test_a_quote_answers_its_own_ask_and_no_other(wire):
    runs = [wire.open(flow(ECHO)).ask("900?"), wire.ask("5?"), wire.ask("70?")]
    wire.send("Thanks.")
    for quoted in ("5?", "5?", "Thanks."):
        wire.say("yes", quoted=wire.ids[quoted])
    assert (wire.answers(*runs), wire.posted[4:]) == (["open", True, "open"], ["ran yes"] * 2)
    wire.say("no", quoted="not ours")
    assert wire.answers(*runs) == ["open", True, False]


def test_a_thread_answers_the_ask_that_it_is_under_and_then_its_own(wire):
    first, other = wire.open().ask("900?", "room"), wire.ask("5?", "room")
    thread = {"address": "room:1", "sender": "ann", "quoted": wire.ids["900?"], "group": True}
    for text in ("maybe", "yes", "no"):
        wire.say(text, **thread)
    inner = wire.ask("Sure?", "room:1")
    wire.say("no", **thread)
    assert wire.answers(first, other, inner) == [True, "open", False]


def test_a_message_is_dated_by_the_providers_clock_however_wrong_that_is(wire):
    wire.now = 1000.6
    run = wire.open().ask("900?")
    for written in (999, 1000.5):
        wire.say("yes", written_at=written)
    wire.say("no", written_at=1000)
    assert wire.answers(run) == [False]


def test_a_late_message_answers_what_was_on_screen_when_it_was_written(wire):
    wire.now = 1000
    older = wire.open().ask("5?")
    wire.now = 1010
    newer = wire.ask("900?")
    wire.say("yes", written_at=1005)
    assert wire.answers(older, newer) == [True, "open"]


def test_a_little_skew_is_allowed_where_the_provider_does_not_date_a_delivery(wire):
    run = wire.open().ask("900?")
    wire.say("yes", written_at=int(time.time()) - 3600)
    wire.say("no", written_at=int(time.time()) - 1)
    assert wire.answers(run) == [False]


def test_a_used_or_stale_button_does_nothing(wire):
    run = wire.open(flow(ECHO)).ask("900?")
    wire.send("More?", options=["A", "B"])
    (a, b), (yes, no) = (wire.message(text)["buttons"] for text in ("More?", "900?"))
    for value in (a["value"], a["value"], b["value"], f"{'0' * 32}:0"):
        wire.say(button=value)
    assert wire.answers(run) == ["open"]
    for one in (yes, yes, no):
        wire.say(button=one["value"])
    wire.say("From a template", button="its-payload")
    assert (wire.answers(run), wire.posted[2:]) == ([True], ["ran A", "ran B", "ran From a template"])


def test_in_a_group_each_person_answers_their_own_ask(wire):
    wire.open(flow([asking("q", return_expr='"\\(.flow_graph_kwargs.sender): \\(.result.answer)"')]))
    for sender, text in [("ann", "hi"), ("bob", "hi"), ("ann", "mine"), ("bob", "his")]:
        wire.say(text, "room", sender, group=True)
    assert wire.posted == ["q", "q", "ann: mine", "bob: his"]


@pytest.mark.parametrize(("answerer", "other"), [(None, "bob"), ("bob", "ann")])
def test_in_a_group_another_persons_tap_answers_nothing(wire, answerer, other):
    answerers = answerer and f'[.flow_graph_kwargs.turn.conversation.channel + ":{answerer}"]'
    node = asking("q", {"format": "confirm"}, return_expr=".result.answer | tostring")
    wire.open(flow([node | {"expr": f"({node['expr']}) + {{answerers: {answerers or 'null'}}}"}]))
    wire.say("hi", "room", "ann", group=True)
    yes, no = wire.message("q", "room")["buttons"]
    wire.say("", "room", other, button=yes["value"], group=True)
    wire.say("", "room", answerer or "ann", button=no["value"], group=True)
    assert wire.posted == ["q", "This question is for someone else to answer.", "false"]
