"""The types around a tool call: what it gives, and whether its arguments can be right."""

from collections.abc import Collection, Iterator

from stepweave.check.reads import types
from stepweave.check.reads.schemas import from_schema
from stepweave.check.reads.types import Case, Type
from stepweave.errors import Fault, TooLarge
from stepweave.flow.lowering import AGENT
from stepweave.flow.model import Object
from stepweave.flow.schemas.defaults import with_defaults
from stepweave.spelling import did_you_mean, listed
from stepweave.tools.question import Question
from stepweave.tools.signature import Signature

_SHAPE_THE_ANSWER = ("format", "options", "schema", "data")


def arguments_type(kwargs: Object, *overrides: Type) -> Type:
    """Known only where each override is null or an object that its expression builds, which then has all its fields."""
    fields = {name: types.of_value(value) for name, value in kwargs.items()}
    for override in overrides:
        if override is None or len(override) != 1 or override[0].source or override[0].members:
            return None
        fields |= override[0].fields
    return types.record(fields)


def result_type(signature: Signature | None, kwargs: Object, *overrides: Type) -> Type:
    if signature is None:
        return None
    if signature.name == AGENT:
        if isinstance(schema := kwargs.get("output_schema"), dict):
            return from_schema(
                schema, "the verdict" if schema.get("title") == "Verdict" else "the agent's `output_schema`"
            )
        unsure = any(_may_set(override, ["output_schema"]) for override in overrides)
        return None if unsure else (Case("string", "an agent without `output_schema`"),)
    source = f'the output of "{signature.name}"'
    result = from_schema(signature.output_schema, source)
    if signature.name != "ask" or not result or any(_may_set(one, _SHAPE_THE_ANSWER) for one in overrides):
        return result
    try:
        question = Question.read(
            "ask", {"question": "?"} | {key: kwargs.get(key) for key in (*_SHAPE_THE_ANSWER, "link")}
        )
    except Fault:
        return result
    answer = from_schema(question.answer_schema(), f"the answer to a `{question.format}` ask")
    return types.record({**result[0].fields, "answer": answer}, source)


def _may_set(override: Type, keys: Collection[str]) -> bool:
    return override is None or any(case.members or any(key in case.fields for key in keys) for case in override)


def argument_problems(signature: Signature | None, arguments: Type) -> Iterator[str]:
    """Only for arguments whose names are all known."""
    if signature is None or not signature.input_schema or not arguments:
        return
    accepted = types.only(from_schema(signature.input_schema, ""), "object")
    if not accepted or len(accepted) > 1:
        return
    given, takes, tool = arguments[0].fields, accepted[0], f'"{signature.name}"'
    required = signature.input_schema.get("required")
    missing = [str(name) for name in required if str(name) not in given] if isinstance(required, list) else []
    defaults = _defaults(signature.input_schema) if missing else ()
    if missing := [name for name in missing if name not in defaults]:
        yield f"calls {tool} without {listed(missing)}, which it needs. Add that to `kwargs` or `expr`."
    for name, value in given.items():
        if name not in takes.fields and not takes.members:
            hint = did_you_mean(name, takes.fields) or f" It takes {listed(takes.fields)}."
            yield f'passes "{name[:80]}", which {tool} does not take.{hint}'
        elif name in takes.fields and _never_fits(value, takes.fields[name]):
            kinds = " or ".join(dict.fromkeys(case.kind for case in takes.fields[name] or ()))
            yield f'passes as "{name[:80]}" a value that {tool} will refuse. See its schema ({kinds}).'


def _defaults(schema: Object) -> Collection[str]:
    try:
        return list(with_defaults({}, schema))
    except TooLarge:
        return ()


def _never_fits(value: Type, accepted: Type) -> bool:
    cases = [case for case in value or () if case.kind != "null"]
    return bool(cases and accepted) and not any(_overlap(case, other) for case in cases for other in accepted or ())


def _overlap(given: Case, accepted: Case) -> bool:
    if given.values:
        return any(map(accepted.allows, given.values))
    return given.kind == accepted.kind or {given.kind, accepted.kind} == {"integer", "number"}
