"""Evaluates the jq of a node's binding: its injections, and the batches of its updates."""

from collections.abc import Iterator
from contextlib import contextmanager

from stepweave import expr
from stepweave.errors import Fault, Invalid, Kind, NotFound, TooLarge
from stepweave.flow.model import Object
from stepweave.flow.slots import where
from stepweave.jsonio import Json
from stepweave.nodes.envelope import Envelope
from stepweave.states import ops, programs, rules
from stepweave.states.model import BoundState, Update
from stepweave.states.ops import Op
from stepweave.states.programs import Handle


def injected(envelope: Envelope, arguments: Object) -> Object:
    """A template program takes its `params` from the arguments of those names."""
    for bound, _ in envelope.memory.engaged:
        for number, injection in enumerate(bound.input_injections):
            state = BoundJq(envelope, bound, envelope.memory.record(bound.state))
            with refusing(envelope, slot := f"states.{bound.state}.input_injections[{number}]"):
                if injection.jq is not None:
                    value = state.custom(injection.jq, slot, {"record": state.record, "input": arguments})
                else:
                    handle = state.find(injection.template_jq, "input")
                    params = {name: arguments[name] for name in handle.program.params if name in arguments}
                    value = state.program(handle, slot, "params", params)
            arguments = arguments | {injection.into: value}
    return arguments


@contextmanager
def refusing(envelope: Envelope, slot: str) -> Iterator[None]:
    """Turns a state's refusal into the node's fault."""
    try:
        yield
    except (Invalid, NotFound) as error:
        kind: Kind = "limit" if isinstance(error, TooLarge) else "bad_input"
        raise Fault(f"{where(envelope.owner, slot)} was refused. {error}", kind) from None


class BoundJq:
    """Evaluates the jq of one bound state on a given record. It does not use the database."""

    def __init__(self, envelope: Envelope, bound: BoundState, record: Json) -> None:
        self.envelope, self.bound, self._stored = envelope, bound, record
        self.record: Object = record or {}
        self.definition = envelope.memory.mint.definitions[bound.state]

    def find(self, name: str | None, purpose: str) -> Handle:
        return programs.find([programs.used_by(self.bound, self.definition)], name or "", purpose)

    def custom(self, text: str, slot: str, data: Object) -> Json:
        return self._evaluated(text, slot, data, None, [list(self.definition.attached.values())])

    def program(self, handle: Handle, slot: str, variable: str, given: Json) -> Json:
        handle.require_params(given)
        own = handle.attached.envelope(self.record)
        variables = {variable: given, "parameters": own["parameters"], "declarations": own["declarations"]}
        return self._evaluated(handle.program.jq, slot, own["data"], variables, programs.own_reach(handle.attached))

    def batch(self, update: Update, slot: str, call: Object) -> list[Op]:
        with refusing(self.envelope, slot):
            if update.jq is not None:
                given, base = self.custom(update.jq, slot, {"record": self.record, **call}), None
            else:
                handle = self.find(update.template_jq, "update")
                adapted = self.custom(update.adapter or "", f"{slot}.adapter", call)
                given, base = self.program(handle, slot, "input", adapted), handle.attached.path
            batch = [op.under(base or ()) for op in ops.read([] if given is None else given)]
            declared = rules.writer_of("", "", self.bound, update, self.definition).paths
            self.definition.regimes.require_claimed(batch, declared)
        return batch

    def reads_record(self, update: Update) -> bool:
        if update.jq is not None:
            return may_read(update.jq, "record") or bool(expr.state_calls(update.jq))
        program = self.find(update.template_jq, "update").program.jq
        return expr.reads(program) != {} or bool(expr.state_calls(program) or expr.state_calls(update.adapter or ""))

    def _evaluated(self, text: str, slot: str, data: Json, variables: Object | None, reach: programs.Reach) -> Json:
        return self.envelope.evaluated(text, slot, lambda _: data, variables, reach, lambda _: self._stored)


def may_read(text: str, *path: str) -> bool:
    """Whether an expression may read the part of its input at `path`."""
    reads = expr.reads(text)
    for key in path:
        if reads is None:
            return True
        if key not in reads:
            return False
        reads = reads[key]
    return True
