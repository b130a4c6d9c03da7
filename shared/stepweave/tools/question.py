"""The arguments of `ask`, and which answers they allow."""

from collections import Counter
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, ValidationInfo, model_validator

from stepweave import jsonio, limits
from stepweave.errors import FieldFinding, Invalid
from stepweave.flow.model import NAME, Object
from stepweave.flow.schemas import misfits, property_misfit, schema_fault
from stepweave.jsonio import Json
from stepweave.spelling import listed
from stepweave.tools.arguments import Arguments

Format: TypeAlias = Literal["text", "confirm", "select", "form", "external"]

CALLBACK = "{callback_url}"
DOORS = ("api", "callback", "form", "python", "terminal")
"""Who is said to answer where there is neither a key nor a sender."""
_STORED = object()
_WEB = ("https://", "http://")
_YES = frozenset({"y", "yes", "true", "ok", "okay"})
_NO = frozenset({"n", "no", "false"})


class Media(Arguments):
    kind: Literal["image", "link"]
    url: str
    caption: str | None = None

    @model_validator(mode="after")
    def _on_the_web(self) -> Self:
        if not self.url.lower().startswith(_WEB):
            raise ValueError("`url` must start with https:// or http://")
        return self


class FormData(Arguments):
    values: Object = Field(default_factory=dict)
    """Prefills top-level properties."""
    options: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(default_factory=dict)
    """Replaces a string property's `enum` for this ask."""


class FormPage(Arguments):
    title: str
    fields: list[str]


class Question(Arguments):
    question: str
    format: Format = "text"
    options: list[str] | None = None
    """The choices of a `select`, or suggested replies to a `text`."""
    form: Annotated[Object | None, Field(alias="schema")] = None
    """The JSON Schema of a `form`."""
    data: FormData | None = None
    pages: list[FormPage] | None = None
    link: str | None = None
    """Where an `external` ask is completed. It holds `{callback_url}`."""
    media: list[Media] | None = None
    channel: str | None = None
    recipient: str | None = None
    answerers: Annotated[list[str], Field(min_length=1, max_length=limits.ANSWERERS)] | None = None
    """Only these may answer: names of keys, and `CHANNEL:SENDER` for people on a channel."""
    max_attempts: Annotated[int, Field(ge=1, le=limits.ATTEMPTS)] = 3
    timeout_seconds: Annotated[float, Field(gt=0, le=limits.RUN_SECONDS)] | None = None
    on_unanswered: Literal["fail", "continue"] = "fail"

    @classmethod
    def stored(cls, arguments: Object) -> Self:
        """Those of an ask, which were checked when it was opened. Checking a form's schema is slow."""
        return cls.model_validate(arguments, context=_STORED)

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        if info.context is _STORED:
            return self
        if not self.question.strip():
            raise ValueError("`question` is blank")
        if self.format == "select" and not self.options:
            raise ValueError("a `select` needs `options`")
        if self.options and self.format not in ("text", "select"):
            raise ValueError(f"a `{self.format}` takes no `options`")
        if (self.format == "external") != (self.link is not None):
            raise ValueError('`link` and `"format": "external"` need each other')
        if self.link is not None and not (CALLBACK in self.link and self.link.startswith((*_WEB, CALLBACK))):
            raise ValueError(f"`link` must be an http or https URL that holds {CALLBACK}")
        if self.options and (len(set(self.options)) < len(self.options) or not all(map(str.strip, self.options))):
            raise ValueError("`options` must be distinct, and none blank")
        if self.channel is not None and not self.recipient:
            raise ValueError("a `channel` needs a `recipient`")
        for answerer in self.answerers or ():
            name, colon, sender = answerer.partition(":")
            if not NAME.fullmatch(name) or (colon and not sender.strip()):
                raise ValueError(
                    f"`answerers` holds {jsonio.dumps(answerer[:80])}. Give a key's name or CHANNEL:SENDER"
                )
        if self.format == "form":
            self._check_form()
        elif self.form is not None or self.data or self.pages:
            raise ValueError('`schema`, `data` and `pages` need `"format": "form"`')
        return self

    def _check_form(self) -> None:
        if self.form is None:
            raise ValueError("a `form` needs a `schema`")
        if fault := schema_fault(self.form):
            raise ValueError(f"`schema` is not a usable JSON Schema: {fault}")
        if self.form.get("type", "object") != "object":
            raise ValueError("a form's `schema` must describe an object")
        properties, data = self.form.get("properties", {}), self.data or FormData()
        if unknown := [name for name in [*data.values, *data.options] if name not in properties]:
            raise ValueError(f"`data` names {listed(unknown)}, which the schema's `properties` do not")
        if wrong := [name for name in data.options if not _takes_strings(properties[name])]:
            raise ValueError(f"`data.options` names {listed(wrong)}, but only a string property can have options")
        if problem := property_misfit(data.values, self.answer_schema()):
            raise ValueError(f"`data.values` does not fit the schema: {problem}")
        if self.pages and Counter(name for page in self.pages for name in page.fields) != Counter(list(properties)):
            raise ValueError(f"`pages` must show each of {listed(properties)} exactly once")

    def admits(self, answerer: str) -> bool:
        return self.answerers is None or answerer in self.answerers

    def answer_schema(self) -> Object:
        match self.format:
            case "text":
                return {"type": "string"}
            case "confirm":
                return {"type": "boolean"}
            case "select":
                return {"type": "string", "enum": self.options}
            case "external":
                return {}
            case "form":
                schema = {**(self.form or {}), "type": "object"}
                for name, options in self.data.options.items() if self.data else ():
                    own = {key: value for key, value in schema["properties"][name].items() if key != "$ref"}
                    schema["properties"] = schema["properties"] | {name: own | {"enum": options}}
                return schema

    def refusal(self, answer: Json) -> Invalid | None:
        """Returns the error for an invalid answer, or None."""
        if self.format == "form":
            return form_refusal(answer, self.answer_schema())
        return Invalid(problem) if (problem := self._problem(answer)) else None

    def misfit(self, answer: Json) -> str | None:
        """Says on one line why an answer is invalid, if it is."""
        if not (refusal := self.refusal(answer)):
            return None
        faults = "; ".join(one.message for one in refusal.errors)
        return f"{refusal.summary.removesuffix('.')}: {faults}." if faults else refusal.summary

    def _problem(self, answer: Json) -> str | None:
        given = jsonio.type_name(answer)
        match self.format:
            case "text":
                return None if isinstance(answer, str) else f"The answer must be text, not {given}."
            case "confirm":
                return None if isinstance(answer, bool) else f"The answer must be true or false, not {given}."
            case "select":
                return (
                    None
                    if answer in (self.options or ())
                    else f"The answer must be one of {listed(self.options or ())}."
                )
            case _:
                return None


def form_refusal(answer: Json, schema: Object) -> Invalid | None:
    """Returns the error that lists every fault of a form's answer, or None."""
    faults = misfits(answer, {**schema, "type": "object"}, formats=True)
    errors = [FieldFinding("schema", str(one), path=list(one.field), problem=one.reason) for one in faults]
    return Invalid("The answer does not fit the form.", errors) if errors else None


def answered(answer: Json) -> Object:
    """The result of an ask that was answered."""
    return {"outcome": "answered", "answer": answer}


def read_yes_or_no(typed: str) -> bool | None:
    word = _bare(typed)
    return True if word in _YES else False if word in _NO else None


def read_option(typed: str, options: list[str]) -> str | None:
    """An option as a person types it: exactly, in another letter case, or by its number."""
    if typed.strip() in options:
        return typed.strip()
    alike = [option for option in options if _bare(option) == _bare(typed)]
    if alike:
        return alike[0] if len(alike) == 1 else None
    return numbered(options).get(_bare(typed))


def numbered(options: list[str]) -> dict[str, str]:
    """Empty if an option is itself a number, since "2" could then mean two things."""
    if any(_bare(option).isdecimal() for option in options):
        return {}
    return {str(number): option for number, option in enumerate(options, 1)}


def _bare(typed: str) -> str:
    return typed.strip().rstrip(".!").strip().casefold()


def _takes_strings(schema: Json) -> bool:
    return isinstance(schema, dict) and "string" in schema.get("type", "string")
