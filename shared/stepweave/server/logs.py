"""Writes the log as JSON lines, and keeps one kind of line from flooding it."""

import codecs
import json
import logging
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from typing import BinaryIO

from stepweave.runner.backend import current_run

_WINDOW_SECONDS = 60
_LINES = 20


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().strip(),
            "run": _run_of(record),
            **getattr(record, "fields", {}),
        }
        if tool := getattr(record, "tool", None):
            line["tool"] = tool
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        if suppressed := getattr(record, "suppressed", 0):
            line["suppressed"] = suppressed
        return json.dumps(line, default=str)


class Throttle(logging.Filter):
    """Passes 20 warnings or errors of one kind and run a minute. The next minute's first says how many it held back."""

    def __init__(self) -> None:
        super().__init__()
        self._lock, self._window = threading.Lock(), time.monotonic()
        self._seen: Counter[object] = Counter()
        self._earlier: Counter[object] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = record.name, record.pathname, record.lineno, _run_of(record)
        with self._lock:
            if (now := time.monotonic()) - self._window > _WINDOW_SECONDS:
                self._window, self._earlier, self._seen = now, self._seen, Counter()
            self._seen[kind] += 1
            record.suppressed = max(0, self._earlier.pop(kind, 0) - _LINES)
            return self._seen[kind] <= _LINES


def write_json(stream: BinaryIO) -> None:
    """Replaces the log's handlers. Other libraries stay at warnings, since their notes quote URLs that hold secrets."""
    handler = logging.StreamHandler(codecs.getwriter("utf-8")(stream))
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("stepweave.server").setLevel(logging.INFO)
    logging.captureWarnings(True)


def throttle() -> None:
    for handler in logging.getLogger().handlers:
        handler.addFilter(Throttle())


def _run_of(record: logging.LogRecord) -> str | None:
    return getattr(record, "run", None) or current_run.get()
