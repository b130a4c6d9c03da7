"""Users' JSON Schemas: whether one is usable, and whether a value fits it. No `$ref` is ever fetched.

`compiling` builds a validator of `jsonschema-rs`, and `explaining` words its errors. Both are imported on first use,
because most Lambda invocations validate nothing. `defaults` fills in an input's defaults.
"""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from stepweave import jsonio
from stepweave.flow.schemas import surrogates
from stepweave.flow.schemas.misfits import Misfit, shortened
from stepweave.jsonio import Json

_MOST_MISFITS = 100
_FULLY_EXPLAINED_BYTES = 100_000
"""The library builds all its errors before it gives the first, and a larger value can have millions."""


def schema_fault(schema: Mapping[str, Any]) -> str | None:
    """Returns why the schema cannot be used, or None."""
    from jsonschema_rs import ValidationError
    from jsonschema_rs import ValidationErrorKind as Kind

    from stepweave.flow.schemas import compiling, explaining

    try:
        compiling.validator(dict(schema))
    except ValidationError as error:
        if isinstance(error.kind, Kind.Referencing):
            cause = shortened(error.message.partition(" is not present")[0])
            return f"a `$ref` leads nowhere inside the schema, and remote references are not followed ({cause})"
        fault = next(explaining.explain(error, surrogates.hidden(dict(schema))))
        if not isinstance(error.kind, Kind.Format) and compiling.is_well_formed(dict(schema)):
            return f"a `$ref` leads to something that is no schema: {fault}"
        return str(fault)
    except (RecursionError, ValueError):
        return "it nests too deeply"
    return None


def misfit(value: Json, schema: Mapping[str, Any]) -> str | None:
    """Returns where and why `value` first fails `schema`, or None. A `format` is only an annotation here."""
    return next(map(str, misfits(value, schema, every=False)), None)


def misfits(value: Json, schema: Mapping[str, Any], *, formats: bool = False, every: bool = True) -> list[Misfit]:
    """Returns the ways in which `value` fails `schema`. With `formats`, those that forms assert count too."""
    from jsonschema_rs import ValidationError

    from stepweave.flow.schemas import compiling, explaining

    try:
        validator = compiling.validator(dict(schema), formats=formats)
    except (RecursionError, ValueError):
        return [Misfit((), f"the schema cannot be used: {schema_fault(schema)}")]
    try:
        if validator.is_valid(value):
            return []
    except ValueError:  # A lone surrogate.
        pass
    errors: list[ValidationError] = []
    try:
        value = surrogates.hidden(value)
        if every and len(jsonio.encode(value)) <= _FULLY_EXPLAINED_BYTES:
            errors += validator.iter_errors(value)
        else:
            validator.validate(value)
    except ValidationError as error:
        errors.append(error)
    except (RecursionError, ValueError):
        return [Misfit((), "the value nests too deeply, or has a number that is too long to check")]
    found = (fault for error in errors for fault in explaining.explain(error, value))
    return list(dict.fromkeys(islice(found, _MOST_MISFITS)))


def property_misfit(some: Json, schema: Mapping[str, Any], *, formats: bool = False) -> str | None:
    """Returns why one of an object's members fails its own schema, or None. The object may be incomplete."""
    return next((str(one) for one in misfits(some, schema, formats=formats) if one.in_property), None)


def matches(pattern: str, text: str) -> bool:
    """Tells whether a schema's pattern finds a match in the text."""
    return not misfits(text, {"pattern": pattern}, every=False)
