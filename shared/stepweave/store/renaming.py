"""Gives a flow another name. Its history, runs, records, bindings, schedules, filing and keys go along."""

from psycopg.errors import UniqueViolation

from stepweave import jsonio
from stepweave.db.session import Queries
from stepweave.errors import Conflict
from stepweave.mcp import catalog as mcp
from stepweave.runs import facts
from stepweave.runs.services import Services
from stepweave.spelling import listed
from stepweave.states import renames
from stepweave.store import flows, saving
from stepweave.store.saving import Saved
from stepweave.tools.builtins import BUILTINS


def rename(services: Services, name: str, to: str) -> Saved:
    """Refused while anything would be left pointing at the old name."""
    current = flows.find(services, name)
    if users := [row.name for row in services.db.all("flows.callers", name=name)]:
        raise Conflict(
            f'"{name}" is called by {listed(users)}. Save a copy under the new name, and change those first.'
        )
    routes = {row.name: jsonio.loads(row.document).get("route") or {} for row in services.db.all("channels.every")}
    if users := [channel for channel, route in routes.items() if route.get("flow") == name]:
        raise Conflict(f'"{name}" serves the channel {listed(users)}. Change that route first.')
    taken = Conflict(f"The name {jsonio.dumps(to[:80])} is taken. Choose another.")
    if to == name or to in BUILTINS or to in services.tools.signatures or mcp.find(services.db, [to]):
        raise taken

    def move(db: Queries) -> None:
        try:
            db.all("flows.rename", name=name, to=to)
        except UniqueViolation:
            raise taken from None
        for row in db.all("schedules.of_flow", flow=name):
            moved = jsonio.dumps(jsonio.loads(row.document) | {"flow": to})
            db.all("schedules.save", name=row.name, flow=to, document=moved, due=row.due_at)
        for row in db.all("webhooks.of_flow", flow=name):
            heard = list(dict.fromkeys(to if one == name else one for one in row.flows))
            moved = jsonio.dumps(jsonio.loads(row.document) | {"flows": heard})
            db.all("webhooks.put", name=row.name, document=moved, flows=heard, statuses=row.statuses)
        db.all("keys.follow_flow", name=name, to=to)
        renames.move(db, name, to)  # States before runs, the order in which a handler's commit locks them.
        db.all("renames.free_keys", new=to)
        db.all("renames.move_runs", old=name, new=to)

    version = facts.version(services, current.id).number
    return saving.save(
        services, saving.named(current.document, to), baton=current.baton, base_version=version, first=move
    )
