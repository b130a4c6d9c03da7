"""Hands the room in a run's budget to the model calls that wait for it."""

from stepweave.runs import parks
from stepweave.runs.commit import Commit
from stepweave.runs.place import Place


def grant(commit: Commit, root: str, budget: float) -> float | None:
    """Lets waiting calls start, in order, while there is room. Gives the time at which the last reservation lapses."""
    held = commit.db.one("reservations.held", root=root, now=commit.now)
    reserved, until = held.usd, held.until
    # With nothing reserved, a call goes ahead even if all is spent, to stop the run.
    while (until is None or held.spent + reserved < budget) and (row := commit.db.one("reservations.next", root=root)):
        entry = commit.entry(place := Place(row.run, row.path, row.node))
        if entry.ended:
            commit.db.all("reservations.release", **place._asdict(), step=row.step)
            continue
        commit.db.all("reservations.grant", **place._asdict(), expires_at=(expires := commit.now + row.seconds))
        reserved, until = reserved + row.usd, max(until or 0, expires)
        if entry.park in ("budget", "batch") and entry.progress.awaiting == row.step:
            parks.unpark(commit, place)
    return None if until is None else float(until)


def free_cancelled(commit: Commit, root: str) -> None:
    """Takes back what cancelled nodes had reserved, unless a provider is still at work on their call."""
    if row := commit.db.one("reservations.free_cancelled", root=root):
        grant(commit, root, row.budget)
