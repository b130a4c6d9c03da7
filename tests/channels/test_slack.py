import json
from urllib.parse import urlencode

import pytest
from slack_sdk.models.attachments import Attachment

from stepweave.channels.content import Accepted, Button, Inbound, Link, Outbound
from stepweave.channels.provider import Answer, Received, Webhook
from stepweave.channels.providers.slack import Slack
from stepweave.errors import Fault, Invalid, Unauthorized
from support import slack
from support.slack import FORM, SECRETS, SETTINGS, checked, event, tap

NOW = 1_800_000_000
SLACK = Slack.read(SETTINGS, "Slack")


def signed(body, at=NOW, **more):
    return slack.signed(body, at, **more)


def receive(body, headers=None):
    return SLACK.receive(Webhook("POST", "", signed(body) if headers is None else headers, {}, body, NOW), SECRETS.get)


def render(text="", address="D1", **more):
    posts = SLACK.render(Outbound("0" * 32, address, text, **more), SECRETS.get, NOW)
    return [checked(json.loads(post.body)) for post in posts]


def buttons(count, label="Option"):
    return [Button(f"{label}{n}", f"v{n}") for n in range(count)]


def test_the_example_in_slacks_documentation_verifies():
    body = (
        b"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V"
        b"&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text="
        b"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN"
        b"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
    )
    headers = {
        "content-type": FORM,
        "x-slack-request-timestamp": "1531420618",
        "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
    }
    webhook = Webhook("POST", "", headers, {}, body, 1531420618)
    assert SLACK.receive(webhook, lambda _: "8f742231b10e8888abcd99yyyzzz85a5") == Received()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        signed(event(), secret="another"),
        signed(event("other text")),
        signed(event(), NOW - 301),
        signed(event(), NOW + 301),
        signed(event(), "nan"),
        signed(event(), "9" * 5000),
        signed(event()) | {"x-slack-signature": "v0=é"},
    ],
)
def test_a_request_without_proof_is_refused(headers):
    with pytest.raises(Unauthorized):
        receive(event(), headers)


def test_the_challenge_is_echoed():
    assert receive(b'{"type": "url_verification", "challenge": "abc"}') == Received(answer="abc")


def test_a_direct_message_keeps_its_id_and_time_as_a_retry():
    again = signed(event(), NOW - 300) | {"x-slack-retry-num": "1"}
    assert receive(event()) == receive(event(), again) == Received([Inbound("1.1", "D1", "U1", "hi", written_at=1.1)])


def test_a_mention_begins_a_thread_and_its_two_events_are_one_turn():
    turn = Inbound("1.1", "C1:1.1", "U1", "hi", written_at=1.1, group=True, within="C1")
    for kind in ("message", "app_mention"):
        assert receive(event("<@UBOT> hi", event_id=kind, type=kind, channel="C1")).turns == [turn]


@pytest.mark.parametrize(
    "body",
    [
        event(bot_id="B1"),
        event(user="UBOT"),
        event(user="USLACKBOT"),
        event(subtype="bot_message"),
        event(subtype="message_changed"),
        event(subtype="message_deleted"),
        event(subtype="channel_join"),
        event(type="app_mention", edited={"user": "U1", "ts": "1.2"}),
        event(type="user_change", user={"id": "U1"}),
        event(""),
        tap(url="https://example.com"),
        b'{"type": "app_rate_limited"}',
        b"ssl_check=1&token=x",
        urlencode({"payload": '{"type": "shortcut", "user": {"id": "U1"}}'}).encode(),
    ],
)
def test_what_no_person_said_is_no_turn(body):
    assert receive(body) == Received()


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{}", b"[" * 9999, event(channel=None), event(ts="nan"), b"payload="], ids=range(7)
)
def test_a_malformed_body_is_invalid(body):
    with pytest.raises(Invalid):
        receive(body)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &lt;b&gt; &amp; &amp;lt; &copy", "a <b> & &lt; &copy"),
        ("<@UBOT> yes", "yes"),
        ("<@UBOT|acme>:\u00a0light blue", "light blue"),
        ("yes <@UBOT>", "yes"),
        ("who is <@UBOT>", "who is @UBOT"),
        ("<@U2> yes", "@U2 yes"),
        ("<@UBOT>", "@UBOT"),
        ("ask <@U2> in <#C1|help> <!here>", "ask @U2 in #help @here"),
        ("<mailto:a@b.co|a@b.co> <http://b.co|b.co>", "a@b.co b.co"),
        ("<https://b.co/?a=1&amp;b=2> <https://b.co|this>", "https://b.co/?a=1&b=2 this (https://b.co)"),
    ],
)
def test_text_arrives_as_it_was_typed(sent, typed):
    assert receive(event(sent)).turns[0].text == typed


def test_a_file_is_media():
    file = {"id": "F1", "mimetype": "image/png", "url_private": "https://files.slack.com/a.png"}
    assert receive(event("", subtype="file_share", files=[file, {"id": "F2"}])).turns[0].media == [
        {"kind": "image", "id": "F1", "url": file["url_private"], "content_type": "image/png"},
        {"kind": "document", "id": "F2"},
    ]


def test_an_unreadable_field_loses_nothing_else():
    (turn,) = receive(event(files=[1, {"id": "F2", "mimetype": 3}], attachments="?")).turns
    assert (turn.text, turn.media) == ("hi", [{"kind": "document", "id": "F2"}])


def test_a_forwarded_message_is_quoted_and_a_preview_is_not():
    shared = Attachment(text="yes &amp; no\n\nbye", author_name="Bob").to_dict()
    shared |= {"is_share": True, "is_msg_unfurl": True, "files": [{"id": "F1"}]}
    preview = Attachment(text="A page").to_dict() | {"from_url": "https://b.co"}
    quotation = "Forwarded from Bob:\n> yes & no\n> \n> bye"
    (turn,) = receive(event("<@UBOT> see", attachments=[shared, preview])).turns
    assert (turn.text, turn.media) == (f"see\n\n{quotation}", [{"kind": "document", "id": "F1"}])
    assert receive(event("", attachments=[shared])).turns[0].text == quotation


def test_a_thread_is_its_own_conversation():
    (turn,) = receive(event(thread_ts="0.5")).turns
    assert (turn.address, turn.quoted) == ("D1:0.5", "D1:0.5")
    assert receive(tap({"thread_ts": "0.5"}, value="v")).turns[0].address == "D1:0.5"
    assert receive(tap({"thread_ts": "2.2"}, value="v")).turns[0].address == "D1"
    (post,) = render("hi", "D1:0.5")
    assert (post["channel"], post["thread_ts"]) == ("D1", "0.5")


@pytest.mark.parametrize("action", [{"value": "v"}, {"type": "static_select", "selected_option": {"value": "v"}}])
def test_a_tap(action):
    assert receive(tap(**action)).turns == [Inbound("U1:3.3", "D1", "U1", button="v", written_at=3.3)]
    assert receive(tap(channel="C1", **action)).turns[0].group


def test_a_tap_returns_to_the_address_that_was_asked():
    block = render("Well?", "U1", buttons=buttons(1))[0]["blocks"][1]
    assert receive(tap(value="v0", block_id=block["block_id"])).turns[0].address == "U1"


def test_the_request():
    (post,) = SLACK.render(Outbound("0" * 32, "D1", "hi"), SECRETS.get, NOW)
    assert (post.url, post.secrets) == ("https://slack.com/api/chat.postMessage", ("bot",))
    assert post.headers["Authorization"] == "Bearer xoxb-a-token"


def test_text_is_never_markup():
    text = "<!channel> *a* & <https://b.co|c>"
    (post,) = render(text, buttons=buttons(1))
    assert post["text"] == "&lt;!channel&gt; *a* &amp; &lt;https://b.co|c&gt;"
    assert (post["mrkdwn"], post["parse"], post["unfurl_links"]) == (False, "none", False)
    assert post["blocks"][0]["elements"][0]["elements"] == [{"type": "text", "text": text}]


def test_long_text_is_split_by_its_escaped_length():
    texts = [post["text"] for post in render("&" * 9000)]
    assert ("".join(texts), len(texts)) == ("&amp;" * 9000, 2)
    assert all(len(text) <= 40_000 and text.endswith(";") for text in texts)
    assert ["blocks" in post for post in render("word " * 1000, buttons=buttons(2))] == [False, True]


def test_options_are_buttons_then_a_menu():
    shown = render("Pick", buttons=buttons(25))[0]["blocks"][1]["elements"]
    assert [one["value"] for one in shown] == [f"v{n}" for n in range(25)]
    assert len({one["action_id"] for one in shown}) == 25
    for count in (26, 100):
        (menu,) = render("Pick", buttons=buttons(count))[0]["blocks"][1]["elements"]
        assert (menu["type"], len(menu["options"])) == ("static_select", count)


@pytest.mark.parametrize("options", [buttons(101), buttons(2, "x" * 75)])
def test_options_beyond_the_limits_are_text(options):
    (post,) = render("Pick", buttons=options, numbered=True)
    assert "blocks" not in post
    assert post["text"].endswith(f"{len(options)}. {options[-1].label}")


def test_a_link_is_a_url_button():
    (button,) = render(link=Link("form", "https://b.co/f"))[0]["blocks"][0]["elements"]
    assert (button["url"], "value" in button) == ("https://b.co/f", False)


def test_media():
    image, link = render(
        media=[{"kind": "image", "url": "https://b.co/a.png"}, {"kind": "link", "url": "https://b.co", "caption": "B"}]
    )
    assert image["blocks"] == [{"type": "image", "image_url": "https://b.co/a.png", "alt_text": "Image"}]
    assert link["blocks"][0]["elements"][0]["elements"] == [
        {"type": "text", "text": "B "},
        {"type": "link", "url": "https://b.co"},
    ]


def test_there_are_no_templates():
    with pytest.raises(Fault, match="no templates"):
        render(template={"name": "hello"})


@pytest.mark.parametrize(
    ("status", "headers", "body", "expected"),
    [
        (200, {}, {"ok": True}, None),
        (200, {}, {"ok": False, "error": "not_in_channel"}, ("upstream_error", None)),
        (200, {}, "<html>", ("upstream_error", None)),
        (200, {"retry-after": "3"}, {"ok": False, "error": "ratelimited"}, ("unavailable", 3)),
        (429, {"retry-after": "30"}, {"ok": False, "error": "ratelimited"}, ("unavailable", 30)),
        (503, {}, "", ("unavailable", None)),
    ],
)
def test_refusals(status, headers, body, expected):
    fault = SLACK.refusal(Answer(status, headers, body))
    assert (fault and (fault.kind, fault.retry_after)) == expected


@pytest.mark.parametrize(
    ("address", "body", "expected"),
    [
        ("U1", {"channel": "D1", "ts": "2.5"}, Accepted("D1:2.5", "D1", 2.5)),
        ("#help:1.1", {"channel": "C1", "ts": "2.5"}, Accepted("C1:2.5", "C1:1.1", 2.5)),
        ("C1", {"ts": "2.5"}, Accepted("C1:2.5", "C1", 2.5)),
        ("C1", {}, Accepted()),
    ],
)
def test_what_slack_accepted(address, body, expected):
    (post,) = SLACK.render(Outbound("0" * 32, address, "hi"), SECRETS.get, NOW)
    assert SLACK.accepted(Answer(200, {}, {"ok": True} | body), post) == expected
