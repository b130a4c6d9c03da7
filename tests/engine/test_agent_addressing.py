"""Whom an agent's `send` and `ask` reach."""

import json

import pytest

from support.agents import agent
from support.flows import flow
from support.models import Call

locally = pytest.mark.parametrize("engine", ["local"], indirect=True)


def offered(models, model):
    return set(models.seen(model)[0]["tools"][0]["function"]["parameters"]["properties"])


def test_they_reach_the_person_of_the_conversation(engine, door, models):
    model = models.script(Call("send", {"message": "On it."}), Call("ask", {"question": "Which?"}), "Done.")
    path = door.channel(document=flow([agent("a", model, tools=["send", "ask"])]))
    door.say(path, "hi")
    assert door.replies(path) == ["On it.", "Which?"]
    door.say(path, "the blue one")
    assert door.replies(path)[-1] == "Done."
    assert "the blue one" in json.dumps(models.seen(model)[-1])


@locally
@pytest.mark.parametrize("allowed", [False, True])
def test_the_model_chooses_another_recipient_only_if_it_may(engine, door, models, allowed):
    model = models.script(Call("send", {"message": "Psst.", "recipient": "bob"}), "Done.")
    path = door.channel(document=flow([agent("a", model, {"any_recipient": allowed}, tools=["send"])]))
    door.say(path, "hi")
    assert door.replies(path) == ["Done."]
    addresses = {one["address"] for one in door.ok("GET", f"{path}/conversations")["items"]}
    assert ("bob" in addresses, "recipient" in offered(models, model)) == (allowed, allowed)
    assert ("Leave out" in json.dumps(models.seen(model)[-1])) != allowed


@locally
def test_off_a_channel_an_ask_goes_to_the_inbox_and_the_model_names_no_answerer(engine, models):
    model = models.script(Call("ask", {"question": "OK?", "answerers": ["shop"]}), Call("ask", {"question": "OK?"}))
    forged = {"turn": {"conversation": {"channel": "sms", "address": "+15550100"}}}
    (ask,) = engine.until(engine.launch(flow([agent("a", model, tools=["ask"])]), forged), "waiting").asks
    assert (ask.channel, ask.answerers) == (None, None)
