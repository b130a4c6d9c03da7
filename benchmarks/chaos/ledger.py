"""An append-only file that outlives the server: every call of the tool or the model, and the span of every delivery.

Times are of `time.monotonic`, which all processes of a machine share.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Began:
    delivery: str
    at: float
    server: int
    """Which of the server's lives."""
    mishap: str | None
    """Why it was made, unless the runner asked for it."""


@dataclass(frozen=True)
class Paused:
    """The handler has given its thread back."""

    delivery: str
    at: float
    awaits: Literal["call", "commit"]


@dataclass(frozen=True)
class Ended:
    delivery: str
    at: float
    outcome: str


@dataclass(frozen=True)
class Call:
    delivery: str
    at: float
    step: str
    attempt: int
    v: int
    saw: list[str]
    nonce: str


@dataclass(frozen=True)
class ToolCall(Call):
    key: str
    pid: int


@dataclass(frozen=True)
class ModelCall(Call):
    exchange: str
    """The step of its agent."""
    history: list[tuple[str, list[str]]]
    """The earlier exchanges that came with it, each with the nonces of its replies."""


Line: TypeAlias = Began | Paused | Ended | Call
_KINDS: dict[str, type[Line]] = {kind.__name__: kind for kind in (Began, Paused, Ended, ToolCall, ModelCall)}


class Ledger:
    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def close(self) -> None:
        os.close(self._file)

    def add(self, line: Line) -> None:
        """One unbuffered write. The line break comes first, so that a line cut short by a kill spoils no other."""
        os.write(self._file, f"\n{json.dumps([type(line).__name__, vars(line)])}".encode())


class Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0

    def new_lines(self) -> list[Line]:
        """Gives the whole lines that were added since the last time. An unfinished last line is left for the next."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            added = file.read()
        if not added.endswith(b"}]"):
            added = added.rpartition(b"\n")[0]
        self._offset += len(added)
        whole = (json.loads(text) for text in added.splitlines() if text.endswith(b"}]"))
        return [_KINDS[kind](**fields) for kind, fields in whole]
