"""Whole conversations on a loopback Slack and Telegram."""

import time

import pytest

from support.channels import asking
from support.flows import ask_node, flow, transform
from support.slack import Workspace
from support.telegram import ADA, BOB, GROUP, INBOX, Bot, membership, user
from support.web import Site

CONFIRMING = [asking("Sure", {"format": "confirm"}, return_expr='"got \\(.result.answer)"')]
ECHO = [transform("echo", ".flow_graph_kwargs.message")]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("STEPWEAVE_HTTP_ALLOW", "127.0.0.1")
    with Site() as server:
        yield server


def ask(chat, recipient, **arguments):
    """Starts a run that asks on the channel, and gives it once the question is shown."""
    to = {"channel": chat.path.rpartition("/")[2], "recipient": recipient, "format": "confirm"}
    engine = chat.door.engine
    run = engine.launch(flow([ask_node("q", to | arguments, return_expr=".result.answer")]))
    engine.open_asks(run)
    chat.door.settle(chat.path)
    return run


def test_slack_threads_are_apart_and_only_the_person_asked_answers_once(door, site):
    slack = Workspace(door, site, flow(CONFIRMING))
    first = slack.say("<@UBOT> refund", channel="C1")
    second = slack.say("<@UBOT> yes", channel="C1", user="U2")
    question = slack.shown[0]
    slack.tap(question, "No", "U2")
    slack.tap(question, "Yes")
    slack.tap(question, "Yes")
    slack.say("<@UBOT> no", channel="C1", user="U2", thread_ts=second)
    assert slack.texts("C1", first) == ["Sure", "This question is for someone else to answer.", "got true"]
    assert (slack.texts("C1", second), len(door.runs(slack.path))) == (["Sure", "got false"], 2)


def test_an_ask_in_a_slack_channel_is_answered_in_its_thread(door, site):
    slack = Workspace(door, site)
    older, newer = ask(slack, "#help"), ask(slack, "#help")
    slack.say("no", channel="C1")
    slack.say("maybe", channel="C1", thread_ts=(thread := slack.shown[0]["ts"]))
    slack.say("<@UBOT> yes", channel="C1", thread_ts=thread)
    assert slack.texts("C1", thread) == ["Please answer yes or no.\n\nq"]
    slack.tap(slack.shown[1], "No")
    assert (door.engine.result(older), door.engine.result(newer)) == (True, False)


def test_an_ask_of_a_slack_user_is_answered_in_direct_messages_despite_a_refused_image(door, site):
    slack = Workspace(door, site)
    typed = ask(slack, "U1", media=[{"kind": "image", "url": "https://b.co/missing.png"}])
    slack.say("no", ts=f"{time.time() - 3600:.6f}")
    slack.say("yes")
    assert door.engine.result(typed) is True
    assert "invalid_blocks" in door.transcript(slack.path, "D1")[0]["error"]
    tapped = ask(slack, "U1")
    slack.tap(slack.shown[-1], "No")
    assert door.engine.result(tapped) is False


def test_in_a_telegram_group_each_answers_their_own_ask(door, site):
    bot = Bot(door, site, flow(CONFIRMING))
    anonymous = {"chat": GROUP, "sender_chat": GROUP, "sender": user(1087968824, "Group", True)}
    bot.say("/refund@acme_bot", chat=GROUP)
    bot.say("/refund@acme_bot", **anonymous)
    bot.say("@acme_bot yes", chat=GROUP)
    bot.say("no", **anonymous)
    bot.tap(bot.shown[0], "No")
    assert (bot.texts(), len(door.runs(bot.path))) == (["Sure", "Sure", "got true", "got false"], 2)


def test_an_ask_of_a_telegram_name_is_answered_under_its_id(door, site):
    bot = Bot(door, site)
    older, newer = ask(bot, "@helpdesk"), ask(bot, "@helpdesk")
    bot.say("yes", chat=GROUP, reply_to_message=bot.shown[0])
    bot.say("no", chat=GROUP)
    assert (door.engine.result(older), door.engine.result(newer)) == (True, False)


def test_a_telegram_channels_direct_messages_are_answered_one_by_one(door, site):
    bot = Bot(door, site, flow(ECHO))
    for person in (ADA, BOB):
        topic = {"topic_id": person["id"], "user": person}
        bot.say(person["first_name"], chat=INBOX, sender=person, direct_messages_topic=topic)
    assert [(one["direct_messages_topic"]["topic_id"], one["text"]) for one in bot.shown] == [(7, "Ada"), (8, "Bob")]


def test_blocking_the_bot_fails_its_ask_and_unblocking_lets_it_write(door, site):
    bot = Bot(door, site, flow(ECHO))
    run = ask(bot, "70")
    bot.deliver(membership("member", "kicked", 1))
    assert door.engine.until(run, "failed").error.kind == "upstream_error"
    bot.deliver(membership("kicked", "member", 2))
    bot.say("/start")
    assert bot.texts() == ["q", "/start"]


@pytest.mark.parametrize("announced", [True, False])
def test_a_telegram_group_keeps_its_asks_when_it_becomes_a_supergroup(door, site, announced):
    bot, old = Bot(door, site, flow(CONFIRMING)), {"id": -5, "type": "group"}
    bot.say("refund", chat=old)
    bot.migrated["-5"] = GROUP["id"]
    if announced:
        bot.say(chat=old, migrate_to_chat_id=GROUP["id"])
        bot.say(chat=GROUP, migrate_from_chat_id=-5)
    run = ask(bot, "-5", answerers=[f"{bot.path.rpartition('/')[2]}:8"])
    bot.tap(bot.shown[1], "No", BOB)
    bot.tap(bot.shown[0], "No", BOB)
    bot.say("yes", chat=GROUP)
    assert door.engine.result(run) is False
    assert (bot.texts()[-1], bot.shown[-1]["chat"]) == ("got true", GROUP)


def test_an_ask_stored_without_its_slack_id_is_answered_in_the_channel(door, site):
    slack = Workspace(door, site, flow(ECHO))
    run = ask(slack, "C1", format="text", answerers=[f"{slack.path.rpartition('/')[2]}:U1"])
    asked = "SELECT messages.id FROM stepweave.messages WHERE run = %s"
    door.engine.sql(f"DELETE FROM stepweave.receipts WHERE message IN ({asked})", run)
    door.engine.sql("UPDATE stepweave.messages SET delivered_at = NULL, sent_at = NULL WHERE run = %s", run)
    other = slack.say("<@UBOT> hello", channel="C1", user="U2")
    slack.say("<@UBOT> blue", channel="C1")
    assert (door.engine.result(run), slack.texts("C1", other), len(door.runs(slack.path))) == ("blue", ["hello"], 1)
