"""Joins the address that a message was sent to with the provider's own form of it, under which replies arrive."""

from stepweave.conversations import channels
from stepweave.conversations.channels import Channel
from stepweave.db.session import Queries, Row
from stepweave.errors import Invalid
from stepweave.ids import derived_id


def adopt(db: Queries, channel: Channel, message: Row, address: str | None) -> str | None:
    """Makes the message's recipient an alias of `address`, and moves its conversation there. Needs a transaction.

    Returns the id of the conversation that then has work. An address from which the person has written is kept.
    """
    if not address or address == message.address:
        return None
    try:
        channels.at(channel, address)
    except Invalid:  # No message could arrive from it either.
        return None
    return move(db, channel, message.recipient or message.address, address, message.id)


def move(db: Queries, channel: Channel, old: str, new: str, message: str | None = None) -> str | None:
    """Moves a conversation as `adopt` does. Without a `message`, the provider has given the old address up."""
    given, own = channels.at(channel, old), channels.at(channel, new)
    ids = {"given": given.id, "own": own.id}
    db.all("addresses.lock", ids=list(ids.values()))
    kept = message and db.one("addresses.has_written", id=given.id)
    if kept or not db.one("addresses.open", **ids, address=new):
        return None
    db.all("addresses.move", **ids, message=message, recipient=given.address)
    return own.id


def of_person(db: Queries, channel: str, address: str) -> list[str]:
    """Lists this address, and the others that lead to the same conversation."""
    rows = db.all("addresses.all", id=derived_id(channel, address))
    return list(dict.fromkeys([address, *(row.address for row in rows)]))
