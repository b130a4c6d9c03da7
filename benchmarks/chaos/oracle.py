"""What a drawn flow must do, worked out with no part of the engine and no jq."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import assert_never

from benchmarks.chaos.shapes import TOOL, Agent, Flow, Node


@dataclass(frozen=True)
class Exchange:
    session: str | None
    turns: list[str]
    """The steps of its model calls."""


@dataclass
class Expected:
    """Steps are named `AT/NODE`."""

    status: str = "succeeded"
    v: int = 0
    calls: dict[str, int] = field(default_factory=dict)
    """The `v` that each call of the tool or the model is given."""
    asks: dict[str, int] = field(default_factory=dict)
    updates: dict[str, int] = field(default_factory=dict)
    exchanges: dict[str, Exchange] = field(default_factory=dict)
    sub_flows: int = 0


def mixed(step: str, v: int) -> int:
    """What the tool, and a person who is asked, make of a number."""
    return zlib.crc32(f"{step} {v}".encode()) % 10007


def expect(flow: Flow, at: str, v: int, sender: str) -> Expected:
    expected = Expected("failed" if flow.nodes[-1].kind == "fatal" else "succeeded")
    expected.v = Run(flow.name, sender, expected).scope(flow.nodes, at, v)
    return expected


@dataclass(frozen=True)
class Run:
    """Works through one flow's nodes, and notes in `expected` what they do."""

    flow: str
    sender: str
    expected: Expected

    def scope(self, nodes: Sequence[Node], at: str, first: int) -> int:
        outputs: dict[str, int] = {}
        for node in nodes:
            arrived = [outputs[id] for id in node.inputs if id in outputs]
            if len(arrived) < (1 if node.settled else len(node.inputs)):
                continue
            if node.route and outputs.get(node.route[0]) != ("even", "odd").index(node.route[1]):
                continue
            outputs[node.id] = self._output(node, f"{at}/{node.id}", sum(arrived) if node.inputs else first)
            if node.updates:
                self.expected.updates[f"{at}/{node.id}"] = outputs[node.id]
        return outputs[nodes[-1].id]

    def _output(self, node: Node, step: str, v: int) -> int:
        match node.kind:
            case "call" | "retried" | "recovered" | "fatal":
                return self._call(step, v)
            case "ask":
                self.expected.asks[step] = v
                return mixed(step, v)
            case "transform":
                return v + 1
            case "conditional":
                return v % 2
            case "flow":
                return self._inside(node, step, v)
            case "agent":
                assert node.agent
                return self._exchange(node.agent, step, v)
            case "map" | "loop" | "while":
                results: list[int] = []
                for index in range(node.items):
                    given = results[-1] if results and node.kind == "while" else v + index
                    results.append(self._inside(node, f"{step}:{index}", given))
                return reduce(lambda total, one: (total * 7 + one) % 10007, results, 0)
            case _:
                assert_never(node.kind)

    def _inside(self, node: Node, at: str, v: int) -> int:
        if node.callee:
            return self._sub_flow(node.callee, at, v)
        return self.scope(node.body or [Node(node.id, "agent" if node.agent else "call", agent=node.agent)], at, v)

    def _call(self, step: str, v: int) -> int:
        self.expected.calls[step] = v
        return mixed(step, v)

    def _sub_flow(self, callee: Flow, at: str, v: int) -> int:
        self.expected.sub_flows += 1
        return replace(self, flow=callee.name).scope(callee.nodes, at, v)

    def _exchange(self, agent: Agent, step: str, v: int) -> int:
        """Each turn of the model is given the sum of the prompt's number and all results so far."""
        turns = [f"{step}/turn{number}" for number in range(len(agent.turns) + 1)]
        self.expected.exchanges[step] = Exchange(f"{self.flow} {self.sender}" if agent.session else None, turns)
        for turn, callees in zip(turns, agent.turns, strict=False):
            said = self._call(turn, v)
            for index, callee in enumerate(callees):
                at, given = f"{turn}:{index}", said + index
                v += self._sub_flow(callee, at, given) if callee else self._call(f"{at}/{TOOL}", given)
        return self._call(turns[-1], v)
