"""The format of a `NAME.test.json` file."""

from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from stepweave import limits
from stepweave.documents import Document
from stepweave.errors import Kind
from stepweave.flow.barrier import Status
from stepweave.flow.model import Name, Object
from stepweave.llm.messages import FinishReason
from stepweave.runs.options import RunOptions

T = TypeVar("T")
_Seconds = Annotated[float, Field(ge=0, le=limits.RUN_SECONDS)]
_Count = Annotated[int, Field(ge=0)]
Several: TypeAlias = Annotated[list[T], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class Error(Document):
    kind: Kind = "unknown"
    message: str = "The mock failed."
    payload: Any = None
    type: str = "ToolError"


class Entry(Document):
    """What a mock or a person does, and for which calls."""

    node: str | None = None
    at: str | None = None
    handler: bool | None = None
    with_: Annotated[Object, Field(alias="with")] = {}
    seconds: _Seconds = 0
    ends_at: _Seconds = 0
    """It is not over sooner than this many seconds into the run."""

    def has(self, key: str) -> bool:
        """Null is a result and an answer like any other."""
        return key in self.model_fields_set

    def _one_of(self, *keys: str) -> Self:
        if sum(map(self.has, keys)) != 1:
            raise ValueError(f"give exactly one of {', '.join(f'`{key}`' for key in keys)}")
        return self


class ToolEntry(Entry):
    result: Any = None
    node_output: Any = None
    error: Error = Error()
    hangs: Literal[True] = True

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        return self._one_of("result", "node_output", "error", "hangs")


class WantedCall(Document):
    tool: str
    arguments: Object | str = {}
    """Text is passed on as if the model had written it."""


class ModelEntry(Entry):
    text: str = ""
    output: Any = None
    calls: Annotated[Several[WantedCall], Field(min_length=1)] = []
    error: Error = Error()
    hangs: Literal[True] = True
    cost_usd: Annotated[float, Field(ge=0)] = 0
    finish_reason: FinishReason | None = None
    """Such as "length" for a reply that was cut off, or "refusal"."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        return self._one_of("text", "output", "calls", "error", "hangs")


class AnswerEntry(Entry):
    answer: Any = None
    nobody: Literal[True] = True
    exhausted: Literal[True] = True

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        return self._one_of("answer", "nobody", "exhausted")


class ExpectedError(Document):
    node: Any = None
    kind: Kind = "unknown"
    message: Any = None
    handled: Any = None


class ExpectedNode(Document):
    status: Status = "succeeded"
    output: Any = None
    routes: Any = None
    error: ExpectedError | None = None


def _status_alone(given: Any) -> Any:
    return {"status": given} if isinstance(given, str) else given


class Expect(Document):
    """Only what is given is compared, but for `status`."""

    status: Literal["succeeded", "failed", "waiting", "running"] | None = None
    """By default `failed` beside an `error`, and otherwise `succeeded`."""
    result: Any = None
    error: ExpectedError | None = None
    nodes: dict[str, Annotated[ExpectedNode, BeforeValidator(_status_alone)]] = {}
    calls: dict[str, _Count | list[Object]] = {}
    attempts: dict[str, _Count] = {}
    messages: list[str | Object] | None = None
    records: dict[str, Object] = {}
    seconds: _Seconds | None = None


class Setup(Document):
    """What a file gives to all its cases, and each may add to."""

    tools: dict[Name, Several[ToolEntry]] = {}
    states: dict[str, Object | str] = {}
    """Each is a declaration, or the path of one. It may have `attachments`, by template."""
    state_templates: dict[str, Object | str] = {}
    templates: dict[Name, str] = {}
    """The jq templates that have no file beside the flow."""


class Case(Setup):
    name: Annotated[str, Field(min_length=1)]
    input: Object = {}
    options: RunOptions | None = None
    models: Several[ModelEntry] = []
    answers: Several[AnswerEntry] = []
    records: dict[str, dict[str, Object]] = {}
    expect: Expect = Expect()


class CaseFile(Setup):
    description: str | None = None
    flow: str | None = None
    """The flow's file, from this one's folder."""
    cases: Annotated[list[Case], Field(min_length=1)]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        seen: set[str] = set()
        for case in self.cases:
            if case.name in seen:
                raise ValueError(f'two cases are named "{case.name[:80]}". Rename one')
            seen.add(case.name)
        return self

    def whole_cases(self) -> list[Case]:
        return [
            case.model_copy(update={key: getattr(self, key) | getattr(case, key) for key in Setup.model_fields})
            for case in self.cases
        ]
