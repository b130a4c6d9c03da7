"""What handlers, the API and the command line all work with."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from stepweave.db.database import Database
from stepweave.llm.providers import Providers
from stepweave.memo import Memo
from stepweave.runs.backend import Backend
from stepweave.runs.mocks import Mocks
from stepweave.settings import Settings
from stepweave.tools.secrets import Secrets, from_environment
from stepweave.tools.toolbox import Toolbox


@dataclass
class Redelivery:
    """Marks a task that is delivered again after an error."""

    counted: bool = False
    """Whether it has counted the start of a call."""


@dataclass(frozen=True)
class Services:
    db: Database
    backend: Backend
    tools: Toolbox
    secrets: Secrets = from_environment
    settings: Settings = field(default_factory=Settings)
    providers: Providers = field(default_factory=Providers)
    clock: Callable[[], float] = time.time
    mocks: Mocks | None = None
    """Only in a flow test."""
    redelivery: Redelivery | None = None
    """Only in the copy that such a task works with."""
    values: Memo = field(default_factory=lambda: Memo(12_000_000))
    """Runs' inputs, finished outputs and other facts that cannot change, by the size of their JSON."""
    versions: Memo = field(default_factory=lambda: Memo(8_000_000))
