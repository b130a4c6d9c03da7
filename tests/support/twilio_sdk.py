"""Twilio's side of a channel, signed and checked by its SDK. The SDK is imported on first use, since that is slow."""

import json
from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit

from pydantic.alias_generators import to_snake

ACCOUNT, SERVICE, CONTENT = "AC" + "a" * 32, "MG" + "b" * 32, "HX" + "c" * 32
OURS, THEIRS, TOKEN = "+15550100123", "+15550100199", "12345"
SETTINGS = {"account_sid": ACCOUNT, "auth_token": "twilio_token", "sender": OURS}
FORM = "application/x-www-form-urlencoded"


def signed(url, fields, token=TOKEN):
    """Gives the headers of a webhook."""
    from twilio.request_validator import RequestValidator

    return {"x-twilio-signature": RequestValidator(token).compute_signature(url, fields), "content-type": FORM}


def sms(text="Hello", id="SM1", **more):
    """Gives the fields of an incoming message."""
    ids = {"MessageSid": id, "SmsSid": id, "AccountSid": ACCOUNT, "ApiVersion": "2010-04-01"}
    return ids | {"SmsStatus": "received", "From": THEIRS, "FromCity": "", "To": OURS, "Body": text} | more


def callback(status, id="SM0", **more):
    """Gives the fields of a status callback. `status` names one of the SDK's."""
    from twilio.rest.api.v2010.account.message import MessageInstance

    status = getattr(MessageInstance.Status, status.upper())
    ids = {"MessageSid": id, "SmsSid": id, "AccountSid": ACCOUNT, "ApiVersion": "2010-04-01"}
    return ids | {"MessageStatus": status, "SmsStatus": status, "From": OURS, "To": THEIRS} | more


def created(sid="SM0", to=THEIRS, status="queued", **more):
    """Gives the answer to a send, whose fields must be those of the SDK's `MessageInstance`."""
    body = {"sid": sid, "to": to, "status": status, "account_sid": ACCOUNT, "direction": "outbound-api"} | more
    message, _ = _create(201, body, to=to)
    assert {name: getattr(message, name) for name in body} == body
    return 201, {}, body


def refused(status, code, message):
    """Gives an error, which the SDK must read as one."""
    from twilio.base.exceptions import TwilioRestException

    body = {"code": code, "message": message, "more_info": f"https://www.twilio.com/docs/errors/{code}"}
    try:
        _create(status, body, to=THEIRS)
    except TwilioRestException as error:
        assert (error.status, error.code, message in error.msg) == (status, code, True)
        return status, {}, body | {"status": status}
    raise AssertionError("The SDK took it for a success.")


def form_of(url, headers, body):
    """Gives a send's fields, once the SDK's client has made the same request from them."""
    form, headers = dict(parse_qsl(body)), {name.lower(): value for name, value in headers.items()}
    arguments = {"from_" if name == "From" else to_snake(name): value for name, value in form.items()}
    if "media_url" in arguments:
        arguments["media_url"] = [arguments["media_url"]]
    _, request = _create(201, {}, **arguments)
    assert {name: "".join(value) for name, value in request["data"].items()} == form
    assert urlsplit(url).path == urlsplit(request["url"]).path
    assert headers["content-type"] == request["headers"]["Content-Type"]
    assert headers["authorization"] == "Basic " + b64encode(":".join(request["auth"]).encode()).decode()
    return form


def _create(status, answer, **arguments):
    """Calls `messages.create` with no network, and gives its result and its request."""
    from twilio.http.response import Response
    from twilio.rest import Client

    request = {}

    class Recorder:
        def request(self, method, url, **parts):
            request.update(parts, url=url)
            return Response(status, json.dumps(answer), {})

    return Client(ACCOUNT, TOKEN, http_client=Recorder()).messages.create(**arguments), request
