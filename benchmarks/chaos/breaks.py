"""Ways to spoil the engine in the server's process, each of which the judge must notice."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from stepweave import Unavailable
from stepweave.db.database import Database
from stepweave.nodes import drive, stored, updates
from stepweave.nodes.agent.session import Session
from stepweave.nodes.visit import Visit
from stepweave.runs import outbox
from stepweave.runs.change import changing
from stepweave.runs.journal import ABSENT


def around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` is given the original before its arguments."""
    original = getattr(owner, name)
    patch.object(owner, name, lambda *given, **named: wrapper(original, *given, **named)).start()


def lose_outbox() -> None:
    """Letters count as sent, though none is."""
    around(outbox, "_deliver", lambda *_: None)


def no_relay() -> None:
    """A letter is sent after its commit, but never again."""
    around(outbox, "relay", lambda *_, **__: 0)


def reverse_results() -> None:
    """A loop's results come in the wrong order."""
    around(stored, "results", lambda results, *given: results(*given)[::-1])


def ignore_journal() -> None:
    """A handler does a node's work before it notices that the journal has the result."""

    def adopt(original: Callable[..., None], visit: Visit, entries: Any) -> None:
        original(visit, entries)
        if visit.entry.status == "succeeded" and visit.entry.step == 1 and not vars(visit).get("misled"):
            visit.entry, vars(visit)["misled"] = ABSENT, True

    around(Visit, "adopt", adopt)


def update_apart() -> None:
    """State updates have a commit of their own, before that of their node's result."""

    def prepare(original: Callable[..., Any], envelope: Any, *rest: Any) -> None:
        if apply := original(envelope, *rest):
            with changing(envelope.visit.services, envelope.visit.place.run) as commit:
                apply(commit)

    around(updates, "prepare", prepare)


def stale_record() -> None:
    """An update reads the record as its run first saw it."""
    around(updates._Update, "_batch_for", lambda _, update, record: update.planned)


def swap_turns() -> None:
    """A conversation's first turn is passed over until a later one has been taken."""

    def rows(original: Callable[..., list[Any]], db: Database, name: str, /, **values: Any) -> list[Any]:
        found = original(db, name, **values)
        if name != "conversations.queued":
            return found
        if found[1:]:
            seconds.setdefault(values["conversation"], found[1].id)
        second = seconds.get(values["conversation"])
        return found[1:] if second is None or any(row.id == second for row in found) else found

    seconds: dict[str, str] = {}
    """By conversation, the turn that goes first. A failed commit leaves it in the queue."""
    around(Database, "all", rows)


def drop_result() -> None:
    """A handler whose commit fails gives up its call's result, and is delivered again."""
    around(drive, "Suspended", lambda *_, **__: Unavailable("Postgres has not taken a result."))


def share_sessions() -> None:
    """A flow has one session for all its senders."""
    patch.object(Session, "_sender", "").start()


def forget_exchange() -> None:
    """A session loses its oldest exchange."""

    def rows(original: Callable[..., list[Any]], db: Database, name: str, /, **values: Any) -> list[Any]:
        return original(db, name, **values)[name == "agents.session" :]

    around(Database, "all", rows)


BREAKS = {
    spoil.__name__.replace("_", "-"): spoil
    for spoil in (
        lose_outbox,
        no_relay,
        reverse_results,
        ignore_journal,
        drop_result,
        update_apart,
        stale_record,
        swap_turns,
        share_sessions,
        forget_exchange,
    )
}
