"""What the endpoint's tools do, for one caller."""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stepweave import jsonio, wire
from stepweave.access import inbox, reach
from stepweave.access.principal import Principal, Role
from stepweave.documents import Document
from stepweave.errors import Forbidden
from stepweave.flow.model import Object
from stepweave.runs import asks, control, facts, start, views
from stepweave.runs.asks import Ask
from stepweave.runs.services import Services
from stepweave.runs.waiting import LONGEST_WAIT, Later
from stepweave.states import catalog, reading
from stepweave.states.model import Subject

_ROOM = {"most": 500_000, "budget": 500_000}
"""An answer holds each value twice, once of them escaped, and must stay inside a Lambda's 6 MB."""
_MOST_ASKS = 20
_OF_AN_ASK = ("id", "node", "question", "format", "options", "schema", "data", "attempts_left", "deadline")
"""Not its `link`, which answers without a key."""
_FOR_A_PERSON = (
    "A person must approve this, and you cannot. Tell the user that it waits for approval, and use stepweave_read_run "
    "later to learn the outcome."
)

Wait = Annotated[float, Field(ge=0, description="How long to wait for the run to end or to need something, up to 25.")]
RunId = Annotated[str, Field(description="The run's id.")]


@dataclass(frozen=True)
class Outcome:
    value: Object
    failed: bool = False


@dataclass(frozen=True)
class Caller:
    services: Services
    who: Principal
    since: float = field(default_factory=time.monotonic)

    def own_run(self, run: str) -> str:
        reach.require_run(self.services, self.who, run)
        return run

    def report(self, run: str, seconds: float, *, nodes: bool = False) -> Later[Outcome]:
        """Gives the run once it has ended or is waiting, or when `seconds` since the request's start are up."""
        left = self.since + min(seconds, LONGEST_WAIT) - time.monotonic()
        return Later(run, left, partial(self.read, run, nodes=nodes))

    def read(self, run: str, *, nodes: bool = False) -> Outcome:
        services = self.services
        view = views.run_view(services, run, _ROOM)
        told: Object = {"run": view.id, "flow": view.flow, "status": view.status}
        if view.status == "succeeded":
            told |= {"result_url": view.result_url} if view.result_url else {"result": view.result}
        elif view.error:
            told["error"] = view.error
        elif view.ended_at is None:
            found = asks.list_asks(services, run=run, status="open", limit=_MOST_ASKS).items
            told["asks"] = [self._described(ask) for ask in found]
        if nodes:
            told["nodes"] = view.nodes
        return Outcome(_plain(told), view.status in ("failed", "aborted"))

    def _described(self, ask: Ask) -> Object:
        told: Object = {key: getattr(ask, key) for key in _OF_AN_ASK if getattr(ask, key) is not None}
        return told | ({"needs_approval": _FOR_A_PERSON} if inbox.needs_a_person(self.who, ask, assistant=True) else {})


class Action(Document):
    """The docstring of each is what a model reads."""

    role: ClassVar[Role] = "caller"
    reads_only: ClassVar[bool] = False

    @classmethod
    def admit(cls, caller: Caller) -> None:
        caller.who.require(cls.role)

    def do(self, caller: Caller) -> Outcome | Later[Outcome]:
        raise NotImplementedError


class Run(Action):
    """Start a run of a flow. Gives its result or, if it is `waiting` or still `running`, its id and open asks."""

    flow: str
    input: dict[str, Any] | None = None
    step: bool = False
    """Wait before each top-level node, until stepweave_step lets it go. Only if that tool is listed."""
    idempotency_key: Annotated[str, Field(min_length=1)] | None = None
    """A key that this flow has seen before gives that run, and starts no other."""
    wait_seconds: Wait = LONGEST_WAIT

    def do(self, caller: Caller) -> Later[Outcome]:
        caller.who.require_flow(self.flow)
        if self.step:
            caller.who.require(Step.role)
        key, input = self.idempotency_key, self.input or {}
        run = start.start_run(caller.services, self.flow, input, idempotency_key=key, step=self.step, by=caller.who)
        # An idempotency key may be that of an earlier flow of this name.
        return caller.report(caller.own_run(run), self.wait_seconds, nodes=self.step)


class Step(Action):
    """Let one ready node of a stepped run go. Gives the run with its nodes."""

    role = "operator"
    run: RunId
    node: str | None = None
    """Which ready node goes. By default the first."""
    wait_seconds: Wait = LONGEST_WAIT

    def do(self, caller: Caller) -> Later[Outcome]:
        control.step(caller.services, caller.own_run(self.run), self.node)
        return caller.report(self.run, self.wait_seconds, nodes=True)


class ReadRun(Action):
    """Read a run's state: its status, its result or open asks, and each node's status and output."""

    reads_only = True
    run: RunId
    wait_seconds: Wait = LONGEST_WAIT

    def do(self, caller: Caller) -> Later[Outcome]:
        return caller.report(caller.own_run(self.run), self.wait_seconds, nodes=True)


class Abort(Action):
    """End a run and its sub-flows. A run that has already ended stays as it is."""

    role = "operator"
    run: RunId

    def do(self, caller: Caller) -> Outcome:
        control.abort(caller.services, caller.own_run(self.run))
        return Outcome(caller.read(self.run).value)


class Answer(Action):
    """Answer an open ask, and give the run as it goes on. An answer that does not fit uses up an attempt.

    You cannot answer an ask that has `needs_approval`, which a `confirm` has unless it names your key. A person must
    approve it.
    """

    ask: str
    """The ask's id."""
    answer: Any
    """By the ask's `format`: text, true or false to confirm, one of its `options`, or an object for its `schema`."""
    wait_seconds: Wait = LONGEST_WAIT

    def do(self, caller: Caller) -> Later[Outcome]:
        run = inbox.answer(caller.services, caller.who, self.ask, self.answer, assistant=True).run
        return caller.report(facts.run_facts(caller.services, run).root, self.wait_seconds)


class ReadRecord(Action):
    """Read the record that a state keeps of a subject."""

    role = "operator"
    reads_only = True
    state: str
    target_kind: str = "tool"
    target_name: str
    """With the `target_kind` "tool", the name of the flow that keeps the record."""
    kind: str
    """The kind of subject, such as "user"."""
    key: str

    @classmethod
    def admit(cls, caller: Caller) -> None:
        super().admit(caller)
        if caller.who.flows is not None:
            raise Forbidden(f'Records are shared between flows, and the key "{caller.who.name}" is limited to some.')
        catalog.require_on(caller.services)

    def do(self, caller: Caller) -> Outcome:
        subject = Subject.read({part: getattr(self, part) for part in Subject._fields})
        return Outcome(_plain(reading.get(caller.services, self.state, subject)))


ACTIONS: dict[str, type[Action]] = {
    "stepweave_run": Run,
    "stepweave_step": Step,
    "stepweave_read_run": ReadRun,
    "stepweave_abort": Abort,
    "stepweave_answer": Answer,
    "stepweave_read_record": ReadRecord,
}


def _plain(value: Any) -> Object:
    found: Object = jsonio.loads(wire.encode(value).decode())
    return found
