"""What an answer's status and `Retry-After` mean for the next attempt."""

import math
import time
from calendar import timegm
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from stepweave.errors import Fault, Kind
from stepweave.flow.model import Object

_KINDS: dict[int, Kind] = {
    401: "unauthorized",
    403: "unauthorized",
    404: "not_found",
    408: "timed_out",
    409: "conflict",
    410: "not_found",
    412: "conflict",
    429: "unavailable",
    502: "unavailable",
    503: "unavailable",
    504: "timed_out",
}


def status_fault(message: str, result: Object) -> Fault:
    """Makes the fault for a result whose status is 400 or more."""
    status = result["status"]
    fault = Fault(message, _KINDS.get(status, "bad_input" if status < 500 else "upstream_error"), result)
    if status in (429, 503):
        fault.retry_after = retry_after(result["headers"])
    return fault


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Reads `Retry-After` as seconds. A date counts from the answer's `Date`, since the server's clock may differ."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        if (until := _timestamp(value)) is None:
            return None
        seconds = until - (_timestamp(headers.get("date", "")) or time.time())
    return max(seconds, 0) if math.isfinite(seconds) else None


def _timestamp(date: str) -> float | None:
    try:
        return timegm(parsedate_to_datetime(date).utctimetuple())
    except (ValueError, OverflowError):
        return None
