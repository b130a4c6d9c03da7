"""A run's copies of its records, which its expressions read as `.states`."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from stepweave import jsonio
from stepweave.db.session import Queries, Row
from stepweave.jsonio import Json
from stepweave.states import renames
from stepweave.states.model import Subject


@dataclass(frozen=True)
class Snapshot:
    data: Json = None
    found: bool = False
    """Whether there was a record. Its copy may have been erased since."""
    written_at: datetime | None = None
    size: int = 0


def take(db: Queries, run: str, place: str, subjects: Collection[tuple[str, Subject]], last_rename: int) -> None:
    """Copies the records of these states and subjects. The first copy at a place stands."""
    ids = [subject.id(state) for state, subject in subjects]
    since: list[Row] = []
    while later := db.all(
        "records.snapshot",
        run=run,
        place=place,
        subjects=ids,
        records=[renames.follow(subject, since).id(state) for state, subject in subjects],
        last_rename=since[-1].number if since else last_rename,
    ):
        since += later


def read(db: Queries, run: str, subject_id: str, places: list[str]) -> Snapshot:
    """Gives the innermost copy that found a record."""
    if row := db.one("records.seen", run=run, subject=subject_id, places=["", *places]):
        return Snapshot(jsonio.loads(row.data), True, row.written_at, len(row.data or ""))
    return Snapshot()
