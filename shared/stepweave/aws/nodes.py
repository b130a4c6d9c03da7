"""The handler of every function that a definition calls."""

from stepweave.aws.runtime import Runtime, logger
from stepweave.calls import blocking
from stepweave.compiler.cursor import Broken, Cursor, Event
from stepweave.nodes.dispatch import handle

_COMMIT_SECONDS = 840
"""Until then an invocation keeps a result that Postgres does not take. One more try still fits into its 900 seconds."""


def run_task(runtime: Runtime, event: Event) -> Cursor:
    cursor = event["cursor"]
    with logger.append_context_keys(run=cursor["run"], node=event.get("node"), path=cursor["path"] or None):
        try:
            return blocking(lambda: handle(runtime.services, event), _COMMIT_SECONDS)
        except Broken:
            runtime.count("HandlerFaults")
            raise
