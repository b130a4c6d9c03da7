"""All that the judge may look at. Nothing in it was read from the engine's tables."""

from dataclasses import dataclass, field
from typing import TypeVar

from benchmarks.chaos.documents import Object
from benchmarks.chaos.ledger import Line
from benchmarks.chaos.oracle import Expected
from benchmarks.chaos.talks import Talk

T = TypeVar("T")


@dataclass
class Watched:
    """A run or a conversation, as its caller saw it."""

    name: str
    expected: Expected
    group: str
    """The key of the record that it updates."""
    trouble: str | None = None
    """Why the caller gave up."""
    over_at: float | None = None
    sightings: list[tuple[float, list[str]]] = field(default_factory=list)
    """When the API showed which nonces."""


@dataclass
class WatchedRun(Watched):
    sender: str = ""
    id: str | None = None
    status: str | None = None
    token: Object | None = None
    """Its result, or what its `on_error` made of its failure."""


@dataclass(kw_only=True)
class WatchedTalk(Watched):
    talk: Talk
    transcript: list[Object] = field(default_factory=list)


@dataclass(frozen=True)
class Evidence:
    runs: list[WatchedRun]
    talks: list[WatchedTalk]
    ledger: list[Line]
    deaths: list[float]
    kills: dict[int, float]
    """When each worker was killed, by process id."""
    listed_runs: list[Object]
    listed_asks: list[Object]
    records: dict[str, Object]
    """By key."""

    @property
    def watched(self) -> list[Watched]:
        return [*self.runs, *self.talks]

    @property
    def entries(self) -> list[Object]:
        """Those of all the records' logs."""
        return [entry for record in self.records.values() for entry in record["data"]["log"]]

    def lines(self, kind: type[T]) -> list[T]:
        return [line for line in self.ledger if isinstance(line, kind)]
