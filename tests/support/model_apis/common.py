"""The replies that a script can hold, and checks that all APIs share."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from pydantic import TypeAdapter, ValidationError


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str
    """Text is sent as it is, so OpenAI's can be invalid JSON."""
    id: str | None = None

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Turn:
    """A whole reply."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    ending: str | None = None
    """A `finish_reason` of Stepweave's, which each API puts in its own way. "interrupted" cuts a stream short."""


@dataclass(frozen=True)
class Status:
    code: int
    retry_after: float | str | None = None
    message: str = "scripted"


class Rejected(Exception):
    """The provider would answer this request with a 400."""


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def require(condition, problem):
    if not condition:
        raise Rejected(problem)


def require_paired(calls, results):
    require(len(set(calls)) == len(calls), "The ids of tool calls must be unique.")
    require(sorted(calls) == sorted(results), "Each tool call needs one result.")


def require_plain_object(schema):
    plain = schema.get("type") == "object" and not {"anyOf", "oneOf", "allOf", "enum"} & schema.keys()
    require(plain, "A tool's parameters must be an object, without a union at the top.")


_adapter = cache(TypeAdapter)


def require_fit(kind, body):
    """Checks a request against one of an SDK's `TypedDict`s, with no unknown keys."""
    try:
        _drain(_adapter(kind).validate_python(body, extra="forbid"))
    except ValidationError as error:
        places = (".".join(map(str, one["loc"])) + f": {one['msg']}" for one in error.errors()[:20])
        raise Rejected("; ".join(places)) from None


def _drain(value):
    """pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for item in value.values() if isinstance(value, dict) else value:
            _drain(item)


def built(kind, **fields):
    """Gives the JSON of one of an SDK's models."""
    return _adapter(kind).validate_python(fields, extra="forbid").to_dict(mode="json")
