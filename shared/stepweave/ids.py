"""Ids of runs, asks and the like: 32 hex digits that sort by time and cannot be guessed."""

import hashlib
import re
import secrets
import time

_ID = re.compile(r"[0-9a-f]{32}")


def new_id() -> str:
    return f"{time.time_ns() // 1000:013x}{secrets.randbits(76):019x}"


def derived_id(*parts: str) -> str:
    """The same for the same parts."""
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def run_of(execution: str) -> str:
    """An execution is named after its run, with a suffix unless it is the run's own."""
    return execution.partition("-")[0]
