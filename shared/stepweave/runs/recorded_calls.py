"""Reads from the journal what a run's tools, models and people did, as the entries of a flow test."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from stepweave import jsonio
from stepweave.compiler.plan import Plan
from stepweave.db.session import Row
from stepweave.errors import Invalid
from stepweave.flow.lowering import AGENT
from stepweave.flow.model import Object, ToolNode
from stepweave.jsonio import Json
from stepweave.llm import messages, schemas
from stepweave.llm.messages import Reply, ToolCall, ToolResult
from stepweave.runs.facts import RunFacts
from stepweave.runs.failure import Failure
from stepweave.runs.mocks import address
from stepweave.runs.place import FLOW_HANDLER, Place
from stepweave.runs.services import Services

_FAILED_CALL = re.compile(r"The call failed \((\w+)\): (.*)", re.DOTALL)
_ASKED: dict[str, Object] = {"exhausted": {"exhausted": True}}


class RecordedCalls:
    def __init__(self, services: Services, run: RunFacts, plan: Plan, began: datetime | None, *, priced: bool) -> None:
        """With `began`, each entry says when it ended."""
        self._plan, self._began, self._priced = plan, began, priced
        self.tools: dict[str, list[Object]] = {}
        self.models: list[Object] = []
        self.answers: list[Object] = []
        self.made: dict[str, list[Object]] = {}
        """The arguments of each tool's calls."""
        self._threads: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(dict)
        for step in services.db.all("recording.steps", run=run.id):
            self._threads[step.path, step.node].setdefault(step.thread, []).append(step)
        self._asks: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for ask in services.db.all("recording.asks", run=run.id):
            self._asks[ask.path, ask.node].append(ask)
        rows = services.db.all("recording.journal", run=run.id)
        self._routes = {(row.path, row.node): row.routes for row in rows}
        for row in rows:
            self._node(row, {"at": address(Place(run.id, row.path, row.node))})

    def _node(self, row: Row, where: Object) -> None:
        graph = self._plan.graph
        node, asks = graph.nodes.get(row.node), self._asks[row.path, row.node]
        failure = _failure(row.error) if row.error else None
        threads = list(self._threads[row.path, row.node].values())
        if row.handler_input:
            fired = {source: self._routes.get((row.path, source), ()) for source in graph.inputs.get(row.node, ())}
            handler = self._plan.flow.on_error if row.node == FLOW_HANDLER else graph.handler_of(row.node, fired)
            if handler and (call := graph.handler_call(handler)):
                shaped = bool(handler.node and getattr(graph.nodes[handler.node], "return_expr", None))
                steps = threads.pop() if call.tool == AGENT and threads else []
                failed = failure if row.status == "failed" else None
                self._call(row, where | {"handler": True}, call.tool, row.handler_input, failed, shaped, steps)
        if row.input and isinstance(node, ToolNode):
            steps = threads[0] if threads else []
            self._call(row, where, node.tool, row.input, failure, node.return_expr is not None, steps)
        for ask in asks:
            did = {"answer": jsonio.loads(ask.answer)} if ask.answer else _ASKED.get(ask.status, {"nobody": True})
            self.answers.append(where | did | ({} if "nobody" in did else self._when(ask.closed_at)))

    def _call(
        self, row: Row, where: Object, tool: str, text: str, failure: Object | None, shaped: bool, steps: list[Row]
    ) -> None:
        arguments, asks = jsonio.loads(text), self._asks[row.path, row.node]
        said = {key: arguments[key] for key in ("system", "prompt") if key in arguments}
        self.made.setdefault(tool, []).append(said if tool == AGENT else arguments)
        # A result that was not stored is stood in for by what `return_expr` made of it.
        ended = failure or (row.output and {"node_output" if shaped else "result": jsonio.loads(row.output)})
        if (result := row.handler_result if "handler" in where else row.result) is not None:
            ended, failure = {"result": jsonio.loads(result)}, None
        if tool == AGENT:
            self._conversation(where, arguments, steps)
            if failure:
                self.models.append(where | failure | self._when(row.ended_at))
            elif ended and not steps:  # It was taken over from an earlier run.
                self.models.append(where | {"output" if arguments.get("output_schema") else "text": _only(ended)})
        elif ended and tool != "sleep" and (tool != "ask" or not asks or asks[-1].error):
            self.tools.setdefault(tool, []).append(where | ended | self._when(row.ended_at))

    def _conversation(self, where: Object, arguments: Object, steps: list[Row]) -> None:
        tools, schema = arguments.get("tools") or (), arguments.get("output_schema")
        wanted: list[ToolCall] = []
        for step in steps:
            message = messages.read(jsonio.loads(step.message))
            if isinstance(message, Reply):
                wanted = list(message.calls)
                if message.unfinished and not step.attempt:  # It failed an earlier run, not this one.
                    continue
                did = _reply(message, tools, schema if step is steps[-1] else None)
                cost = {"cost_usd": step.cost_usd} if self._priced and step.cost_usd else {}
                self.models.append(where | did | cost | self._when(step.ended_at))
            elif isinstance(message, ToolResult) and wanted:
                given = _object(wanted.pop(0).arguments)
                if step.kind == "tool" and message.name in tools and isinstance(given, dict):
                    self.made.setdefault(message.name, []).append(given)
                    if message.name not in ("ask", "sleep"):
                        entry = where | _tool_result(message) | self._when(step.ended_at)
                        self.tools.setdefault(message.name, []).append(entry)

    def _when(self, moment: datetime | None) -> Object:
        if self._began is None or moment is None:
            return {}
        return {"ends_at": max(0.001, round((moment - self._began).total_seconds(), 3))}


def _reply(reply: Reply, tools: Collection[str], schema: Object | None) -> Object:
    """`schema` is the output schema, if this is the agent's last reply."""
    calls = [{"tool": one.name, "arguments": _object(one.arguments)} for one in reply.calls]
    did: Object = {"calls": calls} if calls else {"text": reply.text}
    if reply.unfinished or reply.finish_reason == "paused":
        return did | {"finish_reason": reply.finish_reason}
    if schema and not schemas.as_object(schema)[1] and len(calls) <= 1:
        answers = [one.arguments for one in reply.calls if one.name not in tools] if calls else [reply.text]
        if answers and answers[0] and isinstance(value := _object(answers[0]), dict):
            return {"output": value}
    return did


def _failure(text: str) -> Object:
    failure = Failure.read(text)
    payload = {} if failure.payload is None else {"payload": failure.payload}
    return {"error": {"kind": failure.kind, "message": failure.message, "type": failure.type, **payload}}


def _tool_result(message: ToolResult) -> Object:
    if message.failed and (found := _FAILED_CALL.fullmatch(message.content)):
        return {"error": {"kind": found[1], "message": found[2]}}
    with suppress(Invalid):
        return {"result": jsonio.parse(message.content, "The result")}
    return {"result": message.content}


def _object(text: str) -> Object | str:
    """What the model wrote stays text unless it is an object."""
    with suppress(Invalid):
        if isinstance(value := jsonio.parse(text or "{}", "The arguments"), dict):
            return value
    return text


def _only(entry: Object) -> Json:
    return next(iter(entry.values()))
