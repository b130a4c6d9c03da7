"""Stands in for tools and models, and notes every call."""

import threading
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, NoReturn

from stepweave import jsonio, limits
from stepweave.errors import Fault, Invalid
from stepweave.flow.lowering import AGENT
from stepweave.ids import new_id
from stepweave.jsonio import Json
from stepweave.llm.messages import Reply, Request, Response, ToolCall
from stepweave.nodes.agent.answer import Answer
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.perform import is_flow
from stepweave.runs import facts, start
from stepweave.runs.mocks import Shaped, address
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.testing.cases import Case, ModelEntry, ToolEntry
from stepweave.testing.clock import FakeClock
from stepweave.testing.matching import shown
from stepweave.testing.outcome import Call
from stepweave.testing.script import E, Script
from stepweave.tools.define import Tool
from stepweave.tools.http.request import Request as HttpRequest
from stepweave.tools.http.status import status_fault
from stepweave.tools.invoke import invoke
from stepweave.tools.question import Question
from stepweave.tools.send import Send
from stepweave.tools.sleep import Sleep

_ARGUMENTS: dict[str, Any] = {"ask": Question, "http": HttpRequest, "send": Send, "sleep": Sleep}
_HARMLESS = ("ask", "send", "sleep")


class CaseMocks:
    def __init__(self, case: Case, functions: Mapping[str, Tool[..., Any]], clock: FakeClock) -> None:
        self._tools = {name: Script(entries) for name, entries in case.tools.items()}
        self._models = Script(case.models, lambda entry: entry.has("calls") or entry.finish_reason == "paused")
        self._functions, self._clock = functions, clock
        self._lock = threading.RLock()
        self.calls: dict[str, Call] = {}
        """By idempotency key."""
        self.asking: dict[Place, Call] = {}
        """The latest `ask` of each place."""
        self.problems: list[str] = []

    def call(self, attempt: Attempt, real: Callable[[Attempt], Json]) -> Json:
        name = attempt.node.tool
        call = self._noted(attempt, name)
        if not attempt.progress.awaiting and (name in self._tools or name in self._functions or name == "http"):
            _check_arguments(attempt)
            if function := self._functions.get(name):
                return invoke(function, attempt.arguments, attempt.context, attempt.seconds)
            if entry := self.pick(self._tools.get(name, Script([])), call):
                return self._result(attempt, entry)
            if name not in _HARMLESS:
                self._refuse(f'No entry of `tools.{name}` fits the call at "{call.at}" with {shown(call.arguments)}.')
        if name == "send":
            _check_arguments(attempt)
            return {"outcome": "sent"}
        if name == "ask":  # A test has no channels.
            _check_arguments(attempt)
            self.asking[attempt.visit.place] = call
            return real(replace(attempt, arguments=attempt.arguments | {"channel": None, "recipient": None}))
        return real(attempt)

    def reply(self, attempt: Attempt, request: Request) -> Response:
        call = self._noted(attempt, AGENT)
        if not (entry := self.pick(self._models, call, call.arguments | {"model": request.model})):
            prompt = shown(call.arguments.get("prompt"))
            self._refuse(f'No entry of `models` fits the call at "{call.at}" with the prompt {prompt}.')
        if entry.has("output") and not request.output:
            self._refuse(f'The agent at "{call.at}" has no `output_schema`. Give its entry of `models` a `text`.')
        self._play(attempt, entry, attempt.seconds)
        calls = [
            ToolCall(
                new_id(), one.tool, one.arguments if isinstance(one.arguments, str) else jsonio.dumps(one.arguments)
            )
            for one in entry.calls
        ]
        text = Answer(attempt.arguments["output_schema"], ()).write(entry.output) if entry.has("output") else entry.text
        reply = Reply(text, finish_reason=entry.finish_reason or ("tool_call" if calls else "stop"))
        return Response(reply if reply.unfinished else replace(reply, calls=calls), 0, 0, entry.cost_usd)

    def pick(self, script: Script[E], call: Call, arguments: Json = None) -> E | None:
        try:
            with self._lock:
                return script.next(call, arguments)
        except Invalid as error:
            self.problems.append(str(error))
            return None

    def _result(self, attempt: Attempt, entry: ToolEntry) -> Json:
        name = attempt.node.tool
        self._play(attempt, entry, limits.RUN_SECONDS if is_flow(attempt.visit, name) else attempt.seconds)
        if entry.has("node_output"):
            return deepcopy(entry.node_output) if attempt.key else Shaped(deepcopy(entry.node_output))
        if name != "http":
            return deepcopy(entry.result)
        response: Json = {"status": 200, "headers": {}, "body": None}
        if not isinstance(entry.result, dict) or not entry.result.keys() <= response.keys():
            self._refuse("A `result` of `tools.http` is an object with any of `status`, `headers` and `body`.")
        response |= deepcopy(entry.result)
        if not isinstance(headers := response["headers"], dict):
            self._refuse("The `headers` in a `result` of `tools.http` are an object.")
        response["headers"] = {header.lower(): str(value) for header, value in headers.items()}
        if isinstance(status := response["status"], int) and status >= 400:
            raise status_fault(f"The mock answered with status {status}.", response)
        return response

    def _play(self, attempt: Attempt, entry: ToolEntry | ModelEntry, timeout: float) -> None:
        """Takes the entry's time, and raises its error."""
        self._clock.sleep(limits.RUN_SECONDS if entry.has("hangs") else min(entry.seconds, timeout))
        if entry.seconds > timeout:
            late = f'The tool "{attempt.node.tool}" did not finish within its `timeout_seconds` ({timeout:g}).'
            raise Fault(late, "timed_out")
        self._clock.sleep(entry.ends_at - self._clock.elapsed)
        if entry.has("error"):
            fault = Fault(entry.error.message, entry.error.kind, entry.error.payload)
            fault.type = entry.error.type
            raise fault

    def _noted(self, attempt: Attempt, tool: str) -> Call:
        visit, progress = attempt.visit, attempt.progress
        at, key = _whole_address(visit.services, visit.place), attempt.context.idempotency_key
        call = Call(tool, visit.label, at, progress.handling, deepcopy(attempt.arguments))
        with self._lock:
            call = self.calls.setdefault(key, call)
            call.attempts = 1 if attempt.key else max(call.attempts, progress.attempt)
        return call

    def _refuse(self, problem: str) -> NoReturn:
        self.problems.append(problem)
        raise Fault(problem, "bad_input")


def _whole_address(services: Services, place: Place) -> str:
    caller = facts.run_facts(services, place.run).caller
    return f"{_whole_address(services, caller)}/{address(place)}" if caller else address(place)


def _check_arguments(attempt: Attempt) -> None:
    """A mock refuses what the real tool would."""
    services, name = attempt.visit.services, attempt.node.tool
    if name in _ARGUMENTS:
        _ARGUMENTS[name].read(name, attempt.arguments)
    elif tool := services.tools.tools.get(name):
        tool.bind(deepcopy(attempt.arguments), attempt.context)
    elif version := facts.pins(services, attempt.visit.facts).flows.get(name):
        try:
            start.checked_input(facts.version(services, version).plan.flow, attempt.arguments)
        except Invalid as error:
            raise Fault(str(error), "bad_input") from None
