"""The section of schedules. They come back paused unless asked for, so that a trial restore repeats no real job."""

from collections.abc import Sequence

from stepweave import jsonio
from stepweave.backup import documents
from stepweave.backup.section import Pass, Standing
from stepweave.db.session import Queries
from stepweave.flow.model import Object
from stepweave.schedules import store
from stepweave.schedules.store import ScheduleDocument


class Schedules:
    name = "schedules"
    batch = 1

    def read(self, db: Queries, after: str, number: int) -> list[tuple[str, int, Object]]:
        return documents.read_page(db, self.name, after)

    def restore(self, run: Pass, entries: Sequence[Object]) -> None:
        for name, document in documents.named(entries):
            given = ScheduleDocument.read(document, f'The schedule "{name}"')
            given.when()
            text = documents.held(run.services.db, self.name, name)
            held = store.read(text) if text else None
            standing = _standing(given, held)
            admitted = run.admits(self.name, name, standing)
            if standing == "same" and held and held.enabled:
                continue
            if given.enabled and not run.start_schedules:
                run.paused_schedules.append(name)
                document = document | {"enabled": False}
            if admitted or (run.write and run.start_schedules and given.enabled):
                store.save(run.services, name, document, check_input=False)


def _standing(given: ScheduleDocument, held: ScheduleDocument | None) -> Standing:
    """One that is paused on the target but otherwise alike is the same: an earlier restore leaves it so."""
    if held is None:
        return "new"
    return "same" if jsonio.same(dict(held) | {"enabled": held.enabled or given.enabled}, dict(given)) else "differing"
