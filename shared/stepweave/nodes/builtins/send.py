"""The `send` tool."""

from stepweave import jsonio
from stepweave.compiler.budget import DEFAULT_ATTEMPTS
from stepweave.conversations import channels, delivery, outgoing, tickets
from stepweave.errors import Invalid, NotFound
from stepweave.jsonio import Json
from stepweave.nodes.attempt import Attempt
from stepweave.tools.arguments import present
from stepweave.tools.send import Send


def send(attempt: Attempt) -> Json:
    """The message's id is the call's idempotency key, so a call that is repeated finds it already sent."""
    services, id = attempt.visit.services, attempt.context.idempotency_key
    given = Send.read("send", attempt.arguments)
    try:
        to = None if given.channel is None else channels.addressed(services, given.channel, given.recipient)
    except (NotFound, Invalid) as error:
        return {"outcome": "failed", "error": str(error)}
    content = {key: value for key, value in present(attempt.arguments).items() if key != "kind"}
    ticket = tickets.new() if to and given.form is not None else None
    link = tickets.link(services.settings, ticket) if ticket else None
    outgoing.add(services.db, id, to, "send", content, run=attempt.visit.place.run, link=link, ticket=ticket)
    if to and (later := delivery.deliver(services, to.channel, id, tries=DEFAULT_ATTEMPTS)):
        attempt.park("backoff", id, deadline=later)
    row = services.db.one("conversations.message", id=id) if to and to.needs_delivery else None
    return {"outcome": "failed", "error": jsonio.loads(row.error)} if row and row.error else {"outcome": "sent"}
