"""Twilio's Programmable Messaging: SMS, MMS and its WhatsApp senders."""

import hmac
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from ipaddress import ip_address
from typing import Annotated, ClassVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from stepweave import jsonio
from stepweave.channels.content import OPT_OUT, Accepted, Event, Inbound, Outbound, Undelivered
from stepweave.channels.provider import Answer, OptedOut, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.channels.text import as_text, split, utf16_length
from stepweave.documents import matching
from stepweave.errors import Fault, Invalid, Unauthorized
from stepweave.flow.model import Object

_BODY = 1600
_SID = "[0-9a-fA-F]{32}"
_SENDER = rf"(whatsapp:)?\+[0-9]{{5,15}}|[0-9]{{3,8}}|MG{_SID}"
_SENDER_RULE = "write `+15550100123`, `whatsapp:+15550100123`, a short code or a Messaging Service's SID"
_STOP_WORDS = ("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT")
_KEYWORDS = dict.fromkeys(_STOP_WORDS, "STOP") | dict.fromkeys(("START", "UNSTOP", "YES"), "START")
"""Twilio's standard keywords, each with the `OptOutType` that Advanced Opt-Out gives it."""
_UNSUBSCRIBED = 21610
_FAILED = ("undelivered", "failed", "canceled")


class Twilio(Provider):
    host: ClassVar[str | None] = "api.twilio.com"
    webhook_fragment: ClassVar[str] = "#rc=5&rp=ct,rt,5xx"
    """Five retries after a failure to connect, a timeout or a 5xx. Twilio neither sends nor signs the fragment."""

    account_sid: Annotated[str, matching(f"AC{_SID}", "an Account SID is `AC` and 32 hex digits")]
    auth_token: SecretName
    """The secret that holds the account's auth token."""
    sender: Annotated[str, matching(_SENDER, _SENDER_RULE)]
    """Your number, or the SID of a Messaging Service."""
    advanced_opt_out: bool = False
    """Whether the Messaging Service has its own opt-out keywords, in place of the standard ones."""
    api_url: Annotated[str, matching(r"https?://[^\s?#]+", "write an http or https URL")] = "https://api.twilio.com"

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        pairs = parse_qsl(webhook.body.decode(errors="replace"), keep_blank_values=True)
        token, form = reveal(self.auth_token).encode(), "".join(name + value for name, value in sorted(set(pairs)))
        given = webhook.headers.get("x-twilio-signature", "").encode(errors="replace")
        digests = (hmac.digest(token, (url + form).encode(errors="replace"), "sha1") for url in _spellings(webhook.url))
        if not any(hmac.compare_digest(b64encode(digest), given) for digest in digests):
            raise Unauthorized("X-Twilio-Signature does not fit the auth token, the URL and the fields.")
        fields = dict(pairs) if webhook.method == "POST" else webhook.query
        if not fields.get("MessageSid"):
            raise Invalid("This is no messaging webhook: it has no `MessageSid`.")
        received = Received(answer="<Response/>", content_type="text/xml")
        status = fields.get("MessageStatus") or fields.get("SmsStatus") or "received"
        if status == "received":
            received.turns.extend(self._turns(fields))
        elif status in _FAILED:
            code = fields.get("ErrorCode")
            reason = _reason(status, code, fields.get("ErrorMessage") or fields.get("ChannelStatusMessage"))
            received.undelivered.append(Undelivered(fields["MessageSid"], reason))
            if code == str(_UNSUBSCRIBED) and fields.get("To") and self._is_ours(fields, "From"):
                received.turns.append(Event(fields["MessageSid"], fields["To"], OPT_OUT))
        return received

    def _turns(self, fields: Mapping[str, str]) -> list[Inbound | Event]:
        if not (fields.get("From") and fields.get("To")):
            raise Invalid("The message lacks `From` or `To`.")
        if not self._is_ours(fields, "To") or fields["From"] == fields["To"]:
            return []
        message = _inbound(fields)
        match self._keyword(fields):
            case "STOP":
                return [Event(message.id, message.address, OPT_OUT, {"text": message.text})]
            case "START":  # "Yes", or a service's own keyword, may be an answer as well.
                return [replace(message, opts_in=True)]
            case "HELP":  # Twilio has answered it.
                return []
        return [message]

    def _is_ours(self, fields: Mapping[str, str], end: str) -> bool:
        return self.sender in (fields.get(end), fields.get("MessagingServiceSid"))

    def _keyword(self, fields: Mapping[str, str]) -> str | None:
        """Gives the message's `OptOutType`. Without Advanced Opt-Out, Twilio acts on a keyword and does not say so."""
        if fields.get("OptOutType") or self.advanced_opt_out or fields["From"].startswith("whatsapp:"):
            return fields.get("OptOutType")
        return _KEYWORDS.get(re.sub(r"[\s.!-]", "", fields.get("Body", "")).upper())

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        url = f"{self.api_url.rstrip('/')}/2010-04-01/Accounts/{self.account_sid}/Messages.json"
        credentials = b64encode(f"{self.account_sid}:{reveal(self.auth_token)}".encode()).decode()
        headers = {"Authorization": f"Basic {credentials}", "Content-Type": "application/x-www-form-urlencoded"}
        ends = {"To": message.address, "MessagingServiceSid" if self.sender.startswith("MG") else "From": self.sender}
        # Twilio refuses the whole message if it cannot reach the callback. A simulator on a private network can.
        if message.webhook_url and (_is_public(message.webhook_url) or not _is_public(self.api_url)):
            ends["StatusCallback"] = message.webhook_url
        contents = [_template(message.template)] if message.template else _contents(message)
        return [Post(url, headers, urlencode(ends | one, errors="replace"), (self.auth_token,)) for one in contents]

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        match answer.body:
            case {"sid": str(sid), "to": str(to)}:
                return Accepted(sid, to)
            case {"sid": str(sid)}:
                return Accepted(sid)
        return Accepted()

    def refusal(self, answer: Answer) -> Fault | None:
        fault = super().refusal(answer)
        match answer.body:
            case {"code": int(code), "message": str(message)} if fault:
                refusal = OptedOut if code == _UNSUBSCRIBED else Fault
                coded = refusal(f"It answered error {code}: {message[:300]}", fault.kind)
                coded.retry_after = fault.retry_after
                return coded
            case {"status": str(status)} as sent if not fault and status in _FAILED:  # No callback repeats this.
                return Fault(_reason(status, sent.get("error_code"), sent.get("error_message")), "upstream_error")
        return fault


def _spellings(url: str) -> set[str]:
    """Gives the URL with and without its port, since Twilio signs either."""
    scheme, host, port, rest = re.split(r"(?<=://)([^/?]*?)(:[0-9]+)?(?=[/?]|$)", url, maxsplit=1)
    return {scheme + host + one + rest for one in ("", port or (":443" if scheme == "https://" else ":80"))}


def _is_public(url: str) -> bool:
    """Tells from its host alone whether Twilio would take the URL. It takes none with an underscore there."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and "_" not in host and not host.endswith((".localhost", ".local", ".internal"))


def _reason(status: str, code: str | int | None, words: str | None) -> str:
    error = f", with error {code} (https://www.twilio.com/docs/api/errors/{code})" if code else ""
    return f"Twilio reported it as {status}{error}. {words or ''}".rstrip()


def _inbound(fields: Mapping[str, str]) -> Inbound:
    media: list[Object] = []
    while url := fields.get(f"MediaUrl{len(media)}"):
        content_type = fields.get(f"MediaContentType{len(media)}", "application/octet-stream")
        family = content_type.partition("/")[0]
        kind = family if family in ("image", "audio", "video") else "document"
        media.append({"kind": kind, "url": url, "content_type": content_type})
    # A button here is a template's, whose payload is none of our values, so it counts as its label typed.
    text = fields.get("Body") or fields.get("ButtonText", "")
    if not text and "Latitude" in fields and "Longitude" in fields:
        text = f"{fields['Latitude']},{fields['Longitude']}"
    quoted = fields.get("OriginalRepliedMessageSid") or None
    return Inbound(fields["MessageSid"], fields["From"], fields["From"], text, media=media, quoted=quoted)


def _contents(message: Outbound) -> Iterator[dict[str, str]]:
    """Each image goes alone, which keeps its caption with it and suits a WhatsApp sender too."""
    for image in (one for one in message.media if one["kind"] == "image"):
        caption = image.get("caption") or ""
        fits = bool(caption.strip()) and utf16_length(caption) <= _BODY
        yield {"MediaUrl": image["url"]} | ({"Body": caption} if fits else {})
        yield from ({"Body": part} for part in split("" if fits else caption, _BODY))
    text = as_text(message, media=[one for one in message.media if one["kind"] != "image"])
    yield from ({"Body": part} for part in split(text, _BODY))


def _template(template: Object) -> dict[str, str]:
    if not re.fullmatch(f"HX{_SID}", template["name"]):
        raise Fault("On Twilio a template's `name` is its Content SID: `HX` and 32 hex digits.", "bad_input")
    given = template.get("parameters") or {}
    variables = given if isinstance(given, dict) else {str(number): one for number, one in enumerate(given, 1)}
    return {"ContentSid": template["name"]} | ({"ContentVariables": jsonio.dumps(variables)} if variables else {})


PROVIDER = Twilio
