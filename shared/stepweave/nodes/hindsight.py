"""What `.` was in one slot of a run, put together again from the journal. It writes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stepweave import jsonio, limits
from stepweave.db.session import Row
from stepweave.errors import Fault, NotFound
from stepweave.flow.graph import handlers
from stepweave.flow.lowering import item_node, written_id
from stepweave.flow.model import Handler, Iterating, Map, Node, Object, Producer, Router, Table
from stepweave.flow.slots import node_slots
from stepweave.jsonio import Json
from stepweave.memo import Memo
from stepweave.nodes import stored
from stepweave.nodes.envelope import Envelope, flow_envelope, node_envelope
from stepweave.nodes.loop import body_envelope
from stepweave.nodes.visit import Visit
from stepweave.runs.failure import Failure
from stepweave.runs.place import FLOW_HANDLER, Place, enclosing
from stepweave.runs.services import Services
from stepweave.spelling import listed

_MOST_FAILURES = 100


@dataclass(frozen=True)
class Choice:
    """One way in which the slot was met more than once, such as a loop around its node."""

    label: str
    index: int
    count: int


@dataclass(frozen=True)
class SeenEnvelope:
    value: Json
    gaps: list[str]
    """Where `value` differs from what the slot saw, a sentence each."""
    choices: list[Choice]
    """Outermost first."""
    path: str = ""
    """The iteration that the node was in."""


def envelope_seen(services: Services, run: str, node: str | None, slot: str, chosen: Sequence[int]) -> SeenEnvelope:
    """`chosen` holds an index for each of the `choices`. One that is missing is 0, and one too high is the last."""
    # The shared memo holds only what is final, and a run under way would fill it with what is not.
    look = _Look(replace(services, values=Memo(limits.RESULTS_BYTES)), run, chosen)
    try:
        value = look.at_flow(slot) if node is None else look.at_node(node, slot)
    except Fault as fault:
        raise NotFound(fault.message) from None
    return SeenEnvelope(_fitted(value, look.gaps), look.gaps, look.choices, look.path)


class _Look:
    def __init__(self, services: Services, run: str, chosen: Sequence[int]) -> None:
        self.services, self.run, self.chosen = services, run, chosen
        self.top = Visit(services, Place(run, "", ""))
        self.graph = self.top.graph
        self.gaps: list[str] = []
        self.choices: list[Choice] = []
        self.path = ""

    def at_flow(self, slot: str) -> Json:
        if slot == "on_error.expr":
            own = self.graph.flow.on_error
            return self._whole(self._handled([FLOW_HANDLER, *self._served(lambda one: one is own)], "The flow"))
        if slot != "return_expr":
            raise NotFound(f'A flow has the slots "return_expr" and "on_error.expr", and no "{slot[:80]}".')
        if (status := self.services.db.one("runs.outcome", run=self.run).status) != "succeeded":
            self.gaps.append(f"The run's status is {status}, so some outputs may be missing.")
        return self._whole(flow_envelope(self.top))

    def at_node(self, id: str, slot: str) -> Json:
        if not (node := next((one for one in self.graph.flow.nodes if one.id == id), None)):
            raise NotFound(f'The flow had no node "{id[:80]}" in this run. Save it and run it again.')
        if slot.endswith("error.expr"):
            return self._whole(self._handler(node, slot))
        routes = isinstance(node, Table) and slot.startswith("routes.")
        if not routes and slot not in (known := [name for name, _, _ in node_slots(node)]):
            raise NotFound(f'Node "{id}" had no slot "{slot[:80]}" in this run. Its slots were {listed(known)}.')
        if id in self.graph.wired_handlers:
            return self._whole(self._wired(node, slot))
        if slot == "loop.while":
            return self._whole(self._after_round(self._visit(self._kind_loop(id))))

        visit = self._visit(item_node(id) if isinstance(node, Map) and slot == "expr" else id)
        self.path = visit.place.path
        if slot == "collect":
            return self._results(visit)
        if slot == "while":
            return self._whole(self._after_round(visit))
        envelope = self._envelope(visit)
        if slot == "item_id":
            index = self._choose(f"Item of {id}", self._items(visit.place).total, f'Node "{id}" had no item')
            envelope = body_envelope(envelope, index, stored.item(self.services, visit.place, index), prior=0)
        value = self._whole(envelope)
        if slot == "return_expr":
            value |= self._raw(visit, node)
        elif routes and isinstance(node, Router):
            verdict = stored.outputs(self.services, self.run, visit.place.path, [id])
            value |= {key: value[key] | verdict for key in ("upstream_outputs", "outputs")}
            if not verdict:
                self.gaps.append(f'The verdict of "{id}" was not stored, so it is left out.')
        return value

    def _choose(self, label: str, count: int, otherwise: str) -> int:
        if not count:
            raise NotFound(f"{otherwise} in this run.")
        index = min(self.chosen[len(self.choices)], count - 1) if len(self.choices) < len(self.chosen) else 0
        self.choices.append(Choice(label, index, count))
        return index

    def _items(self, loop: Place) -> Row:
        return self.services.db.one("hindsight.items", run=self.run, loop=loop.key)

    def _visit(self, id: str) -> Visit:
        """In the chosen iteration of each loop around the node."""
        place = Place(self.run, "", id)
        for loop in reversed(self.graph.lineage(id)[1:]):
            name, outer = written_id(loop), place.beside(loop)
            index = self._choose(f"Iteration of {name}", self._items(outer).begun, f'Node "{name}" had no iteration')
            place = Place(self.run, outer.iteration(index), id)
        return Visit(self.services, place).load()

    def _kind_loop(self, router: str) -> str:
        loops = [id for id in self.graph.kind_loops if written_id(id) == router]
        return loops[self._choose(f"Kind of {router}", len(loops), f'Node "{router}" had no loop')]

    def _envelope(self, visit: Visit) -> Envelope:
        entry, status = visit.entry, visit.entry.status
        if status in ("not_taken", "cancelled") or (status == "pending" and not entry.release):
            what = "was not taken" if status == "not_taken" else "did not finish"
            self.gaps.append(f'Node "{visit.label}" {what}. This is what there was for it to read.')
        late, place = self._late(visit), visit.place
        while place.path:
            place = enclosing(self.run, place.path)[0]
            late |= self._late(Visit(self.services, place).load())
        envelope = node_envelope(visit)
        if not late:
            return envelope
        self.gaps.append(f"It began without {listed(sorted(late))}. Other outputs may have come after it too.")
        outputs = envelope.parts["outputs"]
        return envelope.having(outputs=lambda reads: {id: one for id, one in outputs(reads).items() if id not in late})

    def _late(self, visit: Visit) -> set[str]:
        """The journal names a late input only if the node's expressions, as they were, read it."""
        return set(visit.verdict().arrived) - set(visit.release.arrived)

    def _raw(self, visit: Visit, node: Node) -> Object:
        """`.result`, where the journal has it."""
        status = visit.entry.status
        if status == "skipped":
            return {"result": None}
        if status == "succeeded" and isinstance(node, Producer) and node.return_expr is None:
            return {"result": stored.outputs(self.services, self.run, visit.place.path, [node.id])[node.id]}
        if status == "succeeded" and isinstance(node, Iterating) and node.collect is None:
            return {"result": self._results(visit)}
        if (row := self.services.db.one("journal.result", **visit.place._asdict())) and row.result is not None:
            return {"result": jsonio.loads(row.result)}
        why = "only what the return expression made of it was stored" if status == "succeeded" else "none was stored"
        self.gaps.append(f"`.result` is left out: {why}.")
        return {}

    def _results(self, visit: Visit) -> Json:
        items = self._items(visit.place)
        if items.done < items.total or not (items.total or visit.entry.status == "succeeded"):
            raise NotFound(f'Node "{visit.label}" did not finish its iterations in this run.')
        return stored.results(self.services, self.graph, visit.place, items.total)

    def _after_round(self, visit: Visit) -> Envelope:
        name = visit.label
        done = 1 + self._choose(f"After round of {name}", self._items(visit.place).done, f'Node "{name}" had no round')
        return body_envelope(self._envelope(visit), done, None, prior=done)

    def _served(self, wanted: Callable[[Handler], bool]) -> list[str]:
        return [id for id in self.graph.order if any(map(wanted, self.graph.possible_handlers(id)))]

    def _handler(self, node: Node, slot: str) -> Envelope:
        """The handler itself may be newer than the run."""
        if slot in ("on_error.expr", "on_item_error.expr"):
            return self._handled([node.id if slot == "on_error.expr" else item_node(node.id)], f'Node "{node.id}"')
        key = slot.removeprefix("routes.").removesuffix(".on_error.expr")
        lent = [one for owner, place, one in handlers(self.graph.flow) if owner is node and f"{place}.expr" == slot]
        targets = [id for id, inputs in self.graph.inputs.items() if key in inputs.get(node.id, ())]
        served = self._served(lambda one: one is lent[0]) if lent else targets
        return self._handled(served, f'The target of route "{key[:80]}"')

    def _wired(self, node: Node, slot: str) -> Envelope:
        """A node that is wired as a handler sees the failure that it handled."""
        flows = self.graph.flow.on_error
        served = self._served(lambda one: one.node == node.id)
        served += [FLOW_HANDLER] if flows and flows.node == node.id else []
        envelope = self._handled(served, f'What "{node.id}" handles')
        if slot == "return_expr":
            self.gaps.append("`.result` is left out: it is not stored for a handler.")
        return envelope.of(node.id)

    def _handled(self, nodes: list[str], who: str) -> Envelope:
        db = self.services.db
        rows = db.all("hindsight.failures", run=self.run, nodes=nodes, limit=_MOST_FAILURES)
        error = db.one("runs.outcome", run=self.run).error if not rows and FLOW_HANDLER in nodes else None
        if error:
            visit = Visit(self.services, Place(self.run, "", FLOW_HANDLER))
        else:
            row = rows[self._choose("Failure", len(rows), f"{who} did not fail")]
            visit = Visit(self.services, Place(self.run, row.path, row.node)).load()
            error = db.one("journal.values", **visit.place._asdict()).error
        failure, whole_flow = Failure.read(error), visit.place.node == FLOW_HANDLER
        report = {
            "error": failure.message if failure.payload is None else failure.payload,
            "error_type": failure.type,
            "error_kind": failure.kind,
            "failed_node": failure.node if whole_flow else visit.label,
        }
        failed = db.one("journal.values", **visit.place.beside(failure.node or visit.place.node)._asdict())
        base = flow_envelope(visit) if whole_flow else self._envelope(visit)
        return base.having(upstream_outputs=lambda _: report, inputs=lambda _: jsonio.loads(failed and failed.input))

    def _whole(self, envelope: Envelope) -> Object:
        found = {}
        for key, part in envelope.parts.items():
            try:
                found[key] = part(None)
            except Fault as fault:
                self.gaps.append(f"`.{key}` is left out. {fault.message}")
        return found


def _fitted(value: Json, gaps: list[str]) -> Json:
    """Without its largest members, if an answer has no room for it."""
    over = len(jsonio.encode(value)) - limits.INLINE_BYTES
    if over <= 0:
        return value
    why = f"the whole is larger than {limits.INLINE_BYTES // 1_000_000} MB"
    if isinstance(value, list):
        kept = list(value)
        while over > 0:
            over -= len(jsonio.encode(kept.pop()))
        gaps.append(f"Only the first {len(kept):,} of {len(value):,} results are given: {why}.")
        return kept

    parts = {key: dict(part) if isinstance(part, dict) else part for key, part in value.items()}
    members = []
    for key, part in parts.items():
        if isinstance(part, dict) and len(part) <= limits.NODES:
            members += [(len(jsonio.encode(one)), part, name, f".{key}.{name[:80]}") for name, one in part.items()]
        else:
            members.append((len(jsonio.encode(part)), parts, key, f".{key}"))
    left_out = []
    for size, holder, name, path in sorted(members, key=lambda member: -member[0]):
        if over > 0:
            del holder[name]
            over -= size + len(name)
            left_out.append(f"`{path}`")
    more = f" and {len(left_out) - 10} more" if len(left_out) > 10 else ""
    gaps.append(f"Left out, because {why}: {', '.join(left_out[:10])}{more}.")
    return parts
