"""A state as a whole: its declaration, with its templates in place."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.flow.schemas import misfit
from stepweave.ids import derived_id
from stepweave.jsonio import Json
from stepweave.spelling import did_you_mean, listed
from stepweave.states.model import Attachment, Declaration, Path, StateTemplate, Subject
from stepweave.states.ops import TRACE, untraced, value_at
from stepweave.states.regimes import Regimes
from stepweave.states.schemas import with_fragment

_PARAMETER = "$parameter"


@dataclass(frozen=True)
class Attached:
    state: str
    name: str
    template: StateTemplate
    attachment: Attachment

    @property
    def path(self) -> Path:
        return tuple(self.attachment.path)

    @property
    def parameters(self) -> Object:
        known = self.template.parameters.items()
        defaults = {name: one.default for name, one in known if "default" in one.model_fields_set}
        return defaults | self.attachment.parameters

    def envelope(self, record: Json) -> Object:
        """What `attachment(STATE; TEMPLATE)` gives."""
        subtree = value_at(record, self.path)
        return {
            "state": self.state,
            "template": self.name,
            "path": list(self.path),
            "parameters": self.parameters,
            "declarations": self.attachment.declarations,
            "data": {} if subtree is None else subtree,
        }

    def fragment(self) -> Object:
        schema: Object = _filled(self.template.schema_, self.parameters)
        # An id of its own keeps the template's references pointing into the template.
        return {"$id": f"urn:stepweave:template:{self.name}", **schema} if "$ref" in jsonio.dumps(schema) else schema


@dataclass(frozen=True)
class Definition:
    name: str
    declaration: Declaration
    attached: dict[str, Attached] = field(default_factory=dict)

    @classmethod
    def read(cls, text: str) -> "Definition":
        name, declaration, attached = jsonio.loads(text)
        parts = {
            key: Attached(name, key, StateTemplate.model_validate(template), Attachment.model_validate(attachment))
            for key, (template, attachment) in attached.items()
        }
        return cls(name, Declaration.model_validate(declaration), parts)

    @cached_property
    def text(self) -> str:
        attached = {name: [one.template.written(), one.attachment.written()] for name, one in self.attached.items()}
        return jsonio.dumps([self.name, self.declaration.written(), attached])

    @cached_property
    def hash(self) -> str:
        return derived_id(self.text)

    @cached_property
    def schema(self) -> Object:
        """The effective schema."""
        schema = self.declaration.schema_
        for _, one in sorted(self.attached.items()):
            schema = with_fragment(schema, one.attachment.path, one.fragment())
        return schema

    @cached_property
    def fingerprint(self) -> str:
        return derived_id(json.dumps(self.schema, sort_keys=True))

    @cached_property
    def regimes(self) -> Regimes:
        return Regimes(
            {(*one.path, *rule.path): rule.regime for one in self.attached.values() for rule in one.template.regimes}
        )

    def traces(self, path: Path) -> bool:
        return any(
            one.template.trace and one.template.trace.enabled and path[: len(one.path)] == one.path
            for one in self.attached.values()
        )

    def misfit(self, data: Json, text: str) -> str | None:
        return misfit(untraced(text) if TRACE in text else data, self.schema)

    def require_kind(self, subject: Subject) -> None:
        if subject.kind not in (kinds := self.declaration.subject_kinds):
            hint = did_you_mean(subject.kind, kinds) or f" It has {listed(kinds)}."
            raise Invalid(f'The state "{self.name}" has no subject kind "{subject.kind[:80]}".{hint}')


def parameters_used(value: Json) -> Iterator[Json]:
    if isinstance(value, dict) and value.keys() == {_PARAMETER}:
        yield value[_PARAMETER]
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from parameters_used(member)


def _filled(value: Json, parameters: Object) -> Json:
    if isinstance(value, dict):
        if value.keys() == {_PARAMETER}:
            return parameters[value[_PARAMETER]]
        return {key: _filled(member, parameters) for key, member in value.items()}
    return [_filled(member, parameters) for member in value] if isinstance(value, list) else value
