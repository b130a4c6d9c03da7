"""A person takes one conversation over from its flow, and hands it back."""

from stepweave import jsonio
from stepweave.conversations import channels, outgoing
from stepweave.errors import Invalid
from stepweave.ids import new_id
from stepweave.runs.services import Services

_NAME_CHARACTERS = 100


def set_operator(services: Services, channel: str, address: str, operator: str | None) -> None:
    """While there is one, messages are held in the transcript, and neither start a run nor answer an ask."""
    to = channels.addressed(services, channel, address)
    stored = None if operator is None else jsonio.dumps(_named(operator))
    with services.db.transaction() as db:
        db.all("conversations.set_operator", id=to.id, channel=channel, address=to.address, operator=stored)
        if operator is None:
            db.all("conversations.release", conversation=to.id)
        db.all("conversations.nudge", ids=[to.id], now=services.clock())
    services.backend.enqueue(to.id)


def say(services: Services, channel: str, address: str, text: str, operator: str) -> str:
    if not text.strip():
        raise Invalid("The message is blank.")
    to, id = channels.addressed(services, channel, address), new_id()
    if outgoing.add(services.db, id, to, "operator", {"message": text, "sender": _named(operator)}):
        services.backend.enqueue(to.id)
    return id


def _named(operator: str) -> str:
    if not operator.strip() or len(operator) > _NAME_CHARACTERS:
        raise Invalid(f"`operator` is a name of 1 to {_NAME_CHARACTERS} characters.")
    return operator
