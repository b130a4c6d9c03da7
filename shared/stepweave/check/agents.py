"""Rules about agents, and about the kinds of a router."""

import re
from collections import Counter
from collections.abc import Iterator

from stepweave.check import model_settings
from stepweave.errors import Finding
from stepweave.flow.graph import Graph, handlers
from stepweave.flow.lowering import AGENT, agent_tools, literal_arguments, verdict_schema, written_id
from stepweave.flow.model import Iterating, Object, Router, ToolNode
from stepweave.flow.schemas import schema_fault
from stepweave.flow.slots import where
from stepweave.spelling import did_you_mean, listed
from stepweave.tools.agent import model_name, titled

_PLACEHOLDERS = ("{flow_run_id}", "{node_id}")


def _calls(graph: Graph) -> list[tuple[str | None, Object]]:
    """Gives the literal arguments of each call of `agent`, with its node."""
    calls: list[tuple[str | None, Object]] = [
        (node.id if node else None, handler.kwargs or {})
        for node, _, handler in handlers(graph.flow)
        if handler.tool == AGENT
    ]
    return calls + [
        (written_id(id), literal_arguments(node))
        for id, node in graph.nodes.items()
        if isinstance(node, ToolNode) and node.tool == AGENT
    ]


def arguments(graph: Graph) -> Iterator[Finding]:
    routers = {node.id for node in graph.flow.nodes if isinstance(node, Router)}
    for node, given in _calls(graph):
        for slot, problem in _problems(given):
            if slot != "output_schema" or node not in routers:
                yield Finding("bad_agent", f"{where(node, slot)} cannot be used: {problem}.", node)


def ignored_settings(graph: Graph) -> Iterator[Finding]:
    """Warns of settings that are left out of a model's requests."""
    for node, given in _calls(graph):
        for _, model in _models(given):
            settings = given.get("settings")
            if (
                isinstance(model, str)
                and isinstance(settings, dict)
                and (names := model_settings.ignored(model, settings))
            ):
                problem = f'has {listed(names)}, which "{model[:80]}" does not take and is not sent'
                yield Finding("ignored_setting", f"{where(node, 'settings')} {problem}.", node)


def _models(given: Object) -> list[tuple[str, object]]:
    return [("model", given.get("model")), *(("fallback_models", one) for one in _list(given.get("fallback_models")))]


def _problems(given: Object) -> Iterator[tuple[str, str]]:
    for slot, model in _models(given):
        try:
            if (
                isinstance(model, str)
                and model_name(model).startswith("bedrock:")
                and given.get("transport") == "batch"
            ):
                yield slot, 'only Anthropic and OpenAI take batches. Remove `"transport": "batch"`'
        except ValueError as error:
            yield slot, str(error)
    try:
        if isinstance(schema := given.get("output_schema"), dict):
            titled(schema)
    except ValueError as error:
        yield "output_schema", str(error)
    if isinstance(key := given.get("session_key"), str):
        for unknown in [one for one in re.findall(r"\{[^{}]*\}", key) if one not in _PLACEHOLDERS][:1]:
            known = f"{unknown[:80]} is not filled in, only {' and '.join(_PLACEHOLDERS)} are"
            example = "{session_key: .flow_graph_kwargs.user}"
            yield "session_key", f"{known}. Remove the key, and give it from `expr`, such as `{example}`"
    if AGENT in agent_tools(AGENT, given):
        yield "tools", 'an agent cannot call "agent". Save the inner agent as a flow, and name that'


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def places(graph: Graph) -> Iterator[Finding]:
    for id in graph.order:
        loops = [loop for outer in graph.lineage(id)[1:] if isinstance(loop := graph.nodes[outer], Iterating)]
        calls = [graph.nodes[id], *map(graph.handler_call, graph.possible_handlers(id))] if loops else []
        node = written_id(id)
        for given in (literal_arguments(call) for call in calls if isinstance(call, ToolNode) and call.tool == AGENT):
            if given.get("session_key") is not None and (wide := [loop for loop in loops if loop.parallel]):
                problem = f'is in the parallel loop "{written_id(wide[0].id)}", whose items would share one session'
                yield Finding("bad_agent", f"{where(node, 'session_key')} {problem}. Remove one of the two.", node)
            if given.get("transport") == "batch" and not loops[0].parallel:
                problem = (
                    f'is "batch", but "{written_id(loops[0].id)}" is sequential, so each item would wait for a batch'
                )
                yield Finding("bad_agent", f"{where(node, 'transport')} {problem}. Make it parallel.", node)


def kinds(graph: Graph) -> Iterator[Finding]:
    for router in (node for node in graph.flow.nodes if isinstance(node, Router)):
        names = Counter(kind.name for kind in router.kinds)
        problems = [
            f'{times} kinds are named "{name}". Give each its own.' for name, times in names.items() if times > 1
        ]
        problems += [
            f'the turn field "{name}" is named like a kind, which it would hide in the verdict. Rename one.'
            for name in router.turn_fields
            if name in names
        ]
        problems += [
            f'the kind "{kind.name}" has the field "text", which every item has already. Remove it.'
            for kind in router.kinds
            if "text" in kind.fields
        ]
        problems += [
            f'route "{row.key}" is for the kind "{row.kind[:80]}", which is not one of `kinds`.'
            + (did_you_mean(row.kind, names) or f" Use one of {listed(names)}.")
            for row in router.routes
            if row.kind is not None and row.kind not in names
        ]
        yield from (Finding("bad_routes", f'Node "{router.id}": {problem}', router.id) for problem in problems)
        if fault := schema_fault(verdict_schema(router)):
            message = f'Node "{router.id}": `fields` and `turn_fields` must be JSON Schema `properties`: {fault}.'
            yield Finding("schema", message, router.id)


RULES = (arguments, places, kinds)
