"""Keeps the provider's ids of what was sent, and fails a message that was refused or did not arrive."""

from stepweave import jsonio
from stepweave.channels.content import Undelivered
from stepweave.conversations.channels import Channel
from stepweave.db.session import Queries, Row
from stepweave.ids import derived_id
from stepweave.runs import asks
from stepweave.runs.change import changing
from stepweave.runs.place import Place
from stepweave.runs.services import Services

_ERROR_CHARACTERS = 2000


def record(services: Services, row: Row, provider_id: str, part: int, *, attachment: bool) -> None:
    """Links the provider's id to a part of the message, and acts on a report that came first."""
    id = _id(row.channel, provider_id)
    _apply(services, services.db.one("receipts.record", id=id, message=row.id, part=part, attachment=attachment))


def report(services: Services, channel: Channel, undelivered: Undelivered) -> None:
    problem = _stored(f'The channel "{channel.name}" could not deliver the message. {undelivered.reason}')
    _apply(services, services.db.one("receipts.report", id=_id(channel.name, undelivered.message_id), problem=problem))


def message_of(db: Queries, channel: str, provider_id: str) -> Row:
    """Finds the message of ours that the provider knows by this id, in any conversation of the channel."""
    return db.one("receipts.message", id=_id(channel, provider_id))


def fail(services: Services, row: Row, problem: str, *, part: int | None = None) -> None:
    """Marks the message as failed. An ask that reached nobody is withdrawn, so that its node does not wait for ever."""
    failed = {"id": row.id, "error": _stored(problem), "part": part}
    ask = services.db.one("asks.get", id=row.ask) if row.ask else None
    if ask is None or jsonio.loads(row.content).keys() & {"notice", "repeated"}:
        services.db.all("conversations.fail", **failed)
        return
    with changing(services, ask.run) as commit:
        asks.close(commit, ask.id, Place(ask.run, ask.path, ask.node), "withdrawn", error=problem)
        commit.db.all("conversations.fail", **failed)


def note(db: Queries, message: str, problem: str) -> None:
    """Shows in the transcript that an attachment is missing from a message that was delivered."""
    db.all("conversations.set_error", id=message, error=_stored(problem))


def _apply(services: Services, receipt: Row) -> None:
    if not (receipt and receipt.message and receipt.problem):
        return
    if receipt.attachment:
        note(services.db, receipt.message, jsonio.loads(receipt.problem))
    elif row := services.db.one("conversations.message", id=receipt.message):
        fail(services, row, jsonio.loads(receipt.problem), part=receipt.part)


def _id(channel: str, provider_id: str) -> str:
    return derived_id(channel, jsonio.dumps(provider_id))


def _stored(problem: str) -> str:
    return jsonio.dumps(problem[:_ERROR_CHARACTERS])
