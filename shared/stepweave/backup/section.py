"""What every section of a backup can do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Protocol, TypeAlias

from pydantic import AwareDatetime, Field

from stepweave import jsonio
from stepweave.db.session import Queries
from stepweave.errors import Conflict
from stepweave.flow.model import Object
from stepweave.runs.services import Services

Standing: TypeAlias = Literal["new", "same", "differing"]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Moment = Annotated[AwareDatetime, Field(strict=False)]

PAGE = {"limit": 2000, "bytes": 800_000}
_NAMED = 20


@dataclass
class Pass:
    """One request's part of a restore."""

    services: Services
    write: bool
    overwrite: bool
    start_schedules: bool
    counts: dict[str, Counter[Standing]] = field(default_factory=dict)
    differing: list[str] = field(default_factory=list)
    paused_schedules: list[str] = field(default_factory=list)

    def admits(self, section: str, name: str, standing: Standing) -> bool:
        """Counts an entry, and says whether to write it."""
        self.counts.setdefault(section, Counter())[standing] += 1
        if standing == "differing":
            if self.write and not self.overwrite:
                raise Conflict(f"{section}: {jsonio.dumps(name)} differs from the backup. To replace it, overwrite.")
            if len(self.differing) < _NAMED:
                self.differing.append(f"{section}: {name}")
        return self.write and standing != "same"


class Section(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def batch(self) -> int:
        """How many entries `restore` takes at once."""

    def read(self, db: Queries, after: str, number: int) -> list[tuple[str, int, Object]]:
        """Some entries that follow a position, each after its own position. The first position is `"", 0`."""

    def restore(self, run: Pass, entries: Sequence[Object]) -> None: ...
