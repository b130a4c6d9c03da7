"""A conversation with a model, as the journal stores it. Fields may be added, with defaults, but never changed."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from stepweave.errors import Fault
from stepweave.flow.model import Object
from stepweave.jsonio import Json
from stepweave.tools.signature import Signature

Unfinished: TypeAlias = Literal["length", "context_window", "refusal", "content_filter", "interrupted", "error"]
FinishReason: TypeAlias = Literal["stop", "tool_call", "paused", Unfinished]


class ContextOverflow(Fault):
    """The conversation does not fit into the model's context window."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "limit")


@dataclass(frozen=True)
class Prompt:
    text: str


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, which need not be valid."""


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[ToolCall] = field(default_factory=list)
    native: Json = None
    """pydantic-ai's own form, which keeps what a provider wants back, such as signed thinking."""
    finish_reason: FinishReason | None = None
    """After "paused", the model goes on when it is asked again."""

    @property
    def unfinished(self) -> bool:
        """Tells whether it is kept only for the record. Such a reply has no calls, and no model sees it again."""
        return self.finish_reason in get_args(Unfinished)


@dataclass(frozen=True)
class ToolResult:
    id: str
    name: str
    content: str
    failed: bool = False


Message: TypeAlias = Prompt | Reply | ToolResult


@dataclass(frozen=True)
class Request:
    model: str
    """`PROVIDER:ID`"""
    messages: list[Message]
    system: str | None = None
    settings: Object = field(default_factory=dict)
    """pydantic-ai's `ModelSettings`."""
    tools: list[Signature] = field(default_factory=list)
    output: Signature | None = None
    """The answer's schema, which describes an object. It is offered as a tool where it cannot be sent as it is."""
    must_answer: bool = False
    """The answer matters more than the tools, where a server cannot enforce a schema beside them."""
    first_choice: str | None = None
    """The model that `model` may be a fallback of. `extra_body` goes only to that model's provider."""


@dataclass(frozen=True)
class Response:
    reply: Reply
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """None where the price is unknown."""


@dataclass(frozen=True)
class Encoded:
    """A request as it goes into a batch."""

    id: str
    group: str
    """Only requests of one group can share a batch."""
    body: str


@dataclass(frozen=True)
class Submission:
    """An attempt to submit a batch, which may or may not have reached the provider."""

    batch_id: str
    requests: frozenset[str]
    """The ids of those that are still wanted."""
    most_requests: int
    since: float
    until: float
    """The Unix times between which the provider would have made the batch, by our clock."""
    others: frozenset[str] = frozenset()
    """The provider's ids of batches that are known to be someone else's."""


class Undecided(Exception):
    """A batch that is still running may be the one that is looked for."""


_KINDS: dict[str, type[Message]] = {"prompt": Prompt, "reply": Reply, "result": ToolResult}


def written(message: Message) -> Object:
    kind = next(name for name, one in _KINDS.items() if isinstance(message, one))
    calls = {"calls": [vars(call) for call in message.calls]} if isinstance(message, Reply) else {}
    return {"kind": kind, **vars(message), **calls}


def read(stored: Object) -> Message:
    fields = {key: value for key, value in stored.items() if key != "kind"}
    if "calls" in fields:
        fields["calls"] = [ToolCall(**call) for call in fields["calls"]]
    return _KINDS[stored["kind"]](**fields)
