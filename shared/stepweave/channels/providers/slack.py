"""Slack: the Events API and interactivity in, `chat.postMessage` out. An address is `CHANNEL` or `CHANNEL:THREAD`."""

import hmac
import re
from html import escape
from typing import Annotated, ClassVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stepweave import jsonio
from stepweave.channels.content import Button, Inbound, Outbound
from stepweave.channels.provider import Answer, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.channels.text import as_text, split, utf16_length
from stepweave.documents import finding, matching
from stepweave.errors import Fault, Invalid, Unauthorized
from stepweave.flow.model import Object
from stepweave.tools.http.status import retry_after

SKEW_SECONDS = 300
TEXT, BLOCK_TEXT, LABEL, URL, CAPTION = 40_000, 3_000, 75, 3_000, 2_000
BUTTONS, MENU = 25, 100
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message")
_PASSING = ("ratelimited", "rate_limited", "service_unavailable", "internal_error", "request_timeout")
_ADDRESSED = "address:"


class Slack(Provider):
    host: ClassVar[str] = "slack.com"

    signing_secret: SecretName
    """The secret that holds the app's signing secret."""
    bot_token: SecretName
    """The secret that holds the bot's `xoxb-` token."""
    api_url: Annotated[str, matching(r"https?://[^\s?#]+", "give an http or https URL")] = "https://slack.com/api"

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        _verify(webhook, reveal(self.signing_secret))
        try:
            if not webhook.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
                return _event(_Envelope.model_validate_json(webhook.body))
            form = dict(parse_qsl(webhook.body.decode(errors="replace")))
            if "ssl_check" in form or "command" in form:
                return Received()
            return _taps(_Interaction.model_validate_json(form.get("payload", "")))
        except ValidationError as error:
            found = [finding(one["loc"], one["msg"]) for one in error.errors()[:20]]
            raise Invalid("Slack's request cannot be read.", found) from None

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        if message.template:
            raise Fault("Slack has no templates. Send a message instead.", "bad_input")
        channel, _, thread = message.address.partition(":")
        common = {"channel": channel, "mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
        if thread:
            common["thread_ts"] = thread
        url = f"{self.api_url.rstrip('/')}/chat.postMessage"
        headers = {
            "Authorization": f"Bearer {reveal(self.bot_token)}",
            "Content-Type": "application/json; charset=utf-8",
        }
        return [Post(url, headers, jsonio.dumps(common | part), (self.bot_token,)) for part in _parts(message)]

    def refusal(self, answer: Answer) -> Fault | None:
        body = answer.body if isinstance(answer.body, dict) else {}
        if answer.status != 200 or body.get("ok") is True:
            return super().refusal(answer)
        if body.get("error") in _PASSING:
            fault = Fault(f"Slack answered {body['error']}.", "unavailable")
            fault.retry_after = retry_after(answer.headers)
            return fault
        return Fault(f"Slack refused it: {jsonio.dumps(answer.body)[:300]}", "upstream_error")


def _verify(webhook: Webhook, secret: str) -> None:
    stamp = webhook.headers.get("x-slack-request-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", stamp) or abs(webhook.now - int(stamp)) > SKEW_SECONDS:
        raise Unauthorized(f"X-Slack-Request-Timestamp must be within {SKEW_SECONDS} seconds of now.")
    digest = hmac.digest(secret.encode(), f"v0:{stamp}:".encode() + webhook.body, "sha256").hex()
    given = webhook.headers.get("x-slack-signature", "")
    if not (secret and given.isascii() and hmac.compare_digest(given, f"v0={digest}")):
        raise Unauthorized("X-Slack-Signature does not match.")


class _Wire(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Authorization(_Wire):
    user_id: str | None = None
    is_bot: bool = False


class _Envelope(_Wire):
    type: str
    challenge: str = ""
    event: Object = Field(default_factory=dict)
    authorizations: list[_Authorization] = Field(default_factory=list)


class _Placed(_Wire):
    ts: str
    thread_ts: str | None = None

    def address(self, channel: str) -> str:
        """A thread's first message has a `thread_ts` too, yet it is in the channel."""
        return channel if self.thread_ts in (None, self.ts) else f"{channel}:{self.thread_ts}"


class _File(_Wire):
    id: str
    mimetype: str | None = None
    url_private: str | None = None

    def media(self) -> Object:
        kind = (self.mimetype or "").partition("/")[0]
        known = {"id": self.id, "url": self.url_private, "content_type": self.mimetype}
        return {"kind": kind if kind in ("image", "audio", "video") else "document"} | {
            key: value for key, value in known.items() if value
        }


class _Message(_Placed):
    channel: str
    user: str
    text: str = ""
    files: list[_File] = Field(default_factory=list)


class _Named(_Wire):
    id: str


class _Option(_Wire):
    value: str


class _Action(_Wire):
    action_ts: str
    block_id: str = ""
    value: str | None = None
    selected_option: _Option | None = None


class _Interaction(_Wire):
    type: str
    user: _Named
    channel: _Named | None = None
    message: _Placed | None = None
    actions: list[Object] = Field(default_factory=list)


def _event(envelope: _Envelope) -> Received:
    if envelope.type == "url_verification":
        return Received(answer=envelope.challenge)
    event = envelope.event
    own = [one.user_id for one in envelope.authorizations if one.is_bot and one.user_id]
    if event.get("type") not in ("message", "app_mention") or event.get("subtype") not in _SPOKEN:
        return Received()
    if event.get("bot_id") or event.get("edited") or event.get("user") in ("USLACKBOT", *own):
        return Received()
    message = _Message.model_validate(event)
    text = message.text
    for user in own:
        # So that "@bot yes" answers an ask.
        text = text.removeprefix(f"<@{user}>").lstrip() or text
    media = [file.media() for file in message.files]
    # A mention comes as two events, with two `event_id`s and one `ts`.
    turn = Inbound(message.ts, message.address(message.channel), message.user, _as_typed(text), media=media)
    return Received([turn] if text or media else [])


def _taps(interaction: _Interaction) -> Received:
    if interaction.type != "block_actions" or not (interaction.channel and interaction.message):
        return Received()
    received, user = Received(), interaction.user.id
    for action in map(_Action.model_validate, interaction.actions):
        address = interaction.message.address(interaction.channel.id)
        if action.block_id.startswith(_ADDRESSED):
            address = action.block_id.removeprefix(_ADDRESSED)
        # A URL button reports its tap too, with no value.
        if value := action.selected_option.value if action.selected_option else action.value:
            received.turns.append(Inbound(f"{user}:{action.action_ts}", address, user, button=value))
    return received


def _as_typed(text: str) -> str:
    text = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _reference, text)
    # Not `html.unescape`: Slack escapes these three and no others.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _reference(found: re.Match[str]) -> str:
    target, label = found[1], found[2] or ""
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or f"@{target[1:]}"
    if label in ("", target):
        return target
    return label if label == re.sub(r"^\w+:(//)?", "", target) else f"{label} ({target})"


def _parts(message: Outbound) -> list[Object]:
    """The text, then each piece of media. The controls go with the text's last part."""
    controls = _controls(message)
    text = as_text(message, media=[], buttons=not controls, link=not controls)
    texts = split(text, BLOCK_TEXT if controls else TEXT, lambda part: utf16_length(_escaped(part)))
    parts: list[Object] = [{"text": _escaped(part)} for part in texts]
    if controls:
        # Slack reports a tap by channel id, though the message may have gone to a user's id or a channel's name.
        blocks = [{"type": "actions", "block_id": _ADDRESSED + message.address, "elements": controls}]
        if texts:
            parts[-1]["blocks"] = [_literal({"type": "text", "text": texts[-1]}), *blocks]
        else:
            parts.append({"text": "Choose" if message.buttons else "Open", "blocks": blocks})
    return [*parts, *map(_media, message.media)]


def _controls(message: Outbound) -> list[Object]:
    if link := message.link:
        button = {"type": "button", "action_id": "link", "url": link.url}
        label = _plain("Open the form" if link.kind == "form" else "Open")
        return [button | {"text": label}] if len(link.url) <= URL else []
    buttons = message.buttons
    if len(buttons) > MENU or not all(one.label.strip() and utf16_length(one.label) <= LABEL for one in buttons):
        return []
    if len(buttons) > BUTTONS:
        return [{"type": "static_select", "action_id": "menu", "options": [*map(_option, buttons)]}]
    return [{"type": "button", "action_id": f"button-{n}"} | _option(one) for n, one in enumerate(buttons)]


def _media(one: Object) -> Object:
    url, caption = one["url"], one.get("caption") or ""
    if one["kind"] == "image" and len(url) <= URL and utf16_length(caption) <= CAPTION:
        block = {"type": "image", "image_url": url, "alt_text": caption or "Image"}
        if caption:
            block["title"] = _plain(caption)
    else:
        # The caption stands beside the URL, so that it cannot disguise it.
        before = [{"type": "text", "text": f"{caption} "}] if caption else []
        block = _literal(*before, {"type": "link", "url": url})
    return {"text": _escaped(f"{caption} {url}".lstrip()), "blocks": [block]}


def _option(button: Button) -> Object:
    return {"text": _plain(button.label), "value": button.value}


def _plain(text: str) -> Object:
    return {"type": "plain_text", "text": text, "emoji": False}


def _literal(*elements: Object) -> Object:
    """Rich text is a tree, so nothing in its strings is markup."""
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}


def _escaped(text: str) -> str:
    return escape(text, quote=False)


PROVIDER = Slack
