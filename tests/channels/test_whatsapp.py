import json

import pytest

from stepweave.channels.content import Accepted, Button, Inbound, Link, Outbound, Undelivered
from stepweave.channels.provider import Answer, Received, Webhook
from stepweave.channels.providers.whatsapp import WhatsApp
from stepweave.errors import Invalid, Unauthorized
from support.whatsapp_sdk import (
    NUMBER_ID,
    SECRETS,
    SETTINGS,
    THEIRS,
    USER_ID,
    WRITTEN,
    body,
    change,
    content_of,
    error,
    message,
    quoting,
    said,
    sent,
    signed,
    status,
    tapped,
    update_of,
)

HANDSHAKE = {"hub.mode": "subscribe", "hub.verify_token": SECRETS["wa_verify"], "hub.challenge": "1158"}
PROVIDER = WhatsApp.read(SETTINGS, "The settings")
reveal = SECRETS.__getitem__


def read(content, headers=None):
    webhook = Webhook("POST", "", signed(content) if headers is None else headers, {}, content, 0)
    return PROVIDER.receive(webhook, reveal)


def received(content, headers=None):
    return read(content, headers).turns


def rendered(address=THEIRS, **parts):
    posts = PROVIDER.render(Outbound("0" * 32, address, **parts), reveal, 0)
    return [content_of(post.url, post.headers, post.body) for post in posts]


def buttons(*labels):
    return [Button(label, f"v{number}") for number, label in enumerate(labels)]


def text(content):
    return {"body": content, "preview_url": False}


RECEIPT = change(statuses=[status("read")])
ECHO = change("smb_message_echoes", message_echoes=[said("Hi", "wamid.9") | {"from": "15550100123", "to": THEIRS[1:]}])


def test_the_handshake():
    assert PROVIDER.receive(Webhook("GET", "", {}, HANDSHAKE, b"", 0), reveal) == Received(answer="1158")
    for query in ({}, HANDSHAKE | {"hub.verify_token": "é"}, HANDSHAKE | {"hub.mode": "unsubscribe"}):
        with pytest.raises(Unauthorized):
            PROVIDER.receive(Webhook("GET", "", {}, query, b"", 0), reveal)


@pytest.mark.parametrize(
    "headers", [{}, {"x-hub-signature-256": "é"}, signed(body(), "another"), signed(body() + b" ")]
)
def test_an_unproven_request_is_refused(headers):
    with pytest.raises(Unauthorized):
        received(body(), headers)


def test_a_webhook_holds_several_messages_and_some_for_other_numbers():
    content = body(
        change(messages=[said("é😀", "a"), said("two", "b")]),
        change(number_id="7", messages=[said("not ours", "c")]),
        RECEIPT,
        change(messages=[said("three", "d")]),
    )
    assert [(turn.id, turn.text) for turn in received(content)] == [("a", "é😀"), ("b", "two"), ("d", "three")]


@pytest.mark.parametrize(
    "one",
    [
        RECEIPT,
        ECHO,
        change(number_id="7", statuses=[status("failed")]),
        {"field": "account_update", "value": {"event": "VERIFIED_ACCOUNT"}},
        change(messages=[message("reaction", {"message_id": "wamid.0", "emoji": "👍"})]),
        change(messages=[message("system", {"type": "user_changed_number"})]),
        change(messages=[tapped("nfm_reply", {"response_json": "{}"})]),
        change(messages=[said("Hi") | {"group_id": "g"}]),
    ],
)
def test_what_is_no_turn(one):
    assert read(body(one)) == Received()


READINGS = [
    (said("Hi"), {"text": "Hi"}),
    (tapped("button_reply", {"id": "v0", "title": "Yes"}), {"text": "Yes", "button": "v0", "quoted": "wamid.0"}),
    (
        tapped("list_reply", {"id": "v1", "title": "Tea…", "description": "Tea, hot"}),
        {"text": "Tea, hot", "button": "v1", "quoted": "wamid.0"},
    ),
    (
        message("button", {"payload": "track_1", "text": "Track"}, **quoting("wamid.0")),
        {"text": "Track", "quoted": "wamid.0"},
    ),
    (said("Yes", **quoting("wamid.0")), {"text": "Yes", "quoted": "wamid.0"}),
    (said("Yes", context={"forwarded": True}), {"text": "Yes"}),
    (message("location", {"latitude": 51.5, "longitude": -0.1}), {"text": "51.5,-0.1"}),
    (
        message("image", {"id": "55", "mime_type": "image/jpeg", "sha256": "x", "caption": "Broken"}),
        {"text": "Broken", "media": [{"kind": "image", "id": "55", "content_type": "image/jpeg"}]},
    ),
]


@pytest.mark.parametrize(("one", "parts"), READINGS)
def test_how_a_message_is_read(one, parts):
    update = update_of(content := body(change(messages=[one])))
    assert received(content) == [Inbound(update.id, THEIRS, THEIRS, written_at=update.timestamp.timestamp(), **parts)]
    assert parts.get("quoted") == (update.reply_to_message and update.reply_to_message.id)


def test_an_enquiry_about_a_product_quotes_nothing():
    context = {
        "from": "15550100123",
        "id": "wamid.P",
        "referred_product": {"catalog_id": "1", "product_retailer_id": "2"},
    }
    content = body(change(messages=[said("In blue?", context=context)]))
    assert update_of(content).reply_to_message.referred_product
    assert received(content) == [Inbound("wamid.1", THEIRS, THEIRS, "In blue?", written_at=WRITTEN)]


def test_a_failed_status_is_reported_with_its_reason():
    content = body(change(statuses=[status("failed", errors=[error(131047)]), status("sent"), status("failed", "b")]))
    update = update_of(content)
    assert (update.status, update.error.code, update.error.details) == ("failed", 131047, "The details.")
    assert read(content).undelivered == [
        Undelivered(update.id, "WhatsApp reported error 131047: The details."),
        Undelivered("b", "WhatsApp gave no reason."),
    ]


def test_the_answer_gives_the_id_and_metas_form_of_the_number():
    (post,) = PROVIDER.render(Outbound("0" * 32, "+525555550100", "Hi"), reveal, 0)
    answer = Answer(200, {}, sent("wamid.7", "5215555550100")[2])
    assert PROVIDER.accepted(answer, post) == Accepted("wamid.7", "+5215555550100")
    assert PROVIDER.accepted(Answer(200, {}, "OK"), post) == Accepted()


def test_a_person_without_a_number_is_known_by_user_id():
    one = {"from_user_id": USER_ID, "id": "a", "type": "text", "text": {"body": "Hi"}}
    (turn,) = received(body(change(messages=[one])))
    assert (turn.address, rendered(turn.address, text="Hello")) == (USER_ID, [text("Hello")])


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b"{}", b"[" * 100_000], ids=range(5))
def test_a_signed_but_malformed_body_is_invalid(content):
    with pytest.raises(Invalid):
        received(content)


def test_an_unreadable_part_is_logged_and_loses_no_neighbour(caplog):
    messages = [said(1), said("Hi", ""), None, said("Hi", "a")]
    changes = [{"field": "messages"}, change(messages=messages, statuses=[{}, status("failed", "b")])]
    found = read(json.dumps({"entry": [{"changes": None}, {"changes": changes}]}).encode())
    assert ([turn.id for turn in found.turns], [one.message_id for one in found.undelivered]) == (["a"], ["b"])
    assert len(caplog.records) == 6


def damaged(value):
    """The value with each of its parts in turn left out, or of another type."""
    yield from (None, 1, "x", [], ["x"], {})
    if isinstance(value, list):
        yield from ([other] for other in damaged(value[0]))
    for key in value if isinstance(value, dict) else ():
        yield {name: member for name, member in value.items() if name != key}
        yield from (value | {key: other} for other in damaged(value[key]))


@pytest.mark.parametrize("one", [one for one, _ in READINGS])
def test_no_damage_crashes_misshapes_a_turn_or_loses_the_next_entry(one):
    failure = status("failed", errors=[error(131047)])
    entry, whole = json.loads(body(change(messages=[one], statuses=[failure]), change(messages=[said("Hi", "z")])))[
        "entry"
    ]
    for value in damaged(entry):
        turns = received(json.dumps({"entry": [value, whole]}).encode())
        assert turns[-1].id == "z"
        parts = (turns[0].id, turns[0].address, turns[0].text, turns[0].button or "", turns[0].quoted or "")
        assert {type(part) for part in parts} == {str}


def test_the_request():
    (post,) = PROVIDER.render(Outbound("0" * 32, THEIRS, '"<b>" & a_b'), reveal, 0)
    assert (post.url, post.secrets) == (f"https://graph.facebook.com/v25.0/{NUMBER_ID}/messages", ("wa_token",))
    assert post.headers == {"Authorization": "Bearer the-token", "Content-Type": "application/json"}
    envelope = {"messaging_product": "whatsapp", "recipient_type": "individual", "to": THEIRS}
    assert json.loads(post.body) == envelope | {"type": "text", "text": text('"<b>" & a_b')}


def test_reply_buttons():
    replies = [{"type": "reply", "reply": {"id": f"v{n}", "title": one}} for n, one in enumerate(["a", "b", "c" * 20])]
    assert rendered(text="Which?", buttons=buttons("a", "b", "c" * 20)) == [
        {"type": "button", "body": {"text": "Which?"}, "action": {"buttons": replies}}
    ]


def test_a_list_shows_a_long_label_in_its_description():
    rows = [{"id": "v0", "title": "a" * 24}, {"id": "v1", "title": "b" * 23 + "…", "description": "b" * 72}]
    action = {"button": "Options", "sections": [{"title": "Options", "rows": rows}]}
    assert rendered(text="Which?", buttons=buttons("a" * 24, "b" * 72)) == [
        {"type": "list", "body": {"text": "Which?"}, "action": action}
    ]


@pytest.mark.parametrize("labels", ["abcd", "abcdefghij", ["a" * 21]])
def test_what_buttons_cannot_show_is_a_list(labels):
    assert [one["type"] for one in rendered(text="Which?", buttons=buttons(*labels))] == ["list"]


@pytest.mark.parametrize("labels", ["abcdefghijk", ["a" * 73], "aa", "a "])
def test_what_a_list_cannot_show_is_text(labels):
    lines = "\n".join(f"{number}. {label}" for number, label in enumerate(labels, 1))
    assert rendered(text="Which?", buttons=buttons(*labels), numbered=True) == [text(f"Which?\n\n{lines}".rstrip())]


def test_buttons_go_under_the_end_of_a_long_text():
    question = "b " * 300 + "Which?"
    first, last = rendered(text=f"{'a' * 2000}\n\n{question}\n", buttons=buttons("Yes"))
    assert (first, last["body"]["text"]) == (text("a" * 2000), question)


def test_long_text_is_split_and_a_link_ends_it():
    parts = rendered(text="a" * 4097, link=Link("form", "https://f.example/1"))
    assert parts == [text("a" * 4096), text("a\n\nhttps://f.example/1")]


def test_outbound_media():
    media = [
        {"kind": "link", "url": "https://m.example/terms", "caption": "Terms"},
        {"kind": "image", "url": "https://m.example/a", "caption": "A"},
        {"kind": "image", "url": "https://m.example/b", "caption": "b" * 1025},
    ]
    assert rendered(media=media) == [
        {"link": "https://m.example/a", "caption": "A"},
        {"link": "https://m.example/b"},
        text("b" * 1025),
        text("Terms https://m.example/terms"),
    ]
    assert rendered(media=media[1:2], buttons=buttons("Yes"))[1]["body"] == {"text": "Options"}


@pytest.mark.parametrize(
    ("given", "parameters"),
    [
        (["a", "b"], [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]),
        ({"2": "b", "1": "a"}, [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]),
        ({"who": "Al"}, [{"type": "text", "parameter_name": "who", "text": "Al"}]),
    ],
)
def test_a_template(given, parameters):
    assert rendered(template={"name": "shipped", "language": "de", "parameters": given}) == [
        {"name": "shipped", "language": {"code": "de"}, "components": [{"type": "body", "parameters": parameters}]}
    ]


def test_a_bare_template():
    assert rendered(template={"name": "hello"}) == [{"name": "hello", "language": {"code": "en_US"}}]


@pytest.mark.parametrize(
    ("code", "kind", "wait"),
    [(130429, "unavailable", None), (131056, "unavailable", 6), (131047, "upstream_error", None)],
)
def test_a_refusal_goes_by_its_code(code, kind, wait):
    fault = PROVIDER.refusal(Answer(400, {}, {"error": error(code)}))
    assert (fault.kind, fault.retry_after, fault.message) == (kind, wait, f"It answered error {code}: The details.")


def test_an_answer_without_a_code_goes_by_its_status():
    assert PROVIDER.refusal(Answer(200, {}, {"messages": [{"id": "wamid.0"}]})) is None
    assert PROVIDER.refusal(Answer(502, {}, "<html>")).kind == "unavailable"
    assert PROVIDER.refusal(Answer(400, {}, {"error": "no"})).kind == "upstream_error"
