"""Telegram's side of a channel. pyTelegramBotAPI reads each update first, and checks what Stepweave posts."""

import inspect
import itertools
import json
import time

from telebot import apihelper, types

SECRETS = {"bot": "123:a-bot-token", "hook": "a-webhook-token"}
SETTINGS = {"bot_token": "bot", "secret_token": "hook"}
HEADER = "x-telegram-bot-api-secret-token"
PROOF = {HEADER: SECRETS["hook"], "content-type": "application/json"}
DATE = 1_800_000_000
_METHODS = {"sendMessage": apihelper.send_message, "sendPhoto": apihelper.send_photo}


def user(id, name, is_bot=False):
    return {key: value for key, value in types.User(id, is_bot, name).to_dict().items() if value is not None}


ADA, BOB, BOT = user(7, "Ada"), user(8, "Bob"), user(123, "Bot", True)
PRIVATE, GROUP = {"id": 70, "type": "private"}, {"id": -100, "type": "supergroup", "username": "helpdesk"}
INBOX = {"id": -200, "type": "supergroup", "is_direct_messages": True}
"""A channel's direct messages."""


def message(sender=ADA, **more):
    """Gives a message, once the library has read every one of its fields."""
    fields = {"message_id": 5, "date": DATE, "from": sender, "chat": PRIVATE} | more
    parsed = types.Message.de_json(json.dumps(fields))
    assert [key for key in fields if key != "from" and getattr(parsed, key) is None] == []
    return fields


def wrapped(id, key, content):
    body = json.dumps({"update_id": id, key: content})
    assert getattr(types.Update.de_json(body), key)
    return body.encode()


def update(id=1, key="message", **more):
    return wrapped(id, key, message(**more))


def tap(data, id=2, sender=ADA, shown=None, **more):
    query = {"id": "q1", "from": sender, "chat_instance": "1", "data": data, "message": shown or message(BOT, **more)}
    return wrapped(id, "callback_query", query)


def membership(old, new, id=3, chat=PRIVATE):
    old, new = ({"user": BOT, "status": one} | ({"until_date": 0} if one == "kicked" else {}) for one in (old, new))
    change = {"chat": chat, "from": ADA, "date": DATE, "old_chat_member": old, "new_chat_member": new}
    return wrapped(id, "my_chat_member", change)


def checked(method, arguments):
    """Gives a call's arguments, once the library takes them all and writes their objects back the same."""
    inspect.signature(_METHODS[method]).bind("token", **arguments)
    objects = [(types.MessageEntity, one) for key in ("entities", "caption_entities") for one in arguments.get(key, ())]
    objects += [(types.InlineKeyboardMarkup, arguments.get("reply_markup"))]
    objects += [(types.LinkPreviewOptions, arguments.get("link_preview_options"))]
    for kind, given in objects:
        if given:
            written = kind.de_json(json.dumps(given)).to_dict()
            assert {key: value for key, value in written.items() if value is not None} == given
    return arguments


class Bot:
    """A channel on a loopback Telegram. `shown` holds the messages that Telegram took."""

    def __init__(self, door, site, document=None):
        for name, value in SECRETS.items():
            door.secret(name, value)
        self.door, self.shown, self._numbers = door, [], itertools.count(10)
        site.pages |= {f"/bot{SECRETS['bot']}/{method}": self._answer for method in _METHODS}
        self.migrated = {}
        self.path = door.channel("telegram", SETTINGS | {"api_url": site.url}, document)

    def _answer(self, request):
        call = checked(request.target.rpartition("/")[2], json.loads(request.body))
        if to := self.migrated.get(call["chat_id"]):
            return _refused("group chat was upgraded to a supergroup chat", parameters={"migrate_to_chat_id": to})
        chats = {str(one["id"]): one for one in (PRIVATE, GROUP, INBOX)} | {"@helpdesk": GROUP}
        fields = {"chat": chats.get(call["chat_id"]) or {"id": int(call["chat_id"]), "type": "group"}}
        if fields["chat"] is INBOX:
            if not (topic := call.get("direct_messages_topic_id")):
                return _refused("channel direct messages topic must be specified")
            fields["direct_messages_topic"] = {"topic_id": topic}
        fields |= {key: call[key] for key in ("text", "reply_markup") if key in call}
        self.shown.append(message(BOT, message_id=next(self._numbers), date=int(time.time()), **fields))
        return 200, {}, {"ok": True, "result": self.shown[-1]}

    def deliver(self, body):
        self.door.ok("POST", f"{self.path}/webhook", body, headers=PROOF, key=False)
        self.door.settle(self.path)

    def say(self, text=None, **more):
        fields = {"message_id": next(self._numbers), "date": int(time.time())} | ({"text": text} if text else {})
        self.deliver(update(next(self._numbers), **fields | more))

    def tap(self, shown, label, sender=ADA):
        rows = types.Message.de_json(json.dumps(shown)).reply_markup.inline_keyboard
        (button,) = (one for row in rows for one in row if one.text == label)
        self.deliver(tap(button.callback_data, next(self._numbers), sender, shown))

    def texts(self):
        return [one["text"] for one in self.shown]


def _refused(why, **more):
    return 400, {}, {"ok": False, "error_code": 400, "description": f"Bad Request: {why}", **more}
