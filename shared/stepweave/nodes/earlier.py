"""Finds a node in the earlier attempts at the same work: those of a retried run, or of a retried sub-flow."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from stepweave import jsonio
from stepweave.db.session import Row
from stepweave.flow.graph import Graph
from stepweave.flow.lowering import item_node, written_id
from stepweave.flow.model import Loop, ToolNode
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.memo import MISSING
from stepweave.nodes import stored
from stepweave.nodes.visit import Visit
from stepweave.runs import facts, flaws, mint
from stepweave.runs.place import Place, enclosing

T = TypeVar("T")

_DISCARDED = '"$baton:discarded"'


@dataclass(frozen=True)
class Earlier:
    """A node as an earlier attempt left it."""

    visit: Visit
    row: Row

    @property
    def key(self) -> str:
        """The idempotency key of its call."""
        return str(self.row.key or first_key(self.visit.facts.origin, self.visit.place))

    @property
    def tool(self) -> str | None:
        node = self.visit.graph.nodes[self.visit.place.node]
        return node.tool if isinstance(node, ToolNode) else None

    @property
    def result(self) -> str | None:
        """What its call gave, as JSON text. None if the call did not finish, or only its `return_expr` was kept."""
        node = self.visit.graph.nodes[self.visit.place.node]
        plain = isinstance(node, ToolNode) and node.return_expr is None and self.row.status != "recovered"
        text: str | None = self.row.result or (self.row.output if plain else None)
        return text

    def flawed(self) -> bool:
        """Whether something failed in it, though it finished."""
        if self.row.flawed or self.row.status == "recovered":
            return True
        visit = self.visit
        nests = visit.place.node in visit.graph.members or self.tool not in (None, *visit.facts.tools)
        return nests and flaws.under(visit.services.db, visit.place)

    def has_subjects_of(self, visit: Visit) -> bool:
        """Whether its updates went to the records that those of `visit` go to. A sub-flow's other input may differ."""
        both = (self.visit, visit)
        then, now = (mint.of_run(one.services, one.facts, one.plan).subjects for one in both)
        nodes = {written_id(id) for id in with_body(visit.graph, visit.place.node)} & now.keys() & then.keys()
        pairs = (
            (one, then[id].get(state, one)) for id in nodes if id in then for state, one in now.get(id, {}).items()
        )
        return all(one == other for one, other in pairs) or jsonio.same(
            *(stored.run_input(one.services, one.place.run) for one in both)
        )


def with_body(graph: Graph, node: str) -> Iterator[str]:
    """Gives a node and all that are nested in it."""
    yield node
    for member in graph.members.get(node, ()):
        yield from with_body(graph, member)


def only_failed(visit: Visit) -> bool:
    return facts.pins(visit.services, visit.facts).only_failed


def entries(visit: Visit) -> Iterator[Earlier]:
    """Gives the node's own entries, the latest first."""
    return filter(None, (_entry(visit, place) for place in places(visit)))


def forerunners(visit: Visit) -> Iterator[Earlier]:
    """Gives the entries that a sub-flow or an agent may go on from, though its arguments have changed.

    Once a list has grown or shrunk, another item that succeeded at this position may have moved, and need its call.
    """
    for one in entries(visit):
        if one.row.status != "succeeded" or not _displaced(visit, one.visit.place):
            yield one


def _displaced(visit: Visit, before: Place) -> bool:
    if not before.path:
        return False
    (loop, _), (was, index) = (enclosing(one.run, one.path) for one in (visit.place, before))
    if _repeats(visit, loop):
        return False
    pairs = _pairs(visit, loop, was)
    return pairs.resized and index in pairs.left


def places(visit: Visit) -> Iterator[Place]:
    """Gives the node's place in each earlier attempt that had one, the latest first."""
    for run in attempts(visit):
        if (path := _path_in(visit, visit.place.path, run)) is not None:
            yield Place(run, path, visit.place.node)


def with_arguments(visit: Visit, arguments: str, key: str | None = None) -> Iterator[Earlier]:
    """Gives the node's entries for other items that had these arguments and, if it is given, this idempotency key."""
    if not visit.place.path:
        return
    loop = enclosing(visit.place.run, visit.place.path)[0]
    if _repeats(visit, loop):
        return
    digest = hashlib.md5(arguments.encode(), usedforsecurity=False).hexdigest()
    for run in attempts(visit):
        if (outer := _path_in(visit, loop.path, run)) is not None:
            for path in _former_items(visit, loop, Place(run, outer, loop.node)).get((digest, key), ()):
                if found := _entry(visit, Place(run, path, visit.place.node)):
                    yield found


def claim(visit: Visit, key: str) -> bool:
    """Takes an earlier call for this place. Each serves one item, however many now have its arguments."""
    if not visit.place.path:
        return True
    row = visit.services.db.one("retries.claim", run=visit.place.run, key=key, place=visit.place.key)
    return bool(row.place == visit.place.key)


def first_key(origin: str, place: Place) -> str:
    return derived_id(origin, place.key, "call")


def _entry(visit: Visit, place: Place) -> Earlier | None:
    row = visit.services.db.one("retries.entry", **place._asdict(), under=place.under, mark=_DISCARDED)
    return Earlier(Visit(visit.services, place), row) if row else None


def attempts(visit: Visit) -> list[str]:
    """Gives the other runs that have tried the same work, the latest first."""

    def read() -> tuple[list[str], int]:
        rows = visit.services.db.all("retries.attempts", origin=visit.facts.origin)
        return [row.id for row in rows if row.id != visit.place.run], len(rows)

    return _cached(visit, ("attempts", visit.place.run), read)


def _path_in(visit: Visit, path: str, run: str) -> str | None:
    if not path:
        return ""
    loop, index = enclosing(visit.place.run, path)
    if (outer := _path_in(visit, loop.path, run)) is None:
        return None
    before = Place(run, outer, loop.node)
    if _repeats(visit, loop):
        return before.iteration(index)
    equal, left, _ = _pairs(visit, loop, before)
    was = equal.get(index, index if index in left else None)
    return None if was is None else before.iteration(was)


def _repeats(visit: Visit, loop: Place) -> bool:
    """Whether it goes in rounds, which have no items to be known by."""
    node = visit.graph.nodes[loop.node]
    return isinstance(node, Loop) and node.input is None


class _Pairs(NamedTuple):
    equal: dict[int, int]
    """The earlier index of each item that had an equal."""
    left: set[int]
    """The earlier indices that none takes."""
    resized: bool


def _pairs(visit: Visit, loop: Place, before: Place) -> _Pairs:
    def read() -> tuple[_Pairs, int]:
        now, then = (visit.services.db.all("retries.items", run=one.run, loop=one.key) for one in (loop, before))
        indices: dict[str, deque[int]] = defaultdict(deque)
        for index, row in enumerate(then):
            indices[row.digest].append(index)
        equal = {index: indices[row.digest].popleft() for index, row in enumerate(now) if indices[row.digest]}
        return _Pairs(equal, {index for left in indices.values() for index in left}, len(now) != len(then)), len(then)

    return _cached(visit, ("pairs", loop, before), read)


def _former_items(visit: Visit, loop: Place, before: Place) -> dict[tuple[str, str | None], list[str]]:
    """Gives the paths of earlier items by the digest of the node's arguments there, with and without the call's key.

    They are the items that have no equal now. A map's other items follow, because they have no updates or body to
    mix up, unless `only_failed` keeps them.
    """

    def read() -> tuple[dict[tuple[str, str | None], list[str]], int]:
        pairs, node = _pairs(visit, loop, before), visit.place.node
        others = pairs.equal.values() if node == item_node(visit.label) and not only_failed(visit) else ()
        paths = [before.iteration(index) for index in (*sorted(pairs.left), *others)]
        found: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for row in visit.services.db.all("retries.arguments", run=before.run, paths=paths, node=node):
            key = row.key or first_key(visit.facts.origin, Place(before.run, row.path, node))
            found[row.digest, None].append(row.path)
            found[row.digest, key].append(row.path)
        return found, len(paths)

    return _cached(visit, ("former", loop, before, visit.place.node), read)


def items(visit: Visit, before: Place) -> list[Json]:
    """Gives the items that the loop had in an earlier attempt."""
    return [jsonio.loads(row.value) for row in visit.services.db.all("retries.values", run=before.run, loop=before.key)]


def _cached(visit: Visit, key: Hashable, read: Callable[[], tuple[T, int]]) -> T:
    """`read` also gives the number of entries in its value."""
    found: T = visit.services.values.get(key)
    if found is MISSING:
        found, count = read()
        visit.services.values.put(key, found, 100 * count)
    return found
