import json
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from stepweave.channels.content import OPT_OUT, Accepted, Button, Event, Inbound, Link, Outbound, Undelivered
from stepweave.channels.provider import Answer, Received, Webhook
from stepweave.channels.providers.twilio import Twilio
from stepweave.errors import Fault, Invalid, Unauthorized
from support.twilio_sdk import (
    ACCOUNT,
    CONTENT,
    OURS,
    SERVICE,
    SETTINGS,
    THEIRS,
    TOKEN,
    callback,
    created,
    form_of,
    refused,
    signed,
    sms,
)

URL = "https://flows.example/api/channels/sms/webhook"
reveal = {"twilio_token": TOKEN}.__getitem__


def twilio(**settings):
    return Twilio.read(SETTINGS | settings, "The settings")


def webhook(fields):
    return Webhook("POST", URL, signed(URL, fields), {}, urlencode(fields).encode(), 0)


def turns(fields, **settings):
    return twilio(**settings).receive(webhook(fields), reveal).turns


def sent(message, **settings):
    return [form_of(post.url, post.headers, post.body) for post in twilio(**settings).render(message, reveal, 0)]


def rendered(**parts):
    forms = sent(Outbound("0" * 32, THEIRS, **parts))
    assert all((form.pop("To"), form.pop("From")) == (THEIRS, OURS) for form in forms)
    return forms


def test_a_message_is_a_turn_and_is_answered_with_empty_twiml():
    text = " 1+1=2 & é 😀\n"
    expected = Received([Inbound("SM1", THEIRS, THEIRS, text)], "<Response/>", "text/xml")
    assert twilio().receive(webhook(sms(text)), reveal) == expected


def test_the_signature_in_twilios_documentation_passes():
    body = b"Digits=1234&To=%2B18005551212&From=%2B14158675310&Caller=%2B14158675310&CallSid=CA1234567890ABCDE"
    headers = {"x-twilio-signature": "L/OH5YylLD5NRKLltdqwSvS0BnU="}
    with pytest.raises(Invalid, match="no messaging webhook"):
        twilio().receive(Webhook("POST", "https://example.com/myapp.php?foo=1&bar=2", headers, {}, body, 0), reveal)


@pytest.mark.parametrize(
    ("called", "theirs"),
    [
        ("https://a.example", "https://a.example:443"),
        ("http://a.example", "http://a.example:80"),
        ("https://a.example:8443", "https://a.example"),
        ("https://a.example:8443", "https://a.example:8443"),
    ],
)
def test_the_signature_may_cover_the_url_with_or_without_its_port(called, theirs):
    request = replace(webhook(sms()), url=f"{called}/hook", headers=signed(f"{theirs}/hook", sms()))
    assert twilio().receive(request, reveal).turns == turns(sms())


def test_a_webhook_by_get_has_its_fields_in_the_signed_url():
    url = f"{URL}?{urlencode(sms())}"
    assert twilio().receive(Webhook("GET", url, signed(url, {}), sms(), b"", 0), reveal).turns == turns(sms())


@pytest.mark.parametrize(
    "change",
    [
        {"headers": {}},
        {"headers": {"x-twilio-signature": "é"}},
        {"headers": {"x-twilio-signature": "L/OH5YylLD5NRKLltdqwSvS0BnU="}},
        {"url": f"{URL}?x=1"},
        {"body": urlencode(sms("Other")).encode()},
        {"body": urlencode(sms()).encode() + b"&Body=Other"},
        {"body": b"\xff=%ff"},
    ],
)
def test_an_unproven_request_is_refused(change):
    with pytest.raises(Unauthorized):
        twilio().receive(replace(webhook(sms()), **change), reveal)


@pytest.mark.parametrize("fields", [{}, sms(id=""), sms(From=""), {"MessageSid": "SM1"}])
def test_a_signed_body_that_is_no_message_is_invalid(fields):
    with pytest.raises(Invalid):
        turns(fields)


@pytest.mark.parametrize(
    "more",
    [
        {"MessageStatus": "delivered"},
        {"SmsStatus": "sent"},
        {"From": OURS},
        {"To": "+15550100124"},
        {"To": "+15550100124", "Body": "STOP"},
        {"OptOutType": "HELP"},
    ],
)
def test_what_is_no_turn(more):
    assert turns(sms(**more)) == []


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (sms("Please stop"), "Please stop"),
        (sms("", ButtonText="Track", ButtonPayload="track_1"), "Track"),
        (sms("", Latitude="51.5", Longitude="-0.1"), "51.5,-0.1"),
    ],
)
def test_what_counts_as_typed(fields, text):
    assert turns(fields) == [Inbound("SM1", THEIRS, THEIRS, text)]


@pytest.mark.parametrize(
    "fields",
    [
        *map(
            sms,
            [
                "STOP",
                " stop\n",
                "Stop.",
                "stopall",
                "Stop all",
                "Unsubscribe",
                "cancel",
                "END",
                "quit",
                "revoke",
                "Opt-out",
            ],
        ),
        sms("Alto", OptOutType="STOP"),
    ],
    ids=lambda fields: fields["Body"],
)
def test_a_stop_keyword_is_an_opt_out(fields):
    assert turns(fields) == [Event("SM1", THEIRS, OPT_OUT, {"text": fields["Body"]})]


@pytest.mark.parametrize("fields", [sms("START"), sms("unstop"), sms("Yes"), sms("Oui", OptOutType="START")])
def test_a_start_keyword_is_a_message_that_can_opt_in(fields):
    assert turns(fields) == [Inbound("SM1", THEIRS, THEIRS, fields["Body"], opts_in=True)]


def test_the_standard_keywords_are_plain_text_where_twilio_does_not_act_on_them():
    ours, theirs = f"whatsapp:{OURS}", f"whatsapp:{THEIRS}"
    assert turns(sms("Cancel", From=theirs, To=ours), sender=ours) == [Inbound("SM1", theirs, theirs, "Cancel")]
    assert turns(sms("Cancel"), advanced_opt_out=True) == [Inbound("SM1", THEIRS, THEIRS, "Cancel")]


def test_a_quoted_reply():
    assert turns(sms("No", OriginalRepliedMessageSid="SM0"))[0].quoted == "SM0"


@pytest.mark.parametrize("status", ["undelivered", "failed", "canceled"])
def test_a_callback_reports_a_failure(status):
    found = twilio().receive(webhook(callback(status, ErrorCode="30003")), reveal)
    reason = f"Twilio reported it as {status}, with error 30003 (https://www.twilio.com/docs/api/errors/30003)."
    assert (found.turns, found.undelivered) == ([], [Undelivered("SM0", reason)])


@pytest.mark.parametrize("status", ["accepted", "queued", "sending", "sent", "delivered", "read"])
def test_other_callbacks_report_nothing(status):
    assert twilio().receive(webhook(callback(status)), reveal) == Received([], "<Response/>", "text/xml")


def test_a_callback_with_error_21610_is_an_opt_out_from_its_own_sender():
    fields = callback("failed", ErrorCode="21610", MessagingServiceSid=SERVICE)
    assert turns(fields, sender=SERVICE) == [Event("SM0", THEIRS, OPT_OUT)]
    assert turns(fields, sender="+15550100124") == []


def test_inbound_media():
    first = {"MediaUrl0": "https://m.example/0", "MediaContentType0": "image/png"}
    second = {"MediaUrl1": "https://m.example/1", "MediaContentType1": "text/vcard"}
    assert turns(sms("", NumMedia="2", **first, **second))[0].media == [
        {"kind": "image", "url": "https://m.example/0", "content_type": "image/png"},
        {"kind": "document", "url": "https://m.example/1", "content_type": "text/vcard"},
    ]


def test_a_messaging_service():
    assert (len(turns(sms(MessagingServiceSid=SERVICE), sender=SERVICE)), turns(sms(), sender=SERVICE)) == (1, [])
    forms = sent(Outbound("0" * 32, THEIRS, "Hi"), sender=SERVICE)
    assert forms == [{"To": THEIRS, "MessagingServiceSid": SERVICE, "Body": "Hi"}]


def test_the_request():
    (post,) = twilio().render(Outbound("0" * 32, THEIRS, "Hi"), reveal, 0)
    assert post.url == f"https://api.twilio.com/2010-04-01/Accounts/{ACCOUNT}/Messages.json"
    assert post.secrets == ("twilio_token",)


def test_the_answer_gives_the_id_and_twilios_form_of_the_number():
    (post,) = twilio().render(Outbound("0" * 32, "1 (555) 010-0199", "Hi"), reveal, 0)
    assert twilio().accepted(Answer(*created("SM7")), post) == Accepted("SM7", THEIRS)
    assert twilio().accepted(Answer(200, {}, "OK"), post) == Accepted()


@pytest.mark.parametrize(
    ("host", "asked"),
    [
        ("flows.example", True),
        ("127.0.0.1:8000", False),
        ("[::1]", False),
        ("192.168.1.7", False),
        ("localhost", False),
        ("mac.local", False),
        ("a_b.example", False),
    ],
)
def test_each_part_asks_for_a_callback_unless_twilio_would_refuse_the_url(host, asked):
    url = f"https://{host}/api/channels/sms/webhook"
    assert [form.get("StatusCallback") for form in rendered(text="a" * 1601, webhook_url=url)] == [
        url if asked else None
    ] * 2


def test_text_stays_text():
    assert rendered(text="<Message>&To=+1 {{1}} \ud800") == [{"Body": "<Message>&To=+1 {{1}} ?"}]


def test_options_and_links_are_lines():
    buttons = [Button("Tea", "a"), Button("Coffee", "b")]
    assert rendered(text="Which?", buttons=buttons, numbered=True) == [{"Body": "Which?\n\n1. Tea\n2. Coffee"}]
    assert rendered(text="Pay", link=Link("external", "https://p.example")) == [{"Body": "Pay\n\nhttps://p.example"}]


def test_long_text_is_split():
    assert [form["Body"] for form in rendered(text="😀" * 801)] == ["😀" * 800, "😀"]


def test_outbound_media():
    media = [
        {"kind": "link", "url": "https://m.example/terms", "caption": "Terms"},
        {"kind": "image", "url": "https://m.example/a", "caption": "A"},
        {"kind": "image", "url": "https://m.example/b", "caption": "b" * 1601},
    ]
    assert rendered(text="Look", media=media) == [
        {"MediaUrl": "https://m.example/a", "Body": "A"},
        {"MediaUrl": "https://m.example/b"},
        {"Body": "b" * 1600},
        {"Body": "b"},
        {"Body": "Look\n\nTerms https://m.example/terms"},
    ]


@pytest.mark.parametrize(("given", "variables"), [(["a", '"'], {"1": "a", "2": '"'}), ({"who": "Al"}, {"who": "Al"})])
def test_a_template(given, variables):
    (form,) = rendered(template={"name": CONTENT, "parameters": given})
    assert (json.loads(form.pop("ContentVariables")), form) == (variables, {"ContentSid": CONTENT})


def test_a_template_is_named_by_its_sid():
    assert rendered(template={"name": CONTENT}) == [{"ContentSid": CONTENT}]
    with pytest.raises(Fault, match="Content SID"):
        rendered(template={"name": "welcome"})


def test_refusals():
    assert twilio().refusal(Answer(*created())) is None
    assert twilio().refusal(Answer(*refused(429, 20429, "Too Many Requests"))).kind == "unavailable"
    fault = twilio().refusal(Answer(*refused(400, 21211, "Invalid 'To' Phone Number")))
    assert (fault.kind, fault.message) == ("upstream_error", "It answered error 21211: Invalid 'To' Phone Number")


def test_a_message_that_is_created_as_failed_is_refused():
    fault = twilio().refusal(Answer(*created(status="failed", error_code=30001, error_message="Queue overflow")))
    assert (fault.kind, fault.message.endswith("30001). Queue overflow")) == ("upstream_error", True)


@pytest.mark.parametrize("wrong", [{"account_sid": "AC/.."}, {"sender": "555 0100"}, {"api_url": "api.twilio.com"}])
def test_wrong_settings(wrong):
    with pytest.raises(Invalid, match=next(iter(wrong))):
        twilio(**wrong)
