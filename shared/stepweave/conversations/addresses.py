"""Joins the address that a message was sent to with the provider's own form of it, under which replies arrive."""

from stepweave.conversations import channels
from stepweave.conversations.channels import Channel
from stepweave.db.session import Queries, Row
from stepweave.errors import Invalid
from stepweave.ids import derived_id


def adopt(db: Queries, channel: Channel, message: Row, address: str | None, *, given_up: bool = False) -> str | None:
    """Makes the message's recipient an alias of `address`, and moves its conversation there. Needs a transaction.

    Returns the id of the conversation that then has work. An address from which the person has written is kept,
    unless the provider has `given_up` that address.
    """
    if not address or address == message.address:
        return None
    given = channels.at(channel, message.address if given_up else message.recipient or message.address)
    try:
        own = channels.at(channel, address)
    except Invalid:  # No message could arrive from it either.
        return None
    ids = {"given": given.id, "own": own.id}
    db.all("addresses.lock", ids=list(ids.values()))
    kept = not given_up and db.one("addresses.has_written", id=given.id)
    if kept or not db.one("addresses.open", **ids, address=address):
        return None
    db.all("addresses.move", **ids, message=None if given_up else message.id, recipient=given.address)
    return own.id


def of_person(db: Queries, channel: str, address: str) -> list[str]:
    """Lists this address, and the others that lead to the same conversation."""
    rows = db.all("addresses.all", id=derived_id(channel, address))
    return list(dict.fromkeys([address, *(row.address for row in rows)]))
