import json

import pytest

from stepweave.channels.content import OPT_IN, OPT_OUT, Accepted, Button, Event, Inbound, Link, Outbound
from stepweave.channels.provider import Answer, Received, Webhook
from stepweave.channels.providers.telegram import Telegram
from stepweave.errors import Fault, Invalid, Unauthorized
from support.telegram import (
    ADA,
    BOB,
    BOT,
    DATE,
    GROUP,
    HEADER,
    INBOX,
    PROOF,
    SECRETS,
    SETTINGS,
    checked,
    membership,
    message,
    tap,
    update,
    user,
)

TELEGRAM = Telegram.read(SETTINGS, "Telegram")
FLOOD = {"ok": False, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 1}}
PLACE = {"latitude": 51.5, "longitude": -0.12}
CHANNEL = {"id": -300, "type": "channel"}


def receive(body, headers=PROOF, provider=TELEGRAM):
    return provider.receive(Webhook("POST", "", headers, {}, body, 0), SECRETS.get)


def turn_of(**fields):
    (turn,) = receive(update(**fields)).turns
    return turn


def render(text="", address="70", **more):
    posts = TELEGRAM.render(Outbound("0" * 32, address, text, **more), SECRETS.get, 0)
    calls = [(post.url.rpartition("/")[2], json.loads(post.body)) for post in posts]
    return [checked(method, arguments) | {"method": method} for method, arguments in calls]


def file(id, **more):
    return {"file_id": id, "file_unique_id": id, "width": 1, "height": 1} | more


def paragraph(text):
    return {"type": "paragraph", "text": text}


def buttons(count, label="Option"):
    return [Button(f"{label}{n}", f"v{n}") for n in range(count)]


@pytest.mark.parametrize("headers", [{}, {HEADER: ""}, {HEADER: "another"}, {HEADER: "é"}])
def test_a_request_without_proof_is_refused(headers):
    with pytest.raises(Unauthorized):
        receive(update(text="hi"), headers)


def test_a_message():
    assert receive(update(text="hi")) == Received([Inbound("1", "70", "7", "hi", written_at=DATE)])
    assert turn_of(text="hi", chat=GROUP).group


@pytest.mark.parametrize(
    "body",
    [
        update(text="hi", sender=BOT),
        update(text="hi", sender_chat=CHANNEL, is_automatic_forward=True),
        update(key="edited_message", text="hi"),
        update(key="channel_post", text="hi"),
        update(text="hi", chat=INBOX, sender_chat=CHANNEL, direct_messages_topic={"topic_id": 7, "user": ADA}),
        membership("member", "kicked", chat=GROUP),
        membership("left", "member"),
        update(new_chat_members=[ADA]),
    ],
)
def test_what_no_person_said_is_no_turn(body):
    assert receive(body) == Received()


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b"{}", b"[" * 9999], ids=range(5))
def test_a_malformed_body_is_invalid(body):
    with pytest.raises(Invalid):
        receive(body)


def test_an_unreadable_field_loses_nothing_else():
    broken = message(text="hi") | {"date": "?", "photo": [file("a"), 1], "voice": {}, "reply_to_message": []}
    (turn,) = receive(json.dumps({"update_id": 1, "message": broken}).encode()).turns
    assert turn == Inbound("1", "70", "7", "hi", media=[{"kind": "image", "id": "a"}])


def test_an_unreadable_update_is_logged_and_acknowledged(caplog):
    assert receive(b'{"update_id": 4, "message": {"text": "hi"}}') == Received()
    assert caplog.messages == ["The message of Telegram's update 4 cannot be read."]


@pytest.mark.parametrize(
    ("username", "sent", "read"),
    [
        (None, "@acme_bot yes", "yes"),
        (None, "@AcmeBot, light\nblue", "light\nblue"),
        (None, "yes @acme_bot", "yes"),
        (None, "/order@acme_bot 12", "/order 12"),
        (None, "@grace yes", "@grace yes"),
        (None, "@botany yes", "@botany yes"),
        (None, "what is @acme_bot", "what is @acme_bot"),
        (None, "@acme_bot", "@acme_bot"),
        ("@acme_bot", "@Acme_Bot yes", "yes"),
        ("acme_bot", "@other_bot yes", "@other_bot yes"),
        ("acme_bot", "/order@other_bot", "/order@other_bot"),
    ],
)
def test_the_bots_name_is_left_out(username, sent, read):
    provider = Telegram.read(SETTINGS | {"username": username}, "Telegram")
    assert receive(update(text=sent, chat=GROUP), provider=provider).turns[0].text == read


def test_an_anonymous_admin_writes_as_the_group():
    turn = turn_of(text="hi", chat=GROUP, sender_chat=GROUP, sender=user(1087968824, "Group", True))
    assert (turn.sender, turn.text) == ("-100", "hi")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"location": PLACE}, "51.5,-0.12"),
        (
            {"location": PLACE, "venue": {"location": PLACE, "title": "Inn", "address": "1 Way"}},
            "Inn\n1 Way\n51.5,-0.12",
        ),
        ({"contact": {"phone_number": "+1555", "first_name": "Bob"}}, "Bob\n+1555"),
        ({"checklist": {"title": "Pack", "tasks": [{"id": 1, "text": "Hat"}]}}, "Pack\n- Hat"),
        ({"rich_message": {"blocks": [paragraph(["@acme_bot ", {"type": "bold", "text": "yes"}])]}}, "yes"),
    ],
)
def test_what_is_not_typed_arrives_as_text(fields, text):
    assert turn_of(**fields).text == text


def test_a_rich_message_keeps_its_words_and_files():
    cells = [{"text": text, "align": "left", "valign": "top"} for text in ("Hat", "2")]
    item = {"label": "1.", "has_checkbox": True, "is_checked": True, "blocks": [paragraph("Paid")]}
    photo = {"type": "photo", "photo": [file("p")], "caption": {"text": "The box"}}
    blocks = [
        {"type": "heading", "size": 1, "text": ["See ", {"type": "url", "text": "this", "url": "https://b.co"}]},
        {"type": "divider"},
        {"type": "table", "cells": [cells]},
        {"type": "list", "items": [item]},
        {"type": "details", "summary": "More", "blocks": [photo]},
    ]
    turn = turn_of(rich_message={"blocks": blocks})
    assert turn.text == "See this (https://b.co)\nHat | 2\n1. [x] Paid\nMore\nThe box"
    assert turn.media == [{"kind": "image", "id": "p"}]


def test_a_reply_quotes_but_being_in_a_topic_does_not():
    topic = {"chat": GROUP, "message_thread_id": 9, "is_topic_message": True}
    created = message(message_id=9, forum_topic_created={"name": "Help", "icon_color": 1}, **topic)
    assert turn_of(text="yes", reply_to_message=created, **topic).quoted is None
    assert turn_of(text="yes", reply_to_message=message(BOT, message_id=11, **topic), **topic).quoted == "-100:11"
    elsewhere = {"origin": {"type": "user", "date": DATE, "sender_user": BOT}, "chat": GROUP, "message_id": 3}
    assert turn_of(text="yes", reply_to_message=created, external_reply=elsewhere, **topic).quoted == "-100:3"


def test_each_person_in_a_channels_direct_messages_has_a_conversation():
    for person in (ADA, BOB):
        place = {"chat": INBOX, "direct_messages_topic": {"topic_id": person["id"], "user": person}}
        turn, (tapped,) = turn_of(text="hi", sender=person, **place), receive(tap("v", sender=person, **place)).turns
        assert (turn.address, tapped.address, turn.group) == (f"-200:dm:{person['id']}", turn.address, False)
    for call in render("hi", "-200:dm:7", media=[{"kind": "image", "url": "https://b.co/a.png"}]):
        assert (call["chat_id"], call["direct_messages_topic_id"], "message_thread_id" in call) == ("-200", 7, False)


def test_blocking_the_bot_is_an_opt_out():
    assert receive(membership("member", "kicked")).turns == [Event("3", "70", OPT_OUT)]
    assert receive(membership("kicked", "member")).turns == [Event("3", "70", OPT_IN)]


def test_a_tap_is_answered_in_the_webhooks_answer():
    received = receive(tap("v"))
    assert (received.turns, received.content_type) == ([Inbound("2", "70", "7", button="v")], "application/json")
    assert json.loads(received.answer) == {"method": "answerCallbackQuery", "callback_query_id": "q1"}
    assert receive(tap(None)) == Received([], received.answer, "application/json")


def test_a_topic_is_its_own_conversation_and_a_reply_is_not():
    topic = {"message_thread_id": 9, "is_topic_message": True}
    assert receive(update(text="hi", **topic)).turns[0].address == receive(tap("v", **topic)).turns[0].address == "70:9"
    assert receive(update(text="hi", message_thread_id=9)).turns[0].address == "70"
    (call,) = render("hi", "-70:9")
    assert (call["chat_id"], call["message_thread_id"]) == ("-70", 9)


def test_files_are_media():
    (turn,) = receive(update(caption="Look", photo=[file("small"), file("large")])).turns
    assert (turn.text, turn.media) == ("Look", [{"kind": "image", "id": "large"}])
    (turn,) = receive(update(voice=file("v", duration=1, mime_type="audio/ogg"))).turns
    assert turn.media == [{"kind": "audio", "id": "v", "content_type": "audio/ogg"}]


def test_the_request():
    (post,) = TELEGRAM.render(Outbound("0" * 32, "70", "hi"), SECRETS.get, 0)
    assert (post.url, post.secrets) == ("https://api.telegram.org/bot123:a-bot-token/sendMessage", ("bot",))


def test_text_is_never_markup():
    text = "😀 @grace *a* <b>c</b> a@b.co https://b.co/@me"
    assert render(text) == [
        {
            "method": "sendMessage",
            "chat_id": "70",
            "text": text,
            "entities": [{"type": "code", "offset": 3, "length": 6}],
            "link_preview_options": {"is_disabled": True},
        }
    ]


def test_long_text_is_split_and_the_keyboard_comes_last():
    first, last = render("😀" * 3000, buttons=buttons(100))
    assert (first["text"] + last["text"], "reply_markup" in first) == ("😀" * 3000, False)
    assert len(first["text"]) <= 2048
    assert last["reply_markup"]["inline_keyboard"][99] == [{"text": "Option99", "callback_data": "v99"}]


@pytest.mark.parametrize("options", [buttons(101), buttons(2, "x" * 64)])
def test_options_beyond_the_limits_are_text(options):
    (call,) = render("Pick", buttons=options, numbered=True)
    assert "reply_markup" not in call
    assert call["text"].endswith(f"{len(options)}. {options[-1].label}")


def test_a_link_is_a_url_button_where_telegram_takes_one():
    (call,) = render("Pay", link=Link("external", "https://b.co/pay"))
    assert call["reply_markup"] == {"inline_keyboard": [[{"text": "Open", "url": "https://b.co/pay"}]]}
    (call,) = render("Pay", link=Link("form", "http://localhost:8000/f"))
    assert (call["text"], "reply_markup" in call) == ("Pay\n\nhttp://localhost:8000/f", False)


def test_media():
    image = {"kind": "image", "url": "https://b.co/a.png", "caption": "A"}
    photo, text = render("See", media=[image, {"kind": "link", "url": "https://b.co", "caption": "B"}])
    assert photo == {"method": "sendPhoto", "chat_id": "70", "photo": image["url"], "caption": "A"}
    assert (text["text"], text["link_preview_options"]) == ("See\n\nB https://b.co", {"url": "https://b.co"})
    assert ["reply_markup" in call for call in render(media=[image], buttons=buttons(1))] == [True]
    assert [call["method"] for call in render(media=[image | {"caption": "x" * 1025}])] == ["sendMessage"]


def test_what_cannot_be_sent():
    with pytest.raises(Fault, match="no templates"):
        render(template={"name": "hello"})
    with pytest.raises(Fault, match="address"):
        render("hi", "70:general")


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (200, {"ok": True, "result": {}}, None),
        (200, "<html>", ("upstream_error", None)),
        (403, {"ok": False, "description": "Forbidden: bot was blocked by the user"}, ("upstream_error", None)),
        (429, FLOOD, ("unavailable", 1)),
        (502, "", ("unavailable", None)),
    ],
)
def test_refusals(status, body, expected):
    fault = TELEGRAM.refusal(Answer(status, {}, body))
    assert (fault and (fault.kind, fault.retry_after)) == expected


@pytest.mark.parametrize(
    ("address", "result", "expected"),
    [
        ("70", message(BOT), Accepted("70:5", "70", DATE)),
        ("@helpdesk:9", message(BOT, chat=GROUP), Accepted("-100:5", "-100:9", DATE)),
        ("-200:dm:7", message(BOT, chat=INBOX), Accepted("-200:5", "-200:dm:7", DATE)),
        ("70", message(BOT, message_id=0), Accepted(None, "70", DATE)),
        ("70", {"message_id": 5}, Accepted("70:5", "70")),
        ("70", True, Accepted()),
    ],
)
def test_what_telegram_accepted(address, result, expected):
    (post,) = TELEGRAM.render(Outbound("0" * 32, address, "hi"), SECRETS.get, 0)
    assert TELEGRAM.accepted(Answer(200, {}, {"ok": True, "result": result}), post) == expected


def test_either_chat_tells_that_a_group_has_become_a_supergroup():
    for body in (
        update(chat={"id": -5, "type": "group"}, migrate_to_chat_id=-100),
        update(chat=GROUP, migrate_from_chat_id=-5),
    ):
        assert receive(body) == Received(moved={"-5": "-100"})
