"""The `loop` and `map` nodes: one visit lays out the items and parks, and the next collects their results."""

from dataclasses import replace

from stepweave import jsonio, limits
from stepweave.errors import Fault
from stepweave.flow.model import Expression, Loop, Map
from stepweave.flow.slots import where
from stepweave.jsonio import Json
from stepweave.nodes import reuse, stored
from stepweave.nodes.envelope import Envelope, iterate
from stepweave.nodes.visit import Visit
from stepweave.runs import lanes
from stepweave.runs.failure import Failure


def run(visit: Visit, node: Loop | Map, envelope: Envelope) -> Json:
    results = _results(visit) if visit.entry.progress.settled else _begin(visit, node, envelope)
    return results if node.collect is None else envelope.applied(node.collect, "collect", lambda _: results)


def body_envelope(envelope: Envelope, index: int, item: Json, *, prior: int) -> Envelope:
    """What the body's first node would see, for the loop's own `item_id` and `while`."""
    visit = envelope.visit
    return envelope.having(iterate=lambda reads: iterate(visit, visit.place, index, lambda _: item, reads, prior=prior))


def _begin(visit: Visit, node: Loop | Map, envelope: Envelope) -> list[Json]:
    """Returns only if there is no item."""
    items = [None] if node.input is None else _items(node, node.input, envelope)
    if not items:
        return []
    labels = (
        [None] * len(items) if node.item_id is None or node.input is None else _labels(node.item_id, items, envelope)
    )
    values = [jsonio.dumps(item) for item in items]
    progress = replace(visit.entry.progress, settled=True)
    visit.park("loop", progress, then=lambda commit: lanes.begin(commit, visit.place, values, labels))


def _items(node: Loop | Map, input: Expression, envelope: Envelope) -> list[Json]:
    kept = reuse.kept_items(envelope.visit, input) if envelope.visit.facts.reuses else None
    items = kept or envelope.value(input, "input")
    if not isinstance(items, list):
        raise envelope.bad("input", f"gave {jsonio.type_name(items)}, and must give a list.")
    if len(items) > (most := node.max_items or limits.ITEMS):
        raise Fault(
            f"{where(envelope.owner, 'input')} gave {len(items):,} items, and `max_items` is {most:,}.", "limit"
        )
    return items


def _labels(item_id: Expression, items: list[Json], envelope: Envelope) -> list[str]:
    seen: dict[str, int] = {}
    for index, item in enumerate(items):
        label = body_envelope(envelope, index, item, prior=0).value(item_id, "item_id")
        if isinstance(label, bool) or not isinstance(label, str | int):
            raise envelope.bad(
                "item_id", f"gave {jsonio.type_name(label)} for item {index}. Give a string or an integer."
            )
        if len(str(label)) > limits.ITEM_ID_CHARACTERS:
            raise envelope.bad("item_id", f"gave item {index} a label of over {limits.ITEM_ID_CHARACTERS} characters.")
        if (first := seen.setdefault(jsonio.dumps(label), index)) != index:
            raise envelope.bad(
                "item_id", f"gave {jsonio.dumps(label)} for items {first} and {index}, and must be unique."
            )
    return list(seen)


def _results(visit: Visit) -> list[Json]:
    db, loop = visit.services.db, visit.place
    if error := db.one("journal.values", **loop._asdict()).error:
        raise Failure.read(error).fault()
    return stored.results(visit.services, visit.graph, loop, db.one("items.count", run=loop.run, loop=loop.key).count)
