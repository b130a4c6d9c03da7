"""Stops a call that keeps ending the process of its own handler, as on Lambda.

Such a handler can record nothing, and its task is delivered again. So a repeated delivery counts its first call before
it starts that. A first delivery writes nothing, and neither does one that is throttled. A later call of a repeated
delivery has not been tried before, and is counted once it is the first.
"""

import logging

from stepweave import limits
from stepweave.compiler.cursor import Halted
from stepweave.errors import Crashed
from stepweave.nodes.attempt import Attempt

log = logging.getLogger(__name__)


def count_start(attempt: Attempt) -> None:
    """Raises `Crashed` if the call has had its tries."""
    services = attempt.visit.services
    if not (delivery := services.redelivery) or delivery.counted:
        return
    context, tool = attempt.context, attempt.node.tool
    run = context.run_id
    if not (row := services.db.one("restarts.count", run=run, key=context.idempotency_key, attempt=context.attempt)):
        raise Halted
    if row.restarts >= limits.CRASHES:
        log.error('The tool "%s" of run %s keeps ending its process.', tool, run, extra={"run": run, "tool": tool})
        raise Crashed(f'The tool "{tool}" ended its process each time that it was tried. Its memory may have run out.')
    delivery.counted = True
