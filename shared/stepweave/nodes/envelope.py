"""Evaluates a node's expressions, loading only the parts of the envelope that each one reads."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from stepweave import expr, jsonio
from stepweave.errors import Fault, Invalid, TooLarge, Unavailable
from stepweave.expr import Reads
from stepweave.flow.graph import TOP
from stepweave.flow.lowering import written_id
from stepweave.flow.model import Expression, Iterating, Object
from stepweave.flow.slots import where
from stepweave.jsonio import Json
from stepweave.nodes import stored
from stepweave.nodes.memory import Memory
from stepweave.nodes.visit import Visit
from stepweave.runs import facts
from stepweave.runs.journal import Release
from stepweave.runs.mocks import Shaped
from stepweave.runs.place import Place, enclosing
from stepweave.states import programs

Part: TypeAlias = Callable[[Reads], Json]
"""Gives a part of the envelope; it may leave out the keys that are not read."""


class Envelope:
    def __init__(self, memory: Memory, owner: str | None, parts: dict[str, Part]) -> None:
        """`owner` is the node that messages name."""
        self.visit, self.memory, self.owner, self.parts = memory.visit, memory, owner, parts

    def having(self, **parts: Part) -> "Envelope":
        return Envelope(self.memory, self.owner, self.parts | parts)

    def of(self, wired: str) -> "Envelope":
        """For the own expressions of a node that is wired as this one's handler."""
        memory = Memory(self.visit, wired)
        return Envelope(memory, wired, self.parts | {"states": memory.states})

    def value(self, expression: Expression, slot: str) -> Json:
        return self.applied(expression, slot, lambda reads: _assembled(self.parts, reads))

    def test(self, expression: Expression, slot: str) -> bool:
        verdict = self.value(expression, slot)
        if not isinstance(verdict, bool):
            raise self.bad(slot, f"gave {jsonio.type_name(verdict)}, and must give true or false.")
        return verdict

    def merged(self, base: Object, expression: Expression | None, slot: str) -> Object:
        """`base` with the expression's object merged over it."""
        given = None if expression is None else self.value(expression, slot)
        if given is not None and not isinstance(given, dict):
            raise self.bad(slot, f"gave {jsonio.type_name(given)}, and must give an object of arguments, or null.")
        return base | (given or {})

    def returned(self, return_expr: Expression | None, raw: Json) -> Json:
        if isinstance(raw, Shaped):
            return raw.output
        return raw if return_expr is None else self.having(result=lambda _: raw).value(return_expr, "return_expr")

    def applied(self, expression: Expression, slot: str, data: Part) -> Json:
        """The expression's value with something else as `.`."""
        text, variables = self._text(expression, slot)
        return self.evaluated(text, slot, data, variables)

    def evaluated(
        self,
        text: str,
        slot: str,
        data: Part,
        variables: Object | None = None,
        reach: programs.Reach | None = None,
        record_of: Callable[[str], Json] | None = None,
    ) -> Json:
        """`reach` holds the template jq that the text can call, and `record_of` gives the records that this reads.

        By default they are the node's states, as it sees them.
        """
        text, pruned, variables = expr.narrow(text, data(expr.reads(text)), variables)
        try:
            if expr.state_calls(text):
                reach = self.memory.mint.reach(self.owner) if reach is None else reach
                text, attached = programs.with_prelude(text, reach, record_of or self.memory.record)
                variables |= attached
            return expr.evaluate(text, pruned, variables)
        except Invalid as error:
            raise self.bad(slot, f"cannot be evaluated. {error}") from None
        except Fault as fault:
            if fault.kind == "unavailable":
                raise Unavailable(fault.message) from fault
            raise Fault(f"{where(self.owner, slot)} failed: {fault.message}", fault.kind, fault.payload) from None

    def bad(self, slot: str, problem: str) -> Fault:
        return Fault(f"{where(self.owner, slot)} {problem}", "bad_input")

    def _text(self, expression: Expression, slot: str) -> tuple[str, Object | None]:
        if isinstance(expression, str):
            return expression, None
        pinned = facts.pins(self.visit.services, self.visit.facts).templates
        if expression.template not in pinned:
            problem = f'uses the template "{expression.template}", which was not stored when the run started.'
            raise Fault(f"{where(self.owner, slot)} {problem}", "not_found")
        return pinned[expression.template], expression.kwargs


def node_envelope(visit: Visit) -> Envelope:
    services, graph, (run, path, node) = visit.services, visit.graph, visit.place

    def levels() -> Iterable[tuple[Place, Release]]:
        """The node, then the loops around it."""
        place = visit.place
        yield place, visit.release
        while place.path:
            place = enclosing(run, place.path)[0]
            yield place, stored.release_of(services, place)

    def upstream(reads: Reads) -> Json:
        owner = graph.upstream_owner(node)
        place, release = next(level for level in levels() if level[0].node == owner)
        return stored.outputs(services, run, place.path, _read(release.arrived, reads))

    def outputs(reads: Reads) -> Json:
        found: Object = {}
        for place, release in levels():
            wanted = graph.ancestors[place.node]
            if reads is not None:
                wanted &= graph.bits(id for id in reads if id in graph.position)
            found = (
                stored.outputs(
                    services, run, place.path, graph.ids(wanted & ~graph.bits([*release.late, *graph.kind_loops]))
                )
                | found
            )
        return found

    return _envelope(visit, written_id(node), upstream, outputs, lambda reads: iterate_at(visit, path, reads))


def flow_envelope(visit: Visit) -> Envelope:
    graph = visit.graph

    def outputs_of(nodes: list[str]) -> Part:
        return lambda reads: stored.outputs(visit.services, visit.place.run, "", _read(nodes, reads))

    top_level = [id for id in graph.order if graph.scope_of[id] == TOP and id not in graph.kind_loops]
    return _envelope(visit, None, outputs_of(graph.ends[TOP]), outputs_of(top_level), lambda _: None)


def iterate(visit: Visit, loop: Place, index: int, item: Part, reads: Reads, *, prior: int) -> Json:
    """`.iterate` for one iteration, of which `prior` earlier ones have ended."""
    results = expr.LazyList(prior, partial(stored.some_results, visit.services, visit.graph, loop))
    parts: dict[str, Part] = {
        "item": item,
        "iteration": lambda _: index,
        "prior_outputs": lambda _: results[:] if reads is None else results,
        "parent": lambda reads: iterate_at(visit, loop.path, reads),
    }
    return _assembled(parts, reads)


def iterate_at(visit: Visit, path: str, reads: Reads) -> Json:
    if not path:
        return None
    loop, index = enclosing(visit.place.run, path)
    node = visit.graph.nodes[loop.node]
    prior = 0 if isinstance(node, Iterating) and node.parallel else index
    return iterate(visit, loop, index, lambda _: stored.item(visit.services, loop, index), reads, prior=prior)


def storable(value: Json, what: str) -> str:
    """A value's text, or the fault of a value that cannot be stored."""
    try:
        return jsonio.dumps_within_limits(value, what)
    except Invalid as error:
        raise Fault(str(error), "limit" if isinstance(error, TooLarge) else "bad_input") from None


def _envelope(visit: Visit, owner: str | None, upstream: Part, outputs: Part, iterate: Part) -> Envelope:
    memory = Memory(visit)
    parts: dict[str, Part] = {
        "flow_graph_kwargs": lambda _: stored.run_input(visit.services, visit.place.run),
        "upstream_outputs": upstream,
        "outputs": outputs,
        "iterate": iterate,
        "states": memory.states,
        "run": lambda reads: _run(visit, reads),
    }
    return Envelope(memory, owner, parts)


def _run(visit: Visit, reads: Reads) -> Object:
    extras = _read(["context", "definition_ref"], reads)
    given = facts.pins(visit.services, visit.facts).options if extras else {}
    return {"id": visit.place.run, "epoch": visit.facts.epoch} | {key: given[key] for key in extras if key in given}


def _assembled(parts: dict[str, Part], reads: Reads) -> Object:
    if reads is None:
        return {key: part(None) for key, part in parts.items()}
    return {key: part(reads[key]) for key, part in parts.items() if key in reads}


def _read(nodes: list[str], reads: Reads) -> list[str]:
    return nodes if reads is None else [node for node in nodes if node in reads]
