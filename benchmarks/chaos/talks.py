"""Conversations of numbered messages, the flow that serves them, and the transcript that they must leave."""

from dataclasses import dataclass
from random import Random
from typing import Literal, TypeAlias

from benchmarks.chaos.documents import Object, agent_node, binding
from benchmarks.chaos.oracle import Expected, Run
from benchmarks.chaos.shapes import Agent, Flow, Node

CHANNEL = "line"
ERRAND = Flow("errand", (Node("fetch", "call"),))
"""The agent parks on it. It asks nothing, since a waiting run would let the next turn overtake."""
_AGENT = Agent(((None, ERRAND),), session=True)
_NODES = (Node("note", "call", updates=True), Node("chat", "agent", ("note",), updates=True, agent=_AGENT))

_TOKEN = (
    '.flow_graph_kwargs | (.message | split(" ")[0]) as $n | {at: (.sender + "." + $n), v: ($n | tonumber), saw: []}'
)
FLOW: Object = {
    "kind": "flow",
    "name": "talk",
    "nodes": [
        {
            "id": "note",
            "type": "tool",
            "tool": "work",
            "kwargs": {"node": "note", "kind": "call"},
            "expr": f"{{token: ({_TOKEN})}}",
        },
        {"id": "chat", "inputs": ["note"], **agent_node("chat", _AGENT, ".upstream_outputs.note")},
        {
            "id": "check",
            "type": "tool",
            "tool": "ask",
            "inputs": ["chat"],
            "condition": '.flow_graph_kwargs.message | endswith("asks")',
            "expr": ".flow_graph_kwargs | "
            + '{question: ("why " + .message), channel: .turn.conversation.channel, recipient: .sender}',
        },
    ],
    "return_expr": '["re", .flow_graph_kwargs.message, (.outputs.check.answer | values)] | join(" ")',
    "state_bindings": {node.id: binding(node.id, ".sender") for node in _NODES},
}

Role: TypeAlias = Literal["says", "asks", "answers"]


@dataclass(frozen=True)
class Talk:
    address: str
    roles: tuple[Role, ...]
    """A message that `asks` makes the flow put a question, which the next one `answers`."""

    @property
    def messages(self) -> list[str]:
        return [f"{number} {role}" for number, role in enumerate(self.roles)]

    @property
    def replies(self) -> list[str]:
        texts = self.messages
        by_role = {"says": "re {0}", "asks": "why {0}", "answers": "re {1} {0}"}
        return [by_role[role].format(texts[n], texts[n - 1]) for n, role in enumerate(self.roles)]

    @property
    def expected(self) -> Expected:
        """Of all its runs together, in order."""
        run = Run(FLOW["name"], self.address, Expected())
        for number, role in enumerate(self.roles):
            if role != "answers":
                run.scope(_NODES, f"{self.address}.{number}", number)
        return run.expected


def draw_talk(random: Random, address: str) -> Talk:
    roles: list[Role] = ["says"] * 3
    for _ in range(random.randint(2, 5)):
        roles += ["asks", "answers"] if random.random() < 0.35 else ["says"]
    return Talk(address, tuple(roles))
