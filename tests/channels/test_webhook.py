import hmac
import json
from base64 import b64encode

import pytest

from stepweave.channels.content import OPT_OUT, Accepted, Button, Event, Inbound, Outbound, Undelivered
from stepweave.channels.provider import Answer, Received, Webhook
from stepweave.channels.providers.webhook import StandardWebhooks
from stepweave.errors import Fault, Invalid, Unauthorized

NOW = 1_800_000_000
KEY = bytes(range(32))
SECRETS = {"key": f"whsec_{b64encode(KEY).decode()}"}
HOOKS = StandardWebhooks.read({"secret": "key", "url": "https://b.co/in"}, "The webhook")


def signed(body, at=NOW, id="m1", key=KEY):
    digest = b64encode(hmac.digest(key, f"{id}.{at}.".encode() + body, "sha256")).decode()
    return {"webhook-id": id, "webhook-timestamp": str(at), "webhook-signature": f"v1,{digest}"}


def hook(type="message.received", **data):
    return json.dumps({"type": type, "timestamp": "2027-01-15T08:00:00Z", "data": data}).encode()


def receive(body, headers=None):
    return HOOKS.receive(Webhook("POST", "", signed(body) if headers is None else headers, {}, body, NOW), SECRETS.get)


HI = hook(address="a", text="hi")


def test_the_reference_libraries_example_verifies():
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    webhook = Webhook("POST", "", headers, {}, b'{"test": 2432232314}', 1614265330)
    with pytest.raises(Invalid, match="`type`"):
        HOOKS.receive(webhook, lambda _: "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        signed(HI, key=b"another"),
        signed(b"{}"),
        signed(HI, NOW - 301),
        signed(HI, NOW + 301),
        signed(HI, "nan"),
        signed(HI, id=""),
        signed(HI) | {"webhook-id": "m2"},
        signed(HI) | {"webhook-signature": "v1,é"},
        signed(HI) | {"webhook-signature": signed(HI)["webhook-signature"].replace("v1,", "v2,")},
    ],
)
def test_a_request_without_proof_is_refused(headers):
    with pytest.raises(Unauthorized):
        receive(HI, headers)


def test_a_retry_under_two_keys_keeps_its_id():
    again = signed(HI, NOW - 300)
    again["webhook-signature"] = f"v1,b2xk v1a,b2xk {again['webhook-signature']}"
    assert receive(HI) == receive(HI, again) == Received([Inbound("m1", "a", "a", "hi", written_at=NOW)])


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_c2hvcnQ=", "not Base64, though it is long enough é"])
def test_a_secret_that_is_no_key_proves_nothing(secret):
    with pytest.raises(Fault, match="24 bytes"):
        HOOKS.receive(Webhook("POST", "", signed(HI, key=b""), {}, HI, NOW), lambda _: secret)


def test_all_that_a_message_can_hold():
    data = {"sender": "ada", "text": "hi", "button": "v", "media": [{"kind": "image", "id": "i"}], "form": {"n": 1}}
    data |= {"quoted": "7", "group": True}
    assert receive(hook(address="a", **data)).turns == [Inbound("m1", "a", written_at=NOW, **data)]


@pytest.mark.parametrize(
    ("stamp", "time"),
    [("2027-01-15T09:00:00.5+01:00", NOW + 0.5), ("2027-01-15T08:00:00", None), ("soon", None), (None, None)],
)
def test_a_message_is_dated_by_a_timestamp_with_an_offset(stamp, time):
    body = json.dumps({"type": "message.received", "timestamp": stamp, "address": "a", "text": "hi"}).encode()
    assert receive(body).turns == [Inbound("m1", "a", "a", "hi", written_at=time)]


def test_a_failure_is_reported():
    assert receive(hook("message.failed", message_id="7", reason="Bounced")) == Received(
        undelivered=[Undelivered("7", "Bounced")]
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", Accepted("0" * 32)),
        ({"message_id": "theirs", "address": "10.0.0.1"}, Accepted("0" * 32)),
        (json.loads(hook("message.accepted", message_id=7)), Accepted("0" * 32)),
        ({"type": "message.accepted", "address": "b"}, Accepted("0" * 32, "b")),
        (json.loads(hook("message.accepted", message_id="7", address="b")), Accepted("7", "b", NOW)),
    ],
)
def test_a_message_keeps_its_id_unless_the_answer_gives_another(body, expected):
    (post,) = HOOKS.render(Outbound("0" * 32, "a", "hi"), SECRETS.get, NOW)
    assert HOOKS.accepted(Answer(200, {}, body), post) == expected


def test_other_types_are_events():
    assert receive(hook("order.paid", address="a")).turns == [Event("m1", "a", "order.paid", {"address": "a"})]
    assert receive(b'{"type": "order.paid", "n": 1}').turns == [Event("m1", "order.paid", "order.paid", {"n": 1})]


@pytest.mark.parametrize("type", ["message.sent", "message.delivered", "message.edited"])
def test_echoes_and_receipts_are_no_turns(type):
    assert receive(hook(type, address="a", text="hi")) == Received()


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"\xff", b"[]", b"[" * 9999, hook(1), hook(""), b'{"type": "message.received", "data": 1}'),
        *(hook(text="hi"), hook(address="a"), hook(address="a", txet="hi"), hook(address="a", media=[1])),
        *(hook("message.failed", reason="Bounced"), hook(OPT_OUT)),
    ],
    ids=range(13),
)
def test_a_malformed_body_is_invalid(body):
    with pytest.raises(Invalid):
        receive(body)


def test_each_attempt_is_signed_anew_over_one_id_and_body():
    message = Outbound("0" * 32, "a", "é" * 50_000, buttons=[Button("Yes", "v")])
    (first,), (second,) = (HOOKS.render(message, SECRETS.get, at) for at in (NOW, NOW + 9.5))
    assert (first.url, first.body) == ("https://b.co/in", second.body)
    assert signed(second.body.encode(), NOW + 9, "msg_" + message.id).items() <= second.headers.items()
    data = json.loads(first.body)["data"]
    assert (data["text"], data["buttons"]) == (message.text, [{"label": "Yes", "value": "v"}])
    assert receive(first.body.encode(), first.headers) == Received()


def test_a_template_is_passed_on():
    (post,) = HOOKS.render(Outbound("0" * 32, "a", template={"name": "hello"}), SECRETS.get, NOW)
    assert json.loads(post.body)["data"]["template"] == {"name": "hello"}


def test_without_a_url_nothing_can_be_sent():
    with pytest.raises(Fault, match="only receives"):
        StandardWebhooks(secret="key").render(Outbound("0" * 32, "a", "hi"), SECRETS.get, NOW)
