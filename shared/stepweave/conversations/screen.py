"""Works out which ask a person had before them when they wrote, and shows again one that another has covered."""

import math

from stepweave import jsonio
from stepweave.channels.content import Inbound
from stepweave.conversations import addresses, channels, outgoing, receipts
from stepweave.conversations.channels import Addressed, Channel
from stepweave.db.session import Row
from stepweave.runs import asks, facts
from stepweave.runs.change import changing
from stepweave.runs.services import Services

SKEW_SECONDS = 2
"""How far the clock that stamps a provider's messages may be behind any other."""
PAUSE_SECONDS = 3
"""Before an ask is shown again, so that a doubled "yes" to the last one comes first."""


def ask_for(services: Services, to: Addressed, turn: Row, message: Inbound) -> Row:
    """Finds the open ask that a typed message answers, if any."""
    db = services.db
    quoted = receipts.message_of(db, to.channel.name, message.quoted) if message.quoted else None
    showings = db.all("conversations.showings", conversation=to.id, ask=quoted and quoted.ask)
    # A message of another conversation is the first of this thread, and the thread's own asks come after it.
    if quoted and quoted.conversation == to.id:
        showings = [one for one in showings if one.ask == quoted.ask]
    for showing in showings:
        ask = showing.delivered_at and _precedes(showing, turn, message) and db.one("asks.get", id=showing.ask)
        if ask and (not message.group or answerer(services, to, ask, message)):
            return ask if ask.status == "open" else None
    return None


def asked_outside_thread(services: Services, channel: Channel, message: Inbound) -> Addressed | None:
    """Finds the conversation that keeps a message which would begin a thread, because the sender has an ask there.

    That holds only for an ask of which the provider's answer was not stored, since no thread can be traced to it.
    """
    if message.within is None:
        return None
    to = channels.at(channel, message.within)
    for showing in services.db.all("conversations.showings", conversation=to.id, ask=None):
        untraced = showing.ask_status == "open" and showing.delivered_at and showing.sent_at is None
        if untraced and answerer(services, to, services.db.one("asks.get", id=showing.ask), message):
            return to
    return None


def _precedes(showing: Row, turn: Row, message: Inbound) -> bool:
    """Tells whether the ask was delivered before the message came, and also before the provider's stamp on it."""
    if turn.at <= showing.delivered_at:
        return False
    if (written := message.written_at) is None:
        return True
    sent = showing.delivered_at.timestamp() - SKEW_SECONDS if showing.sent_at is None else showing.sent_at
    return bool(written >= (math.floor(sent) if written == int(written) else sent))


def answerer(services: Services, to: Addressed, ask: Row, message: Inbound) -> str | None:
    """Gives the name under which the sender answers the ask, or None if it is for someone else."""
    name = f"{to.channel.name}:{message.sender}"
    allowed = _audience(services, to, ask) if message.group else asks.question_of(ask).answerers
    if allowed is None or name in allowed:
        return name
    aliases = addresses.of_person(services.db, to.channel.name, message.sender)
    return next((alias for one in aliases if (alias := f"{to.channel.name}:{one}") in allowed), None)


def _audience(services: Services, to: Addressed, ask: Row) -> list[str] | None:
    """Names those who may answer in a group: the `answerers`, or else whoever started the run there. None is anyone."""
    if answerers := asks.question_of(ask).answerers:
        return answerers
    turn = facts.pins(services, facts.run_facts(services, ask.run)).turn
    if not turn or turn["conversation"]["channel"] != to.channel.name:
        return None
    if channels.resolved(services.db, channels.at(to.channel, turn["conversation"]["address"])).id != ask.conversation:
        return None
    if "sender" not in turn and (row := services.db.one("conversations.message", id=turn["id"])):
        turn = jsonio.loads(row.content)
    return [f"{to.channel.name}:{turn['sender']}"] if turn.get("sender") else None


def show_again(services: Services, to: Addressed, *, group: bool) -> float | None:
    """Repeats an open ask if the one on screen has closed. Gives the seconds until there is more to do, if there is."""
    above: list[tuple[Row, set[str] | None]] = []
    seen = set()
    for showing in services.db.all("conversations.showings", conversation=to.id, ask=None):
        is_open = showing.ask_status == "open"
        if showing.ask in seen or not (is_open or showing.delivered_at):
            continue
        seen.add(showing.ask)
        names = _audience(services, to, services.db.one("asks.get", id=showing.ask)) if group else None
        top = next((one for one, theirs in above if not (names and theirs) or theirs.intersection(names)), None)
        if is_open and top and top.ask_status != "open":
            if (left := PAUSE_SECONDS - top.closed_seconds) > 0:
                return float(left)
            ask = services.db.one("asks.get", id=showing.ask)
            with changing(services, ask.run) as commit:
                if commit.db.one("asks.get", id=ask.id).status == "open":
                    outgoing.ask_again(commit, to, ask, {"repeated": True})
            return 0.0
        above.append((showing, set(names) if names else None))
    return None
