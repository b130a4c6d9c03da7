"""What one turn does: it answers an ask or starts a run, never both."""

from contextlib import suppress
from dataclasses import dataclass, replace

from stepweave import jsonio
from stepweave.channels.content import OPT_IN, OPT_OUT, Inbound
from stepweave.conversations import answering, outgoing, screen
from stepweave.conversations.channels import Addressed, evaluated
from stepweave.conversations.delivery import OPTED_OUT
from stepweave.db.session import Queries, Row
from stepweave.errors import NotFound
from stepweave.flow.model import Object
from stepweave.runs import asks, start
from stepweave.runs.change import changing
from stepweave.runs.commit import Commit
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.tools.arguments import present


class Taken(Exception):
    """Another worker has handled the turn."""


@dataclass(frozen=True)
class Turn:
    row: Row
    message: Inbound | None
    """None for an event."""
    ask: Row
    """The one that it answers, if any."""
    merged: tuple[str, ...] = ()
    """The later messages of its burst."""
    stale: bool = False
    """It is a tap of a button that was used, or whose ask has closed."""


def read(services: Services, to: Addressed, row: Row) -> Turn:
    if row.kind == "event":
        return Turn(row, None, None)
    message = Inbound(**jsonio.loads(row.content))
    if message.button is not None:
        return _read_tap(services.db, to, row, message, message.button)
    if message.form is not None and message.id.startswith("form:"):  # It belongs to a `send`.
        return Turn(row, message, None)
    return Turn(row, message, screen.ask_for(services, to, row, message))


def _read_tap(db: Queries, to: Addressed, row: Row, message: Inbound, button: str) -> Turn:
    if not (tapped := outgoing.tapped(db, to.id, button)):
        return Turn(row, message, None, stale=outgoing.is_own_button(button) or not message.text)
    message, shown = replace(message, text=tapped[0]), tapped[1]
    if shown.ask:
        ask = db.one("asks.get", id=shown.ask) if shown.ask_status == "open" else None
        return Turn(row, message, ask, stale=ask is None)
    tap = {"button": f'"button":{jsonio.dumps(button)}', "sender": jsonio.dumps(message.sender)}
    used = db.one("conversations.was_tapped", conversation=to.id, after=shown.number, **tap)
    return Turn(row, message, None, stale=bool(used))


def handle(services: Services, to: Addressed, turn: Turn) -> None:
    if turn.stale:
        return move(services.db, turn, "ignored", error="The button was already used, or its question has closed.")
    if turn.message and turn.ask:
        return _answer(services, to, turn, turn.message)
    content = jsonio.loads(turn.row.content)
    if not turn.message and content["kind"] in (OPT_OUT, OPT_IN):
        _withdraw_if_opted_out(services, to)
        return move(services.db, turn, "handled")
    if not (route := to.channel.route):
        return move(services.db, turn, "ignored")
    source = to.channel.name if to.channel.provider != "api" else "api"
    inbound = {
        "id": content["id"],
        "kind": turn.row.kind,
        "source": source if turn.message else f"event:{content['kind']}",
    }
    described = {
        "id": turn.row.id,
        "inbound": inbound,
        "conversation": {"channel": to.channel.name, "address": to.address},
    }
    payload: Object = {"message": None, "sender": None, "turn": described}
    if message := turn.message:
        payload |= {"message": message.text, "sender": message.sender}
        payload |= present({"media": message.media or None, "form": message.form})
    else:
        payload["event"] = {key: content[key] for key in ("id", "kind", "payload")}

    def claim(commit: Commit, run: str) -> None:
        move(commit.db, turn, "started", run=run)
        _await(commit, to, run)

    input = payload if route.payload_expr is None else evaluated(route.payload_expr, payload, "payload_expr")
    start.start_run(services, route.flow, input, turn=start.Turn(described | {"sender": payload["sender"]}, claim))
    return None


def _withdraw_if_opted_out(services: Services, to: Addressed) -> None:
    for ask in services.db.all("conversations.open_asks", conversation=to.id) if to.opted_out else ():
        with suppress(NotFound), changing(services, ask.run) as commit:
            asks.close(commit, ask.id, Place(ask.run, ask.path, ask.node), "withdrawn", error=OPTED_OUT)


def _answer(services: Services, to: Addressed, turn: Turn, message: Inbound) -> None:
    """If the ask has closed meanwhile, the turn stays queued and is read again."""
    ask, question = turn.ask, asks.question_of(turn.ask)
    if not (by := screen.answerer(services, to, ask, message)):
        who = "one of the ask's `answerers`" if question.answerers else "the person who was asked"
        with changing(services, ask.run) as commit:
            move(commit.db, turn, "ignored", error=f"{to.channel.name}:{message.sender} is not {who}.")
            notice = {"notice": "This question is for someone else to answer."}
            outgoing.add_in(commit, ask.run, to, "ask", notice, link=None, ask=ask.id)
        return
    value, problem = answering.read(question, message)
    with changing(services, ask.run) as commit:
        left = asks.submit(commit, ask, None if problem else jsonio.dumps(value), by)
        if left is None:
            return
        move(commit.db, turn, "handled", run=(root := commit.facts(ask.run).root), ask=ask.id)
        _await(commit, to, root)
        if problem and left:
            outgoing.ask_again(commit, to, ask, {"notice": problem, "media": None})
        elif problem:
            notice = {"notice": "That was not a valid answer, and it was the last attempt."}
            outgoing.add_in(commit, ask.run, to, "ask", notice, link=None, ask=ask.id)


def _await(commit: Commit, to: Addressed, run: str) -> None:
    commit.db.all("conversations.await_run", run=run, conversation=to.id)


def move(
    db: Queries, turn: Turn, to: str, *, run: str | None = None, ask: str | None = None, error: str | None = None
) -> None:
    fields = {"was": "queued", "run": run, "ask": ask, "error": error and jsonio.dumps(error[:2000])}
    if not db.one("conversations.set_status", ids=[turn.row.id], to=to, **fields):
        raise Taken
    if turn.merged and to != "dead":
        db.all("conversations.set_status", ids=list(turn.merged), to="merged", **fields)
