"""Turns the end of a turn's run into a reply: its result, or an apology."""

from stepweave import jsonio
from stepweave.conversations import outgoing, tickets
from stepweave.conversations.channels import Addressed, ChannelRoute, evaluated
from stepweave.db.session import Queries, Row
from stepweave.errors import Fault, Invalid
from stepweave.flow.model import Object
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.runs.failure import Failure
from stepweave.runs.place import FLOW_HANDLER
from stepweave.runs.services import Services
from stepweave.tools.arguments import present
from stepweave.tools.send import Send


def record(services: Services, to: Addressed, ended: Row, operator: str | None) -> None:
    """Ends the turn, and stores what is to be said. The reason for a failure stays with the turn."""
    content, error = None, ended.error and Failure.read(ended.error).message
    failed = ended.status == "failed"
    try:
        if ended.status == "succeeded":
            content = _reply_of(to.channel.route, jsonio.loads(ended.result))
    except Invalid as fault:
        error, failed = str(fault), True
    unanswered = _unanswered(services.db, to, ended) if failed and operator is None else None
    ticket = tickets.new() if content and "schema" in content else None
    with services.db.transaction() as db:
        db.all("addresses.lock", ids=[to.id])
        if not db.one("conversations.end_turn", id=ended.id, run=ended.run, error=error and jsonio.dumps(error)):
            return
        if unanswered:
            apologise(db, to, unanswered, ended.run)
        elif content:
            link = tickets.link(services.settings, ticket) if ticket else None
            id = derived_id(ended.id, ended.run, "reply")
            outgoing.add(db, id, to, "reply", content, run=ended.run, link=link, ticket=ticket)


def apologise(db: Queries, to: Addressed, turn: str, run: str | None = None) -> None:
    """Answers a message with the route's `failure_message`. It does so once, however often the work is retried."""
    text = to.channel.route and to.channel.route.failure_message
    if text and text.strip() and not to.opted_out:
        outgoing.add(db, derived_id(turn, "apology"), to, "reply", {"message": text}, run=run)


def _unanswered(db: Queries, to: Addressed, ended: Row) -> str | None:
    """Finds the person's last message to a failed run, unless its handler wrote to them. An event's may have none."""
    row = db.one("conversations.unanswered", conversation=to.id, run=ended.run, handler=FLOW_HANDLER)
    return str(row.id) if row else None


def _reply_of(route: ChannelRoute | None, result: Json) -> Object | None:
    if route and route.reply_expr is not None:
        result = evaluated(route.reply_expr, result, "reply_expr")
    elif not isinstance(result, str):
        return None
    if result is None or isinstance(result, str):
        return {"message": result} if result and result.strip() else None
    if not isinstance(result, dict):
        raise Invalid(f"`reply_expr` gave {jsonio.type_name(result)}. Give text, the arguments of `send`, or null.")
    try:
        Send.read("send", result)
    except Fault as fault:
        raise Invalid(f"`reply_expr` gave no usable message. {fault.message}") from None
    return {key: value for key, value in present(result).items() if key not in ("kind", "channel", "recipient")}
