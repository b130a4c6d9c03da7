"""Slack: the Events API and interactivity in, `chat.postMessage` out. An address is `CHANNEL` or `CHANNEL:THREAD`."""

import hmac
import re
from html import escape
from typing import Annotated, ClassVar

from stepweave import jsonio
from stepweave.channels.content import Accepted, Button, Outbound
from stepweave.channels.provider import Answer, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.channels.providers.slack_webhook import ADDRESSED, Posted, message_id, read
from stepweave.channels.text import as_text, split, utf16_length
from stepweave.documents import matching
from stepweave.errors import Fault, Unauthorized
from stepweave.flow.model import Object
from stepweave.tools.http.status import retry_after

SKEW_SECONDS = 300
TEXT, BLOCK_TEXT, LABEL, URL, CAPTION = 40_000, 3_000, 75, 3_000, 2_000
BUTTONS, MENU = 25, 100
_PASSING = ("ratelimited", "rate_limited", "service_unavailable", "internal_error", "fatal_error", "request_timeout")


class Slack(Provider):
    host: ClassVar[str] = "slack.com"

    signing_secret: SecretName
    """The secret that holds the app's signing secret."""
    bot_token: SecretName
    """The secret that holds the bot's `xoxb-` token."""
    api_url: Annotated[str, matching(r"https?://[^\s?#]+", "give an http or https URL")] = "https://slack.com/api"

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        _verify(webhook, reveal(self.signing_secret))
        return read(webhook)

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

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        """Slack answers with a channel's id, also when the message went to a user's id or a channel's name."""
        if not (posted := Posted.read_or_none(answer.body)):
            return Accepted()
        sent = jsonio.loads(post.body)
        channel, thread = posted.channel or sent["channel"], sent.get("thread_ts")
        return Accepted(message_id(channel, posted.ts), f"{channel}:{thread}" if thread else channel, float(posted.ts))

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


def _parts(message: Outbound) -> list[Object]:
    """The text, then each piece of media. The controls go with the text's last part."""
    controls = _controls(message)
    text = as_text(message, media=[], buttons=not controls, link=not controls)
    texts = split(text, BLOCK_TEXT if controls else TEXT, lambda part: utf16_length(_escaped(part)))
    parts: list[Object] = [{"text": _escaped(part)} for part in texts]
    if controls:
        # Slack reports a tap by channel id, though the message may have gone to a user's id or a channel's name.
        blocks = [{"type": "actions", "block_id": ADDRESSED + message.address, "elements": controls}]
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
