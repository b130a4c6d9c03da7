"""Writes a drawn flow as a flow document."""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias, assert_never

from benchmarks.chaos.shapes import TOOL, Agent, Flow, Node, every_node

Object: TypeAlias = dict[str, Any]

_MODEL = "openai:chaos"
STATE = "tally"
DECLARATION = {"schema": {"type": "object"}, "subject_kinds": ["group"], "default_subject_kind": "group"}


def document(flow: Flow) -> Object:
    nodes, edges = _scope(flow.nodes, ".flow_graph_kwargs")
    return {
        "kind": "flow",
        "name": flow.name,
        "nodes": nodes,
        "edges": edges,
        "on_error": {"expr": ".upstream_outputs.error"},
        "state_bindings": {node.id: binding(node.id, ".group") for node in every_node(flow.nodes) if node.updates},
    }


def binding(node: str, key: str) -> Object:
    """Appends to a log, and counts and sums by reading the record and writing it back.

    It has no `op_id` and no guard, so nothing but the engine's commit keeps it from being repeated or lost.
    """
    subject = f'{{target_kind: "app", target_name: "chaos", kind: "group", key: {key}}}'
    update = f"""[
        {{op: "set", path: ["log", "-"], value: (.output | {{step: (.at + "/{node}"), v, saw}})}},
        {{op: "set", path: ["count"], value: (.record.count + 1)}},
        {{op: "set", path: ["sum"], value: (.record.sum + .output.v)}}
    ]"""
    return {"states": [{"state": STATE, "subject_expr": subject, "updates": [{"jq": update}]}]}


def _scope(nodes: Sequence[Node], first: str) -> tuple[list[Object], list[Object]]:
    """`first` is the jq for the first node's token."""
    written: list[Object] = []
    edges: list[Object] = []
    for node in nodes:
        token = _sum_of(node.inputs) if node.inputs else first
        written.append({"id": node.id, **_fields(node, token), **({"wait": {"settled": True}} if node.settled else {})})
        edges += [{"from": source, "to": node.id} for source in node.inputs]
        if node.route:
            edges.append({"from": node.route[0], "route": node.route[1], "to": node.id})
        if node.body:
            body, inner = _scope(node.body, _round(node, token) if node.kind == "while" else ".iterate.item")
            written += body
            edges += [{"from": node.id, "route": "body", "to": node.body[0].id}, *inner]
    return written, edges


def _sum_of(inputs: Sequence[str]) -> str:
    if len(inputs) == 1:
        return f".upstream_outputs.{inputs[0]}"
    arrived = f"[.upstream_outputs | {', '.join(f'.{id}' for id in inputs)} | values]"
    return f"({arrived} | {{at: .[0].at, v: (map(.v) | add), saw: (map(.saw) | add | unique)}})"


def _round(node: Node, token: str) -> str:
    at = f'({token}.at + "/{node.id}:" + (.iterate.iteration | tostring))'
    return f"((.iterate.prior_outputs[-1] // {token}) + {{at: {at}}})"


def _fields(node: Node, token: str) -> Object:
    match node.kind:
        case "call" | "fatal":
            return {"type": "tool", **_work(node, token)}
        case "retried":
            return {"type": "tool", **_work(node, token), "retry": {"max_attempts": 2, "backoff_seconds": 0.1}}
        case "recovered":
            return {"type": "tool", **_work(node, token), "on_error": {"expr": ".upstream_outputs.error"}}
        case "transform":
            return {"type": "transform", "expr": f"{token} | {{at, v: (.v + 1), saw}}"}
        case "ask":
            question = f'{{question: ({{node: "{node.id}", token: {token}}} | tojson)}}'
            return {"type": "tool", "tool": "ask", "expr": question, "return_expr": ".result.answer | fromjson"}
        case "flow":
            called = _sub_flow(node, f'({token} | .at += "/{node.id}")')
            return {"type": "tool", **called, "return_expr": f".result + {{at: {token}.at}}"}
        case "conditional":
            routes = [{"key": "even", "when": f"{token}.v % 2 == 0"}, {"key": "odd", "otherwise": True}]
            return {"type": "conditional", "routes": routes}
        case "agent":
            assert node.agent
            return agent_node(node.id, node.agent, token)
        case "map" if node.agent:
            kwargs = {"model": _MODEL, **_abilities(node.agent)}
            called = {"tool": "agent", "kwargs": kwargs, "expr": _prompt(node.id, node.agent, ".iterate.item")}
            return {"type": "map", **called, **_items(node, token), **_folded(token, "(.result[] | fromjson)")}
        case "map":
            called = _sub_flow(node, ".iterate.item") if node.callee else _work(node, ".iterate.item")
            return {"type": "map", **called, **_items(node, token), **_folded(token)}
        case "loop":
            return {"type": "loop", **_items(node, token), **_folded(token)}
        case "while":
            return {"type": "loop", "while": f".iterate.iteration < {node.items}", **_folded(token)}
        case _:
            assert_never(node.kind)


def agent_node(id: str, agent: Agent, token: str) -> Object:
    call = {"kwargs": {"model": _MODEL}, "expr": _prompt(id, agent, token), "return_expr": ".result | fromjson"}
    return {"type": "agent", **call, **_abilities(agent)}


def _abilities(agent: Agent) -> Object:
    tools = sorted({tool for turn in agent.tools for tool in turn})
    return {"tools": tools} | ({"session_key": "chat"} if agent.session else {})


def _prompt(id: str, agent: Agent, token: str) -> str:
    orders = f'{{node: "{id}", token: {token}, turns: {json.dumps(agent.tools)}, group: .flow_graph_kwargs.group}}'
    return f"{{prompt: ({orders} | tojson)}}"


def _work(node: Node, token: str) -> Object:
    return {"tool": TOOL, "kwargs": {"node": node.id, "kind": node.kind}, "expr": f"{{token: {token}}}"}


def _sub_flow(node: Node, token: str) -> Object:
    """A first node's token is the run's whole input. Its `sender` stays behind, or it would part the sessions."""
    assert node.callee
    return {"tool": node.callee.name, "expr": f"({token} | {{at, v, saw}}) + {{group: .flow_graph_kwargs.group}}"}


def _items(node: Node, token: str) -> Object:
    items = f'[range({node.items}) as $i | {token} | {{at: (.at + "/{node.id}:\\($i)"), v: (.v + $i), saw}}]'
    return {"input": items} | ({"parallel": True, "max_concurrency": node.width} if node.width > 1 else {})


def _folded(token: str, results: str = ".result[]") -> Object:
    v = f"(reduce {results} as $one (0; (. * 7 + $one.v) % 10007))"
    return {"return_expr": f"{{at: {token}.at, v: {v}, saw: [{results}.saw[]]}}"}
