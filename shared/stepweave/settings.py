"""What an operator sets for a whole deployment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.tracing import Collector

RETENTION = "FLOW_CHECKPOINT_RETENTION_DAYS"
STATES = "STEPWEAVE_STATES"
STATES_RETENTION = "STATES_DEFAULT_RETENTION_DAYS"
PUBLIC_URL = "STEPWEAVE_PUBLIC_URL"
TRACE_CONTENT = "STEPWEAVE_TRACE_CONTENT"
TRACE_URL = "STEPWEAVE_TRACE_URL"
TOOL_WORKERS = "STEPWEAVE_TOOL_WORKERS"
MOST_DAYS = 2**31 - 1


@dataclass(frozen=True)
class Settings:
    retention_days: int | None = None
    """How long runs are kept. None keeps them for ever."""
    states: bool = True
    states_retention_days: int | None = None
    """How long a record is kept after its last write, where its state does not say."""
    public_url: str | None = None
    """Where people and providers reach the API, for callbacks, hosted forms and webhooks."""
    collector: Collector | None = None
    """Where traces go. None turns them off."""
    trace_content: bool = False
    trace_url: str | None = None
    """Where a person sees a trace, with `{trace_id}` for its id."""

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> "Settings":
        """A setting that cannot be meant is refused, never ignored."""
        return cls(
            _days(environment, RETENTION),
            _switch(environment, STATES),
            _days(environment, STATES_RETENTION),
            _url(environment, PUBLIC_URL),
            collector=Collector.read(environment),
            trace_content=bool(environment.get(TRACE_CONTENT, "").strip()) and _switch(environment, TRACE_CONTENT),
            trace_url=_template(environment, TRACE_URL),
        )

    def url_of(self, path: str) -> str:
        return f"{self.public_url or 'http://127.0.0.1:8000'}{path}"


def tool_workers(environment: Mapping[str, str]) -> int:
    """Reads how many calls of Python tools may run at once."""
    text = environment.get(TOOL_WORKERS, "").strip() or "256"
    if not re.fullmatch(r"[0-9]{1,4}", text) or not int(text):
        raise Invalid(f"{TOOL_WORKERS} is {jsonio.dumps(text[:40])}. Give a whole number from 1 to 9999.")
    return int(text)


def _url(environment: Mapping[str, str], name: str) -> str | None:
    text = environment.get(name, "").strip().rstrip("/")
    if text and not re.fullmatch(r"https?://[^\s?#]+", text):
        raise Invalid(f"{name} is {jsonio.dumps(text[:80])}. Give a URL such as https://flows.example.com.")
    return text or None


def _template(environment: Mapping[str, str], name: str) -> str | None:
    text = environment.get(name, "").strip()
    if text and not re.fullmatch(r"https?://\S*\{trace_id\}\S*", text):
        raise Invalid(f"{name} is {jsonio.dumps(text[:80])}. Give a URL such as https://example.com/{{trace_id}}.")
    return text or None


def _switch(environment: Mapping[str, str], name: str) -> bool:
    if (text := environment.get(name, "").strip().lower()) not in ("", "on", "off"):
        raise Invalid(f'{name} is {jsonio.dumps(text[:40])}. Give "on" or "off".')
    return text != "off"


def _days(environment: Mapping[str, str], name: str) -> int | None:
    if not (text := environment.get(name, "").strip()):
        return None
    if not re.fullmatch(r"[0-9]{1,10}", text) or not 1 <= int(text) <= MOST_DAYS:
        raise Invalid(
            f"{name} is {jsonio.dumps(text[:40])}. Give a whole number of days from 1 to {MOST_DAYS:,}, "
            "or unset it to keep everything."
        )
    return int(text)
