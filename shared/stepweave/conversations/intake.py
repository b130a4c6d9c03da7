"""Stores and queues what comes in, before it is acknowledged."""

import logging
from contextlib import suppress
from dataclasses import replace

from stepweave import jsonio
from stepweave.channels.content import OPT_IN, OPT_OUT, Event, Inbound
from stepweave.channels.provider import Received, Reveal, Webhook
from stepweave.conversations import addresses, channels, receipts, screen
from stepweave.conversations.channels import Addressed, Channel
from stepweave.errors import Conflict, Fault, Invalid, Unavailable
from stepweave.ids import derived_id, is_id
from stepweave.runs.services import Services

log = logging.getLogger(__name__)


def receive(services: Services, channel: Channel, turn: Inbound | Event, *, held: bool = False) -> str:
    """Gives the turn's id. One that came before is dropped, and gives the same id as then."""
    id, conversation = _store(services, channel, turn, "held" if held else "queued")
    services.backend.enqueue(conversation)
    return id


def _store(
    services: Services, channel: Channel, turn: Inbound | Event, status: str, error: str | None = None
) -> tuple[str, str]:
    """Gives the ids of the turn and its conversation. An opt-out takes effect here, ahead of the turns before it."""
    given = channels.at(channel, turn.address)
    to, kind = channels.resolved(services.db, given), "event" if isinstance(turn, Event) else "message"
    id = turn_id(given, kind, turn.id)
    if isinstance(turn, Inbound) and turn.opts_in and to.opted_out:  # Under the message's id, so a repeat is dropped.
        turn, kind = Event(turn.id, turn.address, OPT_IN, {"text": turn.text}), "event"
    if isinstance(turn, Inbound):
        to = screen.asked_outside_thread(services, channel, turn) or to
    row = {
        "id": id,
        "conversation": to.id,
        "channel": channel.name,
        "address": to.address,
        "due": services.clock(),
        "group": isinstance(turn, Inbound) and turn.group,
        "kind": kind,
        "status": status,
        "content": jsonio.dumps_within_limits(vars(turn), "The message"),
        "error": error and jsonio.dumps(error),
    }
    if isinstance(turn, Event) and turn.kind in (OPT_OUT, OPT_IN):
        with services.db.transaction() as db:
            if db.one("conversations.add_turn", **row):
                db.all("conversations.set_opted_out", id=to.id, opted_out=turn.kind == OPT_OUT)
    else:
        services.db.all("conversations.add_turn", **row)
    return id, to.id


def turn_id(to: Addressed, kind: str, inbound_id: str) -> str:
    return derived_id(to.id, kind, jsonio.dumps(inbound_id))


def take_webhook(services: Services, name: str, webhook: Webhook) -> Received:
    channel = channels.find(services, name)
    received = channel.settings.receive(webhook, _revealing(services))
    for old, new in received.moved.items():
        with services.db.transaction() as db:
            moved_to = addresses.move(db, channel, old, new)
        if moved_to:
            services.backend.enqueue(moved_to)
    conversations = []
    for turn in received.turns:
        try:
            conversations.append(_store(services, channel, turn, "queued")[1])
        except Invalid as refusal:
            if len(received.turns) == 1 and not received.undelivered:
                raise
            _set_aside(services, channel, turn, str(refusal))
    for conversation in dict.fromkeys(conversations):
        services.backend.enqueue(conversation)
    for undelivered in received.undelivered:
        receipts.report(services, channel, undelivered)
    return received


def _set_aside(services: Services, channel: Channel, turn: Inbound | Event, why: str) -> None:
    """Leaves a trace of a turn that cannot be stored: in the log and, if its address allows, in the transcript."""
    log.warning('A message on the channel "%s" is left out: %s', channel.name, why)
    empty = replace(turn, payload=None) if isinstance(turn, Event) else replace(turn, text="", media=[], form=None)
    with suppress(Invalid):
        _store(services, channel, empty, "ignored", why)


def retry(services: Services, channel: str, turn: str) -> None:
    """Queues a dead turn again, at its old place."""
    channels.find(services, channel)
    found = services.db.one("conversations.message", id=turn) if is_id(turn) else None
    with services.db.transaction() as db:
        if not (found and found.channel == channel and (row := db.one("conversations.revive", id=turn))):
            raise Conflict(f'The channel "{channel}" has no dead turn {jsonio.dumps(turn[:80])}.')
        db.all("conversations.nudge", ids=[row.conversation], now=services.clock())
    services.backend.enqueue(row.conversation)


def _revealing(services: Services) -> Reveal:
    def reveal(name: str) -> str:
        try:
            return services.secrets(name).value
        except Fault as fault:  # The provider will deliver again, once the secret is there.
            raise Unavailable(fault.message) from None

    return reveal
