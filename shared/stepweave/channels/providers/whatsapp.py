"""WhatsApp, through Meta's Cloud API."""

import hmac
import re
from collections.abc import Iterator
from typing import Annotated, ClassVar

from stepweave import jsonio
from stepweave.channels.content import Accepted, Button, Outbound
from stepweave.channels.provider import Answer, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.channels.providers.whatsapp_webhook import address_of, read, reason_of
from stepweave.channels.text import as_text, split, utf16_length
from stepweave.documents import matching
from stepweave.errors import Fault, Unauthorized
from stepweave.flow.model import Object

_TEXT, _BODY, _CAPTION = 4096, 1024, 1024
_BUTTONS, _BUTTON_TITLE = 3, 20
_ROWS, _ROW_TITLE, _ROW_DESCRIPTION = 10, 24, 72
_USER_ID = re.compile(r"[A-Z]{2}\..+")
_PAIR_LIMIT, _PAIR_SECONDS = 131056, 6.0
_PASSING = (4, 80007, 130429, _PAIR_LIMIT, 2, 131016, 131057, 133004)
"""Four rate limits, then outages. They come with status 400 too."""


class WhatsApp(Provider):
    host: ClassVar[str | None] = "graph.facebook.com"

    phone_number_id: Annotated[str, matching("[0-9]{1,32}", "this is the number's id, in digits, not the number")]
    access_token: SecretName
    """The secret that holds a system user's token."""
    app_secret: SecretName
    """The secret that holds the app's secret, with which Meta signs webhooks."""
    verify_token: SecretName
    """The secret that holds the text which you give Meta along with the callback URL."""
    language: str = "en_US"
    """Of a template that names none."""
    list_label: Annotated[str, matching(r"\S.{0,19}", "a button's label has 1 to 20 characters")] = "Options"
    """On the button that opens a list."""
    api_url: Annotated[str, matching(r"https?://[^\s?#]+", "write an http or https URL")] = (
        "https://graph.facebook.com/v25.0"
    )

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        if webhook.method == "GET":
            known = _same(webhook.query.get("hub.verify_token", ""), reveal(self.verify_token))
            if not known or webhook.query.get("hub.mode") != "subscribe":
                raise Unauthorized("This is no subscription with the channel's verify token.")
            return Received(answer=webhook.query.get("hub.challenge", ""))
        digest = hmac.digest(reveal(self.app_secret).encode(), webhook.body, "sha256")
        if not _same(webhook.headers.get("x-hub-signature-256", ""), f"sha256={digest.hex()}"):
            raise Unauthorized("X-Hub-Signature-256 does not fit the app secret and the body.")
        body = jsonio.parse(jsonio.decode(webhook.body, "The webhook"), "The webhook")
        return read(body, self.phone_number_id)

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        url = f"{self.api_url.rstrip('/')}/{self.phone_number_id}/messages"
        headers = {"Authorization": f"Bearer {reveal(self.access_token)}", "Content-Type": "application/json"}
        to = "recipient" if _USER_ID.fullmatch(message.address) else "to"
        envelope = {"messaging_product": "whatsapp", "recipient_type": "individual", to: message.address}
        contents = [("template", self._template(message.template))] if message.template else self._contents(message)
        return [
            Post(url, headers, jsonio.dumps(envelope | {"type": type, type: content}), (self.access_token,))
            for type, content in contents
        ]

    def _contents(self, message: Outbound) -> Iterator[tuple[str, Object]]:
        for image in (one for one in message.media if one["kind"] == "image"):
            caption = image.get("caption") or ""
            fits = _fits(caption, _CAPTION)
            yield "image", {"link": image["url"]} | ({"caption": caption} if fits else {})
            yield from _texts("" if fits else caption)
        choice = self._choice(message.buttons)
        text = as_text(message, media=[one for one in message.media if one["kind"] != "image"], buttons=not choice)
        if not choice:
            yield from _texts(text)
            return
        # Split from the end, where the question is, so that the buttons get as much of it as fits.
        body = next(iter(split(text.rstrip()[::-1], _BODY)), "")[::-1]
        yield from _texts(text.rstrip().removesuffix(body))
        yield "interactive", choice | {"body": {"text": body or self.list_label}}

    def _choice(self, buttons: list[Button]) -> Object | None:
        """Reply buttons or a list, if either can show every label whole."""
        labels = {button.label for button in buttons}
        if not buttons or len(labels) < len(buttons):
            return None
        if len(buttons) <= _BUTTONS and all(_fits(label, _BUTTON_TITLE) for label in labels):
            replies = [{"type": "reply", "reply": {"id": one.value, "title": one.label}} for one in buttons]
            return {"type": "button", "action": {"buttons": replies}}
        if len(buttons) <= _ROWS and all(_fits(label, _ROW_DESCRIPTION) for label in labels):
            section = {"title": self.list_label, "rows": [_row(button) for button in buttons]}
            return {"type": "list", "action": {"button": self.list_label, "sections": [section]}}
        return None

    def _template(self, template: Object) -> Object:
        given = template.get("parameters") or []
        if isinstance(given, dict) and given.keys() == {str(number + 1) for number in range(len(given))}:
            given = [given[key] for key in sorted(given, key=int)]
        if isinstance(given, dict):
            parameters = [{"type": "text", "parameter_name": name, "text": text} for name, text in given.items()]
        else:
            parameters = [{"type": "text", "text": text} for text in given]
        named = {"name": template["name"], "language": {"code": template.get("language") or self.language}}
        return named | ({"components": [{"type": "body", "parameters": parameters}]} if parameters else {})

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        id = address = None
        match answer.body:
            case {"messages": [{"id": str(given)}, *_]}:
                id = given
        match answer.body:
            case {"contacts": [{"wa_id": str(number)}, *_]} if (
                number
            ):  # It may differ from the number that was dialled.
                address = address_of(number)
        return Accepted(id, address)

    def refusal(self, answer: Answer) -> Fault | None:
        fault = super().refusal(answer)
        match answer.body:
            case {"error": {"code": int(code)} as error} if fault:
                passing = code in _PASSING or error.get("is_transient") is True
                coded = Fault(f"It answered error {code}: {reason_of(error)}", "unavailable" if passing else fault.kind)
                coded.retry_after = fault.retry_after or (_PAIR_SECONDS if code == _PAIR_LIMIT else None)
                return coded
        return fault


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="backslashreplace"), expected.encode())


def _fits(text: str, most: int) -> bool:
    return bool(text.strip()) and utf16_length(text) <= most


def _texts(text: str) -> list[tuple[str, Object]]:
    return [("text", {"body": part, "preview_url": False}) for part in split(text, _TEXT)]


def _row(button: Button) -> Object:
    if _fits(button.label, _ROW_TITLE):
        return {"id": button.value, "title": button.label}
    return {"id": button.value, "title": f"{split(button.label, _ROW_TITLE - 1)[0]}…", "description": button.label}


PROVIDER = WhatsApp
