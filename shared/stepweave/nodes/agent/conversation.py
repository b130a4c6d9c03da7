"""An agent's loop: ask the model, make the calls that it wants, and go on until it answers."""

from dataclasses import replace
from functools import cached_property

from stepweave import jsonio, limits
from stepweave.compiler.budget import CORRECTIONS
from stepweave.compiler.cursor import Parked
from stepweave.errors import Fault, Invalid
from stepweave.flow.lowering import AGENT, ModelCall, agent_tools, literal_arguments
from stepweave.flow.model import ToolNode
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.llm import endings, prices
from stepweave.llm.messages import ContextOverflow, Message, Prompt, Reply, Request, ToolCall, ToolResult
from stepweave.nodes import remote
from stepweave.nodes.agent import addressing, asking, budget, earlier_steps, trimming
from stepweave.nodes.agent.answer import Answer
from stepweave.nodes.agent.session import Session
from stepweave.nodes.agent.thread import Thread
from stepweave.nodes.attempt import Attempt
from stepweave.nodes.envelope import storable
from stepweave.nodes.perform import perform
from stepweave.runs import facts
from stepweave.spelling import listed
from stepweave.tools.agent import MODEL_SETTING, Task
from stepweave.tools.builtins import BUILTINS
from stepweave.tools.signature import Signature, flow_signature

_SECONDS_PER_INVOCATION = 30
"""Further calls start for this long, which leaves the last one its whole timeout."""


def converse(attempt: Attempt) -> Json:
    task, node = Task.read(AGENT, attempt.arguments), attempt.node
    if strays := [name for name in task.tools if name not in agent_tools(AGENT, literal_arguments(node))]:
        raise Fault(
            f"An expression cannot add {listed(strays)} to an agent's `tools`. List them in `kwargs`.", "bad_input"
        )
    if not attempt.visit.entry.progress.settled:
        attempt.visit.advance(attempt.progress)  # The journaled steps belong to exactly these arguments.
    attempt.visit.agent = attempt.visit.agent or _Conversation(attempt, task)
    value = attempt.visit.agent.finish()
    if isinstance(node, ModelCall) and node.router:
        return {kind.name: None for kind in node.router.kinds} | value
    return value


class _Conversation:
    def __init__(self, attempt: Attempt, task: Task) -> None:
        self.attempt, self.task, self.visit = attempt, task, attempt.visit
        self.clock, self.thread = attempt.visit.services.clock, Thread(attempt)
        self.answer = None if task.output_schema is None else Answer(task.output_schema, task.tools)
        self.session = None if task.session_key is None else Session.open(self.visit, task.session_key, self.thread)
        self.until, self.started = self.clock() + _SECONDS_PER_INVOCATION, 0.0

    def finish(self) -> Json:
        """After `Suspended`, call it again: it comes back to the call that was under way."""
        while True:
            call = next(iter(self.thread.unanswered()), None)
            try:
                if call and self.answer and self._is_answer(call):
                    if any(result.failed and not self._is_answer(result) for result in self.thread.last_results()):
                        raise Invalid("A call beside this answer failed, which the answer could not know.")
                    return self._ending(self.answer.read(call.arguments or "{}"))
                if not call and (turn := self.thread.last_turn()):
                    whole = "".join(reply.text for reply in turn)
                    return self._ending(self.answer.read(turn[-1].text) if self.answer else whole)
            except Invalid as misfit:
                self._correct(call, str(misfit))
                continue
            if not self.visit.calls:
                self.started = self.clock()
                if self.started > self.until or self.visit.services.backend.closing:
                    raise Parked  # Nothing is awaited, so the wait ends at once, in a new invocation.
            if call:
                self._call_tool(call)
            else:
                self._ask_model()

    def _is_answer(self, part: ToolCall | ToolResult) -> bool:
        return self.answer is not None and part.name == self.answer.tool.name

    def _ending(self, value: Json) -> Json:
        if self.session:
            text = jsonio.dumps(value) if self.answer else value
            self.session.remember([Prompt(self.task.prompt), *self._work(), Reply(text or "(no answer)")])
        return value

    def _work(self) -> list[Message]:
        """Gives what led up to the answer, with the calls that were made beside it."""
        said = [one for one in self.thread.messages if not (isinstance(one, Reply) and one.unfinished)]
        if not self.thread.unanswered():
            return said[: len(said) - len(self.thread.last_turn())]
        results = self.thread.last_results()
        *before, last = said[: len(said) - len(results)]
        assert isinstance(last, Reply)
        return [*before, Reply(last.text, last.calls[: len(results)]), *results] if results else before

    def _correct(self, call: ToolCall | None, problem: str) -> None:
        assert self.answer
        text = f'{problem} Give a corrected answer, as "{self.answer.tool.name}" describes it.'
        message = ToolResult(call.id, call.name, text, failed=True) if call else Prompt(text)
        self.thread.add("correction", None, message, self.clock())
        self._require_patience(problem)

    def _require_patience(self, problem: str = "") -> None:
        if self.thread.corrections > CORRECTIONS:
            failed = f"{CORRECTIONS + 1} replies of the model did not fit the schema."
            raise Fault(f'Node "{self.visit.label}": {failed} {problem}'.strip(), "upstream_error")

    def _ask_model(self) -> None:
        self._require_patience()
        self._require_fewer(Reply, limits.AGENT_TURNS, "turns")
        self.visit.be_at("agent")
        request = Request(
            "",
            [Prompt(self.task.prompt), *self.thread.messages],
            self.task.system,
            self.task.settings.model_dump(exclude_none=True) if self.task.settings else {},
            [self._signature(name) for name in dict.fromkeys(self.task.tools)],
            self.answer.tool if self.answer else None,
            must_answer=self.thread.corrections == CORRECTIONS,
            first_choice=self.task.model or self.visit.services.providers.setting(MODEL_SETTING),
        )
        halvings = sum(isinstance(one, Reply) and one.finish_reason == "context_window" for one in request.messages)
        with asking.reserving(self.attempt, self.task, sent := self._with_session(request, halvings), self._step):
            step = self._step
            while True:
                try:
                    model, response = asking.ask(self.attempt, self.task, sent, step, self.started)
                    break
                except ContextOverflow:
                    if (shorter := self._with_session(request, halvings := halvings + 1)) == sent:
                        raise
                    sent, step = shorter, derived_id(step, "shorter")
            calls = sorted(response.reply.calls, key=self._is_answer)  # An answer ends it.
            reply = replace(response.reply, calls=calls)
            self.thread.add_reply(model, replace(response, reply=reply), self.started)
        budget.enforce(self.visit)
        if reply.finish_reason != "context_window" or self._with_session(request, halvings + 1) == sent:
            endings.require_finished(model, reply)

    def _with_session(self, request: Request, halvings: int) -> Request:
        if not self.session:
            return request
        window = prices.context_window(self.visit.services.providers, asking.models_of(self.visit, self.task)[0])
        return trimming.with_session(request, self.session.exchanges, window, halvings)

    def _call_tool(self, call: ToolCall) -> None:
        """Whatever goes wrong with the call goes back to the model."""
        self._require_fewer(ToolResult, limits.AGENT_TOOL_CALLS, "tool calls")
        if self.session and not self.visit.calls:
            self.session.begin(Prompt(self.task.prompt))
        started, progress, turn = self.started, self.attempt.progress, len(self.thread.messages)
        repeated = earlier_steps.matching(self._earlier_calls, call, self.thread.messages)
        key = repeated.key if repeated else None
        if repeated and repeated.result is not None and call.name in self.task.tools:
            return self.thread.add("tool", call.name, ToolResult(call.id, call.name, repeated.result), started, key)
        try:
            if call.name not in self.task.tools:
                raise Invalid(f'There is no tool "{call.name[:80]}". There are {listed(self.task.tools)}.')
            if not isinstance(arguments := jsonio.parse(call.arguments or "{}", "The arguments"), dict):
                raise Invalid("The arguments must be an object.")
            seconds = self.attempt.node.timeout_seconds
            node = ToolNode.model_construct(id=self.visit.label, type="tool", tool=call.name, timeout_seconds=seconds)
            own = replace(progress, turn=turn, awaiting=progress.awaiting if progress.turn == turn else None)
            if call.name in addressing.TOOLS and not own.awaiting:
                arguments = addressing.addressed(self.visit, arguments, any_recipient=self.task.any_recipient)
            value = perform(Attempt(self.visit, node, arguments, own, key or self._step))
            text = storable(value, "The result")
            result = ToolResult(call.id, call.name, value if isinstance(value, str) else text)
        except (Fault, Invalid) as error:
            kind = error.kind if isinstance(error, Fault) else "bad_input"
            result = ToolResult(call.id, call.name, f"The call failed ({kind}): {str(error)[:2000]}", failed=True)
        self.thread.add("tool", call.name, result, started, key)

    @property
    def _step(self) -> str:
        return derived_id(self.thread.id, str(len(self.thread.messages)))

    @cached_property
    def _earlier_calls(self) -> list[earlier_steps.EarlierCall]:
        return (
            earlier_steps.tool_calls(self.visit)
            if self.visit.facts.reuses and not self.attempt.progress.handling
            else []
        )

    def _require_fewer(self, kind: type[Message], most: int, what: str) -> None:
        if self.thread.count(kind) >= most:
            raise Fault(f'The agent "{self.visit.label}" has not answered within the limit of {most} {what}.', "limit")

    def _signature(self, name: str) -> Signature:
        services, known = self.visit.services, self.visit.services.tools.signatures | BUILTINS
        if served := remote.pinned(self.visit, name):
            return served.signature
        if name in addressing.TOOLS and not self.task.any_recipient:
            return addressing.without_choices(known[name])
        if name in known:
            return known[name]
        if version := facts.pins(services, self.visit.facts).flows.get(name):
            return flow_signature(facts.version(services, version).plan.flow)
        raise Fault(f'There is no tool or flow "{name}". Define the tool, or save a flow of that name.', "not_found")
