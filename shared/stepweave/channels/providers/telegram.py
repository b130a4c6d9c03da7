"""Telegram's Bot API. An address is `CHAT`, `CHAT:TOPIC` in a forum, or `CHAT:dm:TOPIC` in a channel's inbox."""

import hmac
import re
from dataclasses import replace
from typing import Annotated, ClassVar
from urllib.parse import quote

from stepweave import jsonio
from stepweave.channels.content import Accepted, Outbound
from stepweave.channels.payloads import Payload
from stepweave.channels.provider import Answer, Post, Provider, Received, Reveal, SecretName, Webhook
from stepweave.channels.providers.telegram_webhook import Chat, address_of, message_id, read
from stepweave.channels.text import as_text, split, utf16_length
from stepweave.documents import matching
from stepweave.errors import Fault, Unauthorized
from stepweave.flow.model import Object

TEXT, CAPTION = 4_096, 1_024
BUTTONS, LABEL = 100, 64
"""Telegram documents neither. It drops buttons beyond the first, and its apps cut long labels short."""
_URL_OR_MENTION = re.compile(r"\bhttps?://[\w.-]+/[\w/@.%~-]*|\B@\w+", re.ASCII)


class Telegram(Provider):
    host: ClassVar[str] = "api.telegram.org"

    bot_token: SecretName
    """The secret that holds the token from BotFather."""
    secret_token: SecretName
    """The secret that holds the `secret_token` given to `setWebhook`."""
    username: Annotated[str, matching(r"@?\w{1,32}", "give the bot's username, such as acme_bot")] | None = None
    """The bot's own, which tells a mention of it from a mention of another bot in the same group."""
    api_url: Annotated[str, matching(r"https?://[^\s?#]+", "give an http or https URL")] = "https://api.telegram.org"

    def receive(self, webhook: Webhook, reveal: Reveal) -> Received:
        given = webhook.headers.get("x-telegram-bot-api-secret-token", "")
        if not (given and given.isascii() and hmac.compare_digest(given.encode(), reveal(self.secret_token).encode())):
            raise Unauthorized("X-Telegram-Bot-Api-Secret-Token does not match.")
        return read(webhook.body, self.username)

    def render(self, message: Outbound, reveal: Reveal, now: float) -> list[Post]:
        if message.template:
            raise Fault("Telegram has no templates. Send a message instead.", "bad_input")
        common = _destination(message.address)
        url = f"{self.api_url.rstrip('/')}/bot{quote(reveal(self.bot_token), safe=':')}"
        return [
            Post(
                f"{url}/{method}", {"Content-Type": "application/json"}, jsonio.dumps(common | body), (self.bot_token,)
            )
            for method, body in _calls(message)
        ]

    def accepted(self, answer: Answer, post: Post) -> Accepted:
        """Telegram answers with a chat's id, also when the message went to its `@name`."""
        if not (reply := _Reply.read_or_none(answer.body)):
            return Accepted()
        result, sent = reply.result, jsonio.loads(post.body)
        chat = result.chat.id if result.chat else sent["chat_id"]
        address = address_of(chat, sent.get("message_thread_id"), sent.get("direct_messages_topic_id"))
        return Accepted(message_id(chat, result.message_id), address, result.date)

    def rerouted(self, answer: Answer, post: Post) -> Post | None:
        """A group that becomes a supergroup gets a new id."""
        match answer.body:
            case {"parameters": {"migrate_to_chat_id": int(chat)}}:
                return replace(post, body=jsonio.dumps(jsonio.loads(post.body) | {"chat_id": str(chat)}))
        return None

    def refusal(self, answer: Answer) -> Fault | None:
        fault = super().refusal(answer)
        match answer.body:
            case {"parameters": {"retry_after": int(seconds)}} if fault:
                fault.retry_after = float(seconds)
            case {"ok": True}:
                pass
            case _ if not fault:
                return Fault(f"Telegram refused it: {jsonio.dumps(answer.body)[:300]}", "upstream_error")
        return fault


class _Sent(Payload):
    message_id: int = 0
    date: int | None = None
    chat: Chat | None = None


class _Reply(Payload):
    result: _Sent


def _destination(address: str) -> Object:
    if not (found := re.fullmatch(r"(-?[0-9]{1,20}|@\w+)(?::(dm:)?([0-9]{1,20}))?", address)):
        raise Fault(
            "A Telegram address is a chat's id or `@name`, with `:TOPIC` in a forum or `:dm:TOPIC` in a channel's "
            "direct messages.",
            "bad_input",
        )
    chat, direct, topic = found.groups()
    key = "direct_messages_topic_id" if direct else "message_thread_id"
    return {"chat_id": chat} | ({key: int(topic)} if topic else {})


def _calls(message: Outbound) -> list[tuple[str, Object]]:
    """Photos, then the text. The keyboard goes with the last."""
    keyboard = _keyboard(message)
    photos = [
        one for one in message.media if one["kind"] == "image" and utf16_length(one.get("caption") or "") <= CAPTION
    ]
    links = [one for one in message.media if one not in photos]
    calls = [
        ("sendPhoto", {"photo": one["url"]} | _literal(one.get("caption") or "", "caption", "caption_entities"))
        for one in photos
    ]
    texts = split(as_text(message, media=links, buttons=not keyboard, link=not keyboard), TEXT)
    if keyboard and not (calls or texts):
        texts = ["Choose" if message.buttons else "Open"]
    for text in texts:
        shown = next((one["url"] for one in links if one["url"] in text), None)
        preview = {"link_preview_options": {"url": shown} if shown else {"is_disabled": True}}
        calls.append(("sendMessage", _literal(text, "text", "entities") | preview))
    if keyboard:
        calls[-1][1]["reply_markup"] = {"inline_keyboard": [[button] for button in keyboard]}
    return calls


def _keyboard(message: Outbound) -> list[Object]:
    if link := message.link:
        # Telegram refuses the whole message over a button to a host like `localhost`.
        public = re.match(r"https?://[^/?#.]+\.", link.url)
        return [{"text": "Open the form" if link.kind == "form" else "Open", "url": link.url}] if public else []
    buttons = message.buttons
    if len(buttons) > BUTTONS or not all(one.label.strip() and len(one.label) <= LABEL for one in buttons):
        return []
    return [{"text": one.label, "callback_data": one.value} for one in buttons]


def _literal(text: str, key: str, entities_key: str) -> Object:
    """With no `parse_mode` nothing is markup, but Telegram still makes `@name` a mention unless it is code."""
    entities = [
        {"type": "code", "offset": utf16_length(text[: found.start()]), "length": len(found[0])}
        for found in _URL_OR_MENTION.finditer(text)
        if found[0].startswith("@")
    ]
    return {name: value for name, value in ((key, text), (entities_key, entities)) if value}


PROVIDER = Telegram
