"""Routes that take and restore a backup, in pieces that fit a Lambda's request and response."""

from stepweave.api.door import Body, Use, keyed_router
from stepweave.api.upkeep import PRUNE_SECONDS
from stepweave.backup import restoring, taking
from stepweave.backup.restoring import Restored
from stepweave.backup.section import Pass
from stepweave.backup.taking import BackupPage

router = keyed_router("backup")


class BackupLines(Body):
    lines: list[str]
    """The file's next lines, up to about 1 MB."""
    cursor: str | None = None
    last: bool = False
    """The file ends with these lines."""
    write: bool = False
    """Without it the lines are only checked and compared. Check the whole file first."""
    overwrite: bool = False
    """Replace what differs from the backup."""
    start_schedules: bool = False
    """Start the schedules that ran on the source. Without it they come back paused."""


@router.get("/backup")
def take_backup(services: Use, cursor: str | None = None) -> BackupPage:
    """The next lines of a backup. It holds no secrets, keys, runs or conversations."""
    return taking.page(services, cursor)


@router.post("/restore")
def restore_backup(services: Use, body: BackupLines) -> Restored:
    """Checks or writes the next lines of a backup."""
    run = Pass(services, body.write, body.overwrite, body.start_schedules)
    return restoring.restore(run, body.lines, body.cursor, last=body.last, seconds=PRUNE_SECONDS)
