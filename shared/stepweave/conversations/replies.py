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
    if failed and operator is None and _is_owed_apology(services.db, to, ended):
        content = _apology(to)
    ticket = tickets.new() if content and "schema" in content else None
    with services.db.transaction() as db:
        db.all("addresses.lock", ids=[to.id])
        if (
            db.one("conversations.end_turn", id=ended.id, run=ended.run, error=error and jsonio.dumps(error))
            and content
        ):
            link = tickets.link(services.settings, ticket) if ticket else None
            id = derived_id(ended.id, ended.run, "reply")
            outgoing.add(db, id, to, "reply", content, run=ended.run, link=link, ticket=ticket)


def apologise(db: Queries, to: Addressed, turn: str) -> None:
    """Answers a message that went to the dead letters. It does so once, however often the turn is retried."""
    if content := _apology(to):
        outgoing.add(db, derived_id(turn, "apology"), to, "reply", content)


def _apology(to: Addressed) -> Object | None:
    text = to.channel.route and to.channel.route.failure_message
    return {"message": text} if text and text.strip() and not to.opted_out else None


def _is_owed_apology(db: Queries, to: Addressed, ended: Row) -> bool:
    """Tells whether the person started the run or answered it, and has heard nothing of its failure."""
    row = db.one("conversations.after_failure", conversation=to.id, run=ended.run, handler=FLOW_HANDLER)
    return bool(row.wrote and not row.told)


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
