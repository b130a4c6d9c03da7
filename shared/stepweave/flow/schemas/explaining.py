"""Turns the library's errors into faults that name a place and a reason."""

from collections.abc import Iterator

from jsonschema_rs import ValidationError
from jsonschema_rs import ValidationErrorKind as Kind

from stepweave import jsonio
from stepweave.flow.schemas.compiling import FORMATS, UNION
from stepweave.flow.schemas.misfits import Misfit, Path, shortened
from stepweave.flow.schemas.surrogates import restored
from stepweave.jsonio import Json

_NO_ALTERNATIVE = "does not fit the alternatives that the schema gives"


def explain(error: ValidationError, value: Json) -> Iterator[Misfit]:
    """Yields an error's faults. Those of a union are those of the branch that was meant, if that is plain."""
    kind, member = error.kind, None
    match kind:
        case Kind.AnyOf() | Kind.OneOfNotValid():
            meant = [branch for branch in kind.context if not any(_rules_out(one, error) for one in branch)]
            if len(meant) == 1:
                yield from (fault for inner in meant[0] for fault in explain(inner, value))
                return
            reason = f"{_shown(error)} {_NO_ALTERNATIVE}"
        case Kind.Not() if isinstance(kind.schema, dict) and UNION in kind.schema:
            reason = f"{_shown(error)} {_NO_ALTERNATIVE}"
        case Kind.Required():
            reason, member = error.message, restored(kind.property)
        case Kind.Enum():
            reason = f"{_shown(error)} is not one of {jsonio.dumps(kind.options)}"
        case Kind.Format():
            reason = f"{_shown(error)} is not {FORMATS.get(kind.format, 'a regular expression')}"
        case Kind.FalseSchema():
            closed = error.schema_path[-1:] == ["additionalProperties"]
            reason = "the object can have no properties" if closed else "no value is allowed"
        case _:
            reason = error.message
    path = _path(error.instance_path, value)
    yield Misfit(path, shortened(restored(reason)), member, error.evaluation_path[:1] == ["properties"])


def _path(steps: list[str | int], value: Json) -> Path:
    """Gives an object's keys as strings. The library gives one that is all digits as a number."""
    path: list[str | int] = []
    for step in steps:
        if isinstance(value, dict):
            if isinstance(step, int) and (step := str(step)) not in value:
                step = next((key for key in value if key.lstrip("+0") == str(step).lstrip("0")), step)
            value = value.get(step)
        elif isinstance(value, list):
            value = value[int(step)]
        path.append(restored(step) if isinstance(step, str) else step)
    return tuple(path)


def _rules_out(inner: ValidationError, union: ValidationError) -> bool:
    """Tells whether a branch is for another type of value, or for another constant, as in a tagged union."""
    below = len(inner.instance_path) - len(union.instance_path)
    return (inner.kind.name == "type" and below == 0) or (inner.kind.name == "const" and below <= 1)


def _shown(error: ValidationError) -> str:
    return shortened(jsonio.dumps(error.instance), 80)
