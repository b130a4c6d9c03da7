"""Whole conversations over Twilio and WhatsApp, whose SDKs check both directions."""

import time
from urllib.parse import urldefrag, urlencode

import pytest

from support import twilio_sdk, whatsapp_sdk
from support.flows import ask_node, flow, tool_node, transform
from support.twilio_sdk import THEIRS, callback, created, refused, sms
from support.whatsapp_sdk import change, error, quoting, said, status


class Phone:
    """A channel that is routed to a flow which says nothing, and its provider's API."""

    def __init__(self, door, api, provider, settings):
        self.door, self.engine, self.api = door, door.engine, api
        self.path = door.channel(provider, settings | {"api_url": api.url}, flow([transform("a", "null")]))
        self.name = self.path.rpartition("/")[2]

    def ask(self, answer, recipient=THEIRS):
        """Gives the run, once the provider has given `answer` to its question."""
        self.api.answers.append(answer)
        arguments = {"format": "confirm", "channel": self.name, "recipient": recipient}
        run = self.engine.launch(flow([ask_node("Sure", arguments, return_expr=".result.answer")]))
        self.door.until(lambda: not self.api.answers, "the question")
        self.door.settle(self.path)
        return run

    def send(self):
        """Gives the outcome."""
        node = tool_node("s", "send", {"message": "Hi", "channel": self.name, "recipient": THEIRS})
        return self.engine.succeeded(flow([node])).result["outcome"]

    def post(self, body, headers):
        self.door.ok("POST", f"{self.path}/webhook", body, headers=headers, key=False)
        self.door.settle(self.path)

    def inputs(self):
        """Gives the text or the event's kind that started each run of the route, oldest first."""
        inputs = [self.engine.get(run["id"]).input for run in reversed(self.door.runs(self.path))]
        return [one["message"] or one["event"]["kind"] for one in inputs]


class Sms(Phone):
    def __init__(self, door, api):
        door.secret("twilio_token", twilio_sdk.TOKEN)
        super().__init__(door, api, "twilio", twilio_sdk.SETTINGS)

    def hook(self, fields):
        self.post(urlencode(fields).encode(), twilio_sdk.signed(f"{self.door.base}{self.path}/webhook", fields))


class WhatsApp(Phone):
    def __init__(self, door, api):
        for name, value in whatsapp_sdk.SECRETS.items():
            door.secret(name, value)
        super().__init__(door, api, "whatsapp", whatsapp_sdk.SETTINGS)

    def hook(self, **value):
        whatsapp_sdk.update_of(content := whatsapp_sdk.body(change(**value)))
        self.post(content, whatsapp_sdk.signed(content))


@pytest.fixture
def twilio(door, stand_in):
    return Sms(door, stand_in)


@pytest.fixture
def whatsapp(door, stand_in):
    return WhatsApp(door, stand_in)


def test_an_ask_that_twilio_reports_as_undelivered_fails(twilio, door, engine):
    run = twilio.ask(created("SM0"))
    (request,) = twilio.api.requests
    url = twilio_sdk.form_of(request.path, request.headers, request.body.decode())["StatusCallback"]
    assert url == door.ok("GET", twilio.path)["webhook_url"]
    assert urldefrag(url).fragment == "rc=5&rp=ct,rt,5xx"
    twilio.hook(callback("undelivered", "SM0", ErrorCode="30003"))
    assert engine.until(run, "failed").error.kind == "upstream_error"
    (shown,) = door.transcript(twilio.path, THEIRS)
    assert (shown["status"], "30003" in shown["error"]) == ("failed", True)


def test_yes_answers_from_twilios_form_of_the_number_and_a_quote_picks_the_ask(twilio, engine):
    older, newer = (twilio.ask(created(sid), "+1 555 010 0199") for sid in ("SM8", "SM9"))
    twilio.api.usual = created()
    twilio.hook(sms("YES", OriginalRepliedMessageSid="SM8"))
    assert (engine.result(older), engine.get(newer).status, twilio.inputs()) == (True, "waiting", [])


def test_stop_ends_sending_and_the_yes_that_resumes_it_approves_nothing(twilio, engine):
    run = twilio.ask(created("SM0"))
    twilio.hook(sms("Stop", "SM1"))
    assert (twilio.send(), len(twilio.api.requests)) == ("failed", 1)
    twilio.api.usual = created("SM3")
    for _ in range(2):
        twilio.hook(sms("Yes", "SM2"))
    assert (twilio.send(), twilio.inputs()) == ("sent", [])
    assert "opted out" in engine.until(run, "failed").error.message


def test_error_21610_ends_sending_until_start(twilio):
    twilio.api.answers = [refused(400, 21610, "Attempt to send to unsubscribed recipient"), created()]
    assert (twilio.send(), twilio.send(), len(twilio.api.requests)) == ("failed", "failed", 1)
    twilio.hook(sms("START"))
    assert twilio.send() == "sent"


def test_an_ask_that_whatsapp_reports_as_failed_fails(whatsapp, engine):
    run = whatsapp.ask(whatsapp_sdk.sent("wamid.0"))
    (request,) = whatsapp.api.requests
    assert whatsapp_sdk.content_of(request.path, request.headers, request.body)["body"] == {"text": "Sure"}
    whatsapp.hook(statuses=[status("failed", "wamid.0", errors=[error(131047, "Over 24 hours.")])])
    assert "Over 24 hours." in engine.until(run, "failed").error.message


def test_on_whatsapp_an_old_yes_answers_nothing_and_a_quote_picks_the_ask(whatsapp, engine):
    older, newer = (whatsapp.ask(whatsapp_sdk.sent(id), "15550100199") for id in ("wamid.8", "wamid.9"))
    whatsapp.api.usual = whatsapp_sdk.sent()
    whatsapp.hook(messages=[said("yes", "wamid.1")])
    whatsapp.hook(messages=[said("no", "wamid.2", timestamp=str(int(time.time())), **quoting("wamid.8"))])
    assert (engine.result(older), engine.get(newer).status, whatsapp.inputs()) == (False, "waiting", ["yes"])
