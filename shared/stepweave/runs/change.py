"""Opens, completes and follows up a commit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from stepweave.errors import Unavailable
from stepweave.runs import budgets, facts, outbox, rest
from stepweave.runs.backend import Nudge
from stepweave.runs.commit import Commit
from stepweave.runs.services import Services

_PATIENCE_SECONDS = 45
_LOCKS: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
_FINDING = threading.Lock()


@contextmanager
def changing(services: Services, run: str) -> Iterator[Commit]:
    """Nothing slow belongs inside: no tool, no network call, and no jq but an update's that must read the record."""
    root = facts.run_facts(services, run).root
    with _one_at_a_time(root), services.db.transaction() as db:
        db.all("runs.lock", root=root)
        commit = Commit(services, db)
        yield commit
        if commit.frees_budget:
            budgets.free_cancelled(commit, root)
        rest.settle(commit)
        if root in commit.noticed and (state := commit.state(root)).conversations and state.status != "running":
            db.all("conversations.nudge", ids=state.conversations, now=commit.now)
            for conversation in state.conversations:
                commit.send(root, Nudge(conversation))
        if new := commit.letters:
            ids, runs, effects = zip(*((letter.id, letter.run, letter.text()) for letter in new), strict=True)
            db.all("outbox.add", ids=list(ids), runs=list(runs), effects=list(effects))
        if letters := commit.stored_letters + commit.letters:
            services.backend.expect_letters()
    for changed in commit.noticed:
        services.backend.notice(changed, commit.state(changed).status)
    outbox.send(services, letters)
    for upkeep in commit.afterwards:
        upkeep()


@contextmanager
def _one_at_a_time(root: str) -> Iterator[None]:
    """Queues a tree's commits in this process. Waiting for its lock in Postgres, they would hold every connection."""
    with _FINDING:
        lock = _LOCKS.setdefault(root, threading.Lock())
    if not lock.acquire(timeout=_PATIENCE_SECONDS):
        raise Unavailable(f"Postgres has not taken the earlier commits of run {root}.")
    try:
        yield
    finally:
        lock.release()
