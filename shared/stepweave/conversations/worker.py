"""Does a conversation's work in order: deliveries, then replies, then the next turn.

The queue only says that there may be some. Each piece is one commit that checks what it read, so it is safe to repeat.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from stepweave.conversations import channels, delivery, replies, screen, turns
from stepweave.conversations.channels import Addressed
from stepweave.conversations.turns import Taken, Turn
from stepweave.db.session import Row
from stepweave.errors import StepweaveError, Unavailable
from stepweave.runs import asks
from stepweave.runs.services import Services

log = logging.getLogger(__name__)

_SECONDS = 60
_DELIVERIES = 32
"""They span about two hours."""
_BLOCKING_DELIVERIES = 6
"""After this many attempts at a message, turns stop waiting for it. Their replies queue behind it."""
_ATTEMPTS = 3
_BURST = 50
_WINDOWS = 5
"""A burst that does not pause is cut off after this many settle windows."""

_AGAIN, _IDLE = 0.0, None


def advance(services: Services, id: str, died: Callable[[str, str], None] = lambda _turn, _why: None) -> None:
    """`died` hears of each turn that goes to the dead letters."""
    until = time.monotonic() + _SECONDS
    while row := services.db.one("conversations.get", id=id):
        to = Addressed(channels.read(row.channel, row.document), row.address, opted_out=row.opted_out)
        pause = _step(services, to, row, died) if time.monotonic() < until else 1
        if pause == _AGAIN:
            continue
        if row.alias_of:  # Runs that began before the conversation moved still report here.
            services.db.all("conversations.nudge", ids=[row.alias_of], now=services.clock())
            services.backend.enqueue(row.alias_of)
        if services.db.one("conversations.rest", id=id, nudges=row.nudges, due=pause and services.clock() + pause):
            if pause:
                services.backend.enqueue(id, pause)
            return


def _step(services: Services, to: Addressed, conversation: Row, died: Callable[[str, str], None]) -> float | None:
    """Gives the seconds until there is more to do, or None if that depends on something else."""
    if not (message := services.db.one("conversations.undelivered", conversation=to.id)):
        return _take_turn(services, to, conversation, died)
    if not (later := delivery.deliver(services, to.channel, message.id, tries=_DELIVERIES)):
        return _AGAIN
    pause = max(later - services.clock(), 0.01)
    sooner = _take_turn(services, to, conversation, died) if message.attempts >= _BLOCKING_DELIVERIES else _IDLE
    return pause if sooner is None else min(pause, sooner)


def _take_turn(services: Services, to: Addressed, conversation: Row, died: Callable[[str, str], None]) -> float | None:
    db, operator = services.db, conversation.operator
    # Read before `ended`, so that a run which ends between the two has its reply recorded before the next turn.
    last = db.one("conversations.last_run", conversation=to.id)
    running = last and last.status == "running"
    if ended := db.one("conversations.ended", conversation=to.id):
        replies.record(services, to, ended, operator)
        return _AGAIN
    if not (queued := db.all("conversations.queued", conversation=to.id, limit=_BURST)):
        return _IDLE if running or operator else screen.show_again(services, to, group=conversation.is_group)

    first = turns.read(services, to, queued[0])
    with suppress(Taken):
        if operator is not None and first.message:
            db.all("conversations.hold", id=first.row.id, conversation=to.id)
        elif running:
            return _IDLE
        elif isinstance(turn := _settled(services, to, first, queued[1:]), float):
            return turn
        elif why := _attempt(services, to, turn):
            with db.transaction() as session:
                if turn.message:
                    replies.apologise(session, to, turn.row.id)
                turns.move(session, turn, "dead", error=why)
            died(turn.row.id, why)
    return _AGAIN


def _attempt(services: Services, to: Addressed, turn: Turn) -> str | None:
    """Gives the reason if the turn is poison. The attempt is counted first, since it might kill the process."""
    if turn.row.attempts >= _ATTEMPTS:
        return f"It could not be handled in {_ATTEMPTS} attempts. The log has the cause."

    def charge(attempts: int) -> None:
        """Sets the total, since a statement whose reply is lost is sent again."""
        services.db.all("conversations.set_attempts", id=turn.row.id, attempts=turn.row.attempts + attempts)

    try:
        charge(1)
        turns.handle(services, to, turn)
    except Taken:
        raise
    except Unavailable:
        charge(0)  # An outage is not the turn's fault.
        raise
    except StepweaveError as refusal:
        return str(refusal)
    except Exception:
        log.exception("Turn %s could not be handled.", turn.row.id)
        return None
    if turn.ask:  # It is still queued if its ask had just closed.
        charge(0)
    return None


def _settled(services: Services, to: Addressed, first: Turn, later: list[Row]) -> Turn | float:
    """The turn with the rest of its burst, or the seconds that the burst may still go on."""
    window = to.channel.route.settle_seconds if to.channel.route else 0
    if not window or not first.message or not _is_prose(first):
        return first
    burst = [first]

    def follows(turn: Turn) -> bool:
        same = (turn.ask and turn.ask.id) == (first.ask and first.ask.id)
        by_one = turn.message and first.message and turn.message.sender == first.message.sender
        return bool(_is_prose(turn) and same and by_one and burst[-1].row.age - turn.row.age <= window)

    for turn in takewhile(follows, (turns.read(services, to, row) for row in later)):
        burst.append(turn)
    left = min(window - burst[-1].row.age, _WINDOWS * window - first.row.age)
    if left > 0 and len(burst) > len(later) and len(burst) < _BURST:
        return float(left)
    messages = [turn.message for turn in burst if turn.message]
    text = "\n".join(filter(None, (message.text for message in messages)))
    whole = replace(first.message, text=text, media=[one for message in messages for one in message.media])
    return replace(first, message=whole, merged=tuple(turn.row.id for turn in burst[1:]))


def _is_prose(turn: Turn) -> bool:
    """A tap, a form and the answer to a closed question each stand alone."""
    plain = turn.message is not None and turn.message.button is None and turn.message.form is None
    return plain and (turn.ask is None or asks.question_of(turn.ask).format == "text")
