"""Random flows, as plain values.

Every node but a conditional turns a token `{at, v, saw}` into another. `at` names the run and iteration, `v` is a
number that depends on all that came before, and `saw` holds the nonces of the nearest calls and asks upstream.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "call", "retried", "recovered", "fatal", "transform", "ask", "flow", "conditional", "map", "loop", "while", "agent"
]

TOOL = "work"

_FIRST: dict[Kind, int] = {"call": 12, "transform": 3, "ask": 3, "flow": 3, "retried": 1, "recovered": 1, "agent": 3}
_LATER: dict[Kind, int] = _FIRST | {"conditional": 3, "map": 3, "loop": 2, "while": 1}
_DEEPEST_BODY = 2
_FLOWS_PER_LEVEL = 4


@dataclass(frozen=True)
class Node:
    id: str
    kind: Kind
    inputs: tuple[str, ...] = ()
    """The nodes whose tokens it adds up. Without any, it is the first of its scope."""
    route: tuple[str, str] | None = None
    """A conditional, and the route that must have fired."""
    settled: bool = False
    updates: bool = False
    items: int = 0
    width: int = 1
    """How many items may be under way at once."""
    body: tuple["Node", ...] = ()
    callee: "Flow | None" = None
    agent: "Agent | None" = None
    """What an agent does, or each item of a map of agents."""


@dataclass(frozen=True)
class Agent:
    turns: tuple[tuple["Flow | None", ...], ...]
    """What the model calls in each turn before it answers: a sub-flow, or for None the tool."""
    session: bool

    @property
    def tools(self) -> list[list[str]]:
        return [[callee.name if callee else TOOL for callee in turn] for turn in self.turns]


@dataclass(frozen=True)
class Flow:
    name: str
    nodes: tuple[Node, ...]
    """Each after its inputs. The last gives the result."""


def draw_flows(random: Random, roots: int) -> tuple[list[Flow], list[Flow]]:
    """Two levels of sub-flows, each before its callers, and the flows to start."""
    leaves = [Flow(f"leaf{n}", _Drawing(random, []).scope(2, 1)) for n in range(_FLOWS_PER_LEVEL)]
    middle = [Flow(f"middle{n}", _Drawing(random, leaves).scope(3, 1)) for n in range(_FLOWS_PER_LEVEL)]
    flows = []
    for n in range(roots):
        nodes = _Drawing(random, leaves + middle).scope(random.randint(3, 8), 0)
        if random.random() < 0.1:
            nodes += (Node("fatal", "fatal", (nodes[-1].id,)),)
        flows.append(Flow(f"root{n}", nodes))
    return leaves + middle, flows


def every_node(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from every_node(node.body)


def _without_sessions(node: Node) -> Node:
    """Takes them from a parallel loop or map, where the checker refuses them. Its sub-flows keep theirs."""
    agent = replace(node.agent, session=False) if node.agent else None
    return replace(node, agent=agent, body=tuple(map(_without_sessions, node.body)))


class _Drawing:
    def __init__(self, random: Random, callees: Sequence[Flow]) -> None:
        self._random, self._callees = random, callees
        self._ids = (f"n{number}" for number in count())

    def scope(self, size: int, depth: int) -> tuple[Node, ...]:
        """Any DAG with one first and one last node, both of which always run."""
        random, nodes = self._random, [self._node(_FIRST, (), depth)]
        while len(nodes) < size:
            sources = [node.id for node in nodes if node.kind != "conditional"]
            inputs = sources[-1:] if random.random() < 0.55 else random.sample(sources, min(len(sources), 2))
            node = self._node(_LATER, tuple(inputs[: random.randint(1, 2)]), depth)
            nodes.append(replace(node, settled=len(node.inputs) > 1 and random.random() < 0.5))
            if node.kind == "conditional":
                nodes += [replace(self._node(_FIRST, node.inputs, depth), route=(node.id, k)) for k in ("even", "odd")]
        read = {id for node in nodes for id in node.inputs}
        ends = [node.id for node in nodes if node.id not in read and node.kind != "conditional"]
        if routed := any(node.route for node in nodes):
            ends.append(nodes[0].id)
        if len(ends) > 1:
            nodes.append(replace(self._node(_FIRST, tuple(ends), depth), settled=routed))
        return tuple(nodes)

    def _node(self, weights: dict[Kind, int], inputs: tuple[str, ...], depth: int) -> Node:
        random = self._random
        barred = {*(() if self._callees else ("flow",)), *(("loop", "while") if depth >= _DEEPEST_BODY else ())}
        kinds = [kind for kind in weights if kind not in barred]
        (kind,) = random.choices(kinds, [weights[kind] for kind in kinds])
        updates = kind not in ("conditional", "recovered") and random.random() < 0.25
        node = Node(next(self._ids), kind, inputs, updates=updates)
        if kind == "flow" or (kind == "map" and self._callees and random.random() < 0.2):
            node = replace(node, callee=random.choice(self._callees))
        elif kind == "agent" or (kind == "map" and random.random() < 0.3):
            node = replace(node, agent=self._agent())
        if kind in ("loop", "while"):
            node = replace(node, body=self.scope(random.randint(1, 3), depth + 1))
        if kind in ("map", "loop", "while"):
            items = random.randint(2, 3 if node.body or node.callee or node.agent else 8)
            node = replace(node, items=items, width=1 if kind == "while" else random.randint(1, items))
        return _without_sessions(node) if node.width > 1 else node

    def _agent(self) -> Agent:
        random = self._random

        def callee() -> Flow | None:
            return random.choice(self._callees) if self._callees and random.random() < 0.3 else None

        turns = tuple(tuple(callee() for _ in range(random.randint(1, 2))) for _ in range(random.randint(0, 2)))
        return Agent(turns, session=random.random() < 0.7)
