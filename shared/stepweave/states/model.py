"""The documents that describe states, templates, attachments and bindings."""

import re
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from stepweave import jsonio, limits
from stepweave.documents import Document, matching
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.flow.schemas import schema_fault
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.settings import MOST_DAYS
from stepweave.spelling import listed

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,127}")
NAME_RULE = "use up to 128 lower-case letters, digits, `_` and `-`, starting with a letter or digit"

Path: TypeAlias = tuple[str | int, ...]
APPEND = "-"
ANY = "*"
FLOW_TARGET = "tool"
"""The `target_kind` of a subject that is given as a bare key, whose `target_name` is a flow's."""

Name = Annotated[str, matching(NAME.pattern, NAME_RULE)]
_Word = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]{0,63}", "use up to 64 letters, digits and `_`, no digit first")]
_Jq = Annotated[str, matching(r"(?s).*\S.*", "it must hold a jq expression")]
_Segments = Annotated[list[str | Annotated[int, Field(ge=0)]], Field(max_length=limits.NESTING)]


def _usable(schema: Object) -> Object:
    if fault := schema_fault(schema):
        raise ValueError(f"it is not a usable JSON Schema: {fault}")
    return schema


def _of_an_object(schema: Object) -> Object:
    if schema.get("type", "object") not in ("object", ["object"]):
        raise ValueError('a record is an object, so the root\'s `type` must be "object"')
    return schema


_Schema = Annotated[Object, AfterValidator(_usable)]


def _part_fault(part: Json, *, slash: bool) -> str | None:
    if not isinstance(part, str) or not part:
        return "must be a non-empty string"
    if re.search("[\0\ud800-\udfff]", part):
        return "cannot hold U+0000 or a lone surrogate"
    if len(part.encode()) > limits.SUBJECT_BYTES:
        return f"is longer than the limit of {limits.SUBJECT_BYTES} bytes"
    return "cannot hold `/`" if "/" in part and not slash else None


class Subject(NamedTuple):
    """Whose record it is."""

    target_kind: str
    target_name: str
    kind: str
    key: str

    @classmethod
    def read(cls, given: Json) -> Self:
        if not isinstance(given, dict) or given.keys() != set(cls._fields):
            raise Invalid(f"A subject is an object with exactly {listed(cls._fields)}.")
        for name, part in given.items():
            if fault := _part_fault(part, slash=name == "key"):
                raise Invalid(f"A subject's `{name}` {fault}.")
        return cls(**given)

    def id(self, state: str) -> str:
        return derived_id(state, jsonio.dumps(self))

    def __str__(self) -> str:
        return "/".join(self)


class Declaration(Document):
    description: str | None = None
    schema_: Annotated[_Schema, AfterValidator(_of_an_object), Field(alias="schema")]
    subject_kinds: Annotated[list[str], Field(min_length=1)]
    default_subject_kind: str
    """The kind of a subject that is given as a bare key."""
    retention_days: Annotated[int, Field(ge=1, le=MOST_DAYS)] | None = None

    @model_validator(mode="after")
    def _kinds(self) -> Self:
        for kind in self.subject_kinds:
            if fault := _part_fault(kind, slash=False):
                raise ValueError(f"each of `subject_kinds` {fault}")
        if self.default_subject_kind not in self.subject_kinds:
            raise ValueError(f"`default_subject_kind` must be one of {listed(self.subject_kinds)}")
        return self


class Parameter(Document):
    schema_: Annotated[_Schema, Field(alias="schema")]
    default: Any = None


class Regime(Document):
    path: _Segments
    """`"*"` matches one segment."""
    regime: Literal["single", "composing", "free"]


class Declarations(Document):
    schema_: Annotated[_Schema, Field(alias="schema")]
    check: _Jq | None = None
    """A predicate on an attachment's declarations."""


class Trace(Document):
    enabled: bool


class Program(Document):
    purpose: Literal["input", "update"]
    jq: _Jq
    description: str | None = None
    params: list[str] = Field(default_factory=list)
    writes: list[_Segments] | None = None
    """The paths that an update writes. By default the whole attached subtree."""


class StateTemplate(Document):
    kind: Literal["state-template"]
    description: str | None = None
    schema_: Annotated[Object, Field(alias="schema")]
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    regimes: list[Regime] = Field(default_factory=list)
    declarations: Declarations | None = None
    trace: Trace | None = None
    template_jq: dict[_Word, Program] = Field(default_factory=dict)


class Attachment(Document):
    path: Annotated[
        list[Annotated[str, matching(r"(?s)(?![*-]\Z).+", 'it must be a key, and neither "*" nor "-"')]],
        Field(max_length=32),
    ]
    parameters: Object = Field(default_factory=dict)
    declarations: Object = Field(default_factory=dict)


class Injection(Document):
    into: Annotated[str, matching(r"(?s).+", "it must name an argument")]
    template_jq: str | None = None
    jq: _Jq | None = None
    """Reads `{record, input}`."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.template_jq is None) == (self.jq is None):
            raise ValueError("give either `template_jq` or `jq`")
        return self


class Update(Document):
    template_jq: str | None = None
    adapter: _Jq | None = None
    """Reads `{output, input}`, and gives the program's `$input`."""
    jq: _Jq | None = None
    """Reads `{record, output, input}`, and gives a list of ops."""
    op_id: _Jq | None = None
    """Reads `{output, input}`. An update whose id the record has seen is not applied again."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.template_jq is None) == (self.jq is None) or (self.adapter is None) != (self.template_jq is None):
            raise ValueError("give either `template_jq` with an `adapter`, or `jq` alone")
        return self


class BoundState(Document):
    state: Name
    templates: list[Name] | None = None
    """The attached templates that it uses. By default all."""
    subject_expr: _Jq
    scope_expr: _Jq | None = None
    input_injections: list[Injection] = Field(default_factory=list)
    updates: list[Update] = Field(default_factory=list)

    def custom_jq(self) -> list[str]:
        """The texts that are given the record."""
        return [*(one.jq for one in self.input_injections if one.jq), *(one.jq for one in self.updates if one.jq)]


class Binding(Document):
    states: Annotated[list[BoundState], Field(max_length=limits.BOUND_STATES, json_schema_extra={"minItems": 1})]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not self.states:
            raise ValueError("a binding needs at least one state. To remove it, use DELETE")
        if len({one.state for one in self.states}) < len(self.states):
            raise ValueError("a node binds each state once")
        return self


def shown(path: Path) -> str:
    return "/" + "/".join(str(step)[:80] for step in path)
