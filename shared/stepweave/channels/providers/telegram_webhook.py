"""Reads Telegram's updates: who wrote, where, when, and in reply to what."""

import logging
import re

from pydantic import Field, ValidationError

from stepweave import jsonio
from stepweave.channels.content import OPT_IN, OPT_OUT, Event, Inbound
from stepweave.channels.payloads import Payload
from stepweave.channels.provider import Received
from stepweave.channels.providers.telegram_content import Content
from stepweave.channels.text import without_mention
from stepweave.documents import finding
from stepweave.errors import Invalid
from stepweave.flow.model import Object

log = logging.getLogger(__name__)


def read(body: bytes, username: str | None) -> Received:
    """Acknowledges an update whose content cannot be read, since Telegram would repeat it ahead of later ones."""
    try:
        update = _Update.model_validate_json(body)
    except ValidationError as error:
        found = [finding(one["loc"], one["msg"]) for one in error.errors()[:20]]
        raise Invalid("Telegram's update cannot be read.", found) from None
    id = str(update.update_id)
    if update.callback_query:
        return _tap(id, update.callback_query)
    if update.message:
        return _message(id, update.message, username)
    if update.my_chat_member:
        return _membership(id, update.my_chat_member)
    if unreadable := update.model_fields_set - {"update_id"}:
        log.warning("The %s of Telegram's update %s cannot be read.", min(unreadable), id)
    return Received()


def address_of(chat: int | str, topic: int | None, direct_topic: int | None) -> str:
    if direct_topic:
        return f"{chat}:dm:{direct_topic}"
    return f"{chat}:{topic}" if topic else str(chat)


def message_id(chat: int | str, number: int) -> str | None:
    """Telegram numbers messages within a chat, and gives 0 to one that it has yet to send."""
    return f"{chat}:{number}" if number else None


class _User(Payload):
    id: int
    is_bot: bool = False


class Chat(Payload):
    id: int
    type: str = ""


class _DirectTopic(Payload):
    topic_id: int
    user: _User | None = None


class _Quoted(Payload):
    message_id: int
    chat: Chat | None = None
    forum_topic_created: Object | None = None


class _Message(Content):
    chat: Chat
    date: int | None = None
    user: _User | None = Field(None, alias="from")
    sender_chat: Chat | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    direct_messages_topic: _DirectTopic | None = None
    is_automatic_forward: bool = False
    reply_to_message: _Quoted | None = None
    external_reply: _Quoted | None = None
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None

    @property
    def topic(self) -> int | None:
        """A reply in a plain group has a `message_thread_id` too, which `sendMessage` does not take."""
        return self.message_thread_id if self.is_topic_message else None

    @property
    def address(self) -> str:
        direct = self.direct_messages_topic
        return address_of(self.chat.id, self.topic, direct.topic_id if direct else None)

    @property
    def in_group(self) -> bool:
        return self.chat.type != "private" and not self.direct_messages_topic

    @property
    def sender(self) -> int | None:
        """The id of the person, or of the chat in whose name they write. None where the bot is not to listen."""
        if self.is_automatic_forward:
            return None
        if self.sender_chat:  # `from` then holds a placeholder, which is a bot.
            sender = self.sender_chat.id
        elif self.user and not self.user.is_bot:
            sender = self.user.id
        else:
            return None
        # In a channel's direct messages, anyone but the topic's owner is the channel's own staff.
        owner = self.direct_messages_topic.user if self.direct_messages_topic else None
        return None if owner and owner.id != sender else sender

    @property
    def quoted(self) -> str | None:
        """Each message in a topic that quotes nothing is given as a reply to the topic's creation."""
        if (other := self.external_reply) and other.chat and other.chat.id == self.chat.id:
            return message_id(self.chat.id, other.message_id)
        reply = self.reply_to_message
        if not reply or reply.forum_topic_created is not None or reply.message_id == self.topic:
            return None
        return message_id(self.chat.id, reply.message_id)


class _Query(Payload):
    id: str
    user: _User = Field(alias="from")
    message: _Message | None = None
    data: str | None = None


class _Member(Payload):
    status: str


class _Membership(Payload):
    chat: Chat
    old_chat_member: _Member
    new_chat_member: _Member


class _Update(Payload):
    update_id: int
    message: _Message | None = None
    callback_query: _Query | None = None
    my_chat_member: _Membership | None = None


def _message(id: str, message: _Message, username: str | None) -> Received:
    if message.migrate_from_chat_id or message.migrate_to_chat_id:  # Both the group and its supergroup tell of it.
        old, new = message.migrate_from_chat_id or message.chat.id, message.migrate_to_chat_id or message.chat.id
        return Received(moved={str(old): str(new)})
    text, media = _without_name(message.plain(), username), message.media()
    if message.sender is None or not (text or media):
        return Received()
    turn = Inbound(
        id,
        message.address,
        str(message.sender),
        text,
        media=media,
        written_at=message.date,
        quoted=message.quoted,
        group=message.in_group,
    )
    return Received([turn])


def _without_name(text: str, username: str | None) -> str:
    """Reads "@acme_bot yes" as "yes" and "/start@acme_bot" as "/start". A bot's username ends in "bot"."""
    mention = "@" + (username.removeprefix("@") if username else r"\w*bot")
    return re.sub(rf"^(/\w+){mention}\b", r"\1", without_mention(text, mention), flags=re.IGNORECASE)


def _tap(id: str, query: _Query) -> Received:
    # The button spins until its query is answered, and a webhook's answer may be a call.
    answer = jsonio.dumps({"method": "answerCallbackQuery", "callback_query_id": query.id})
    received = Received([], answer, "application/json")
    if (message := query.message) and query.data and not query.user.is_bot:
        received.turns.append(
            Inbound(id, message.address, str(query.user.id), button=query.data, group=message.in_group)
        )
    return received


def _membership(id: str, change: _Membership) -> Received:
    """Reads that a person has blocked or unblocked the bot."""
    was_blocked, blocked = (one.status == "kicked" for one in (change.old_chat_member, change.new_chat_member))
    if change.chat.type != "private" or was_blocked == blocked:
        return Received()
    return Received([Event(id, str(change.chat.id), OPT_OUT if blocked else OPT_IN)])
