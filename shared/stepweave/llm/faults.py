"""Turns whatever a call to a provider raises into a fault that holds no key."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from stepweave.calls import Suspended
from stepweave.compiler.cursor import Signal
from stepweave.errors import Fault, Kind
from stepweave.llm.clients import KEYS
from stepweave.llm.messages import ContextOverflow, Undecided
from stepweave.llm.providers import Providers
from stepweave.loops import Overran
from stepweave.tools.http.redact import Redactor
from stepweave.tools.http.status import retry_after

_QUOTED = 300
_AWS_SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
_STATUSES: dict[int, Kind] = {
    401: "unauthorized",
    403: "unauthorized",
    404: "not_found",
    408: "unavailable",
    409: "unavailable",
    429: "unavailable",
}
# The wordings of Anthropic, Bedrock, OpenAI and llama-server. pydantic-ai knows only some of them.
_OVERFLOW = re.compile(
    r"(prompt|input) is too long|too many input tokens|exceeds? (the )?(available )?context|maximum context length",
    re.I,
)
_SCHEMA = re.compile(r"response_format|output_?config|schema|grammar", re.I)
# By name, since importing the classes would load every SDK.
_CLASSES: dict[str, Kind] = {
    "ModelRequestTimeout": "timed_out",
    "APIConnectionError": "unavailable",
    "TransportError": "unavailable",
    "ModelConnectionError": "unavailable",
    "ModelEmptyResponseError": "unavailable",
    "ModelRateLimitError": "unavailable",
    "ModelServerError": "unavailable",
    "ModelUnavailableError": "unavailable",
    "CredentialRetrievalError": "unauthorized",
    "ModelAuthenticationError": "unauthorized",
    "NoCredentialsError": "unauthorized",
    "NoRegionError": "unauthorized",
    "PartialCredentialsError": "unauthorized",
    "ProfileNotFound": "unauthorized",
    "SSOError": "unauthorized",
    "TokenRetrievalError": "unauthorized",
    "ModelNotFoundError": "not_found",
    "InvalidURL": "bad_input",
    "ModelRequestRejectedError": "bad_input",
    "ParamValidationError": "bad_input",
    "UnicodeEncodeError": "bad_input",
    "UserError": "bad_input",
}


class Failure(Exception):
    """What this package finds wrong itself, to be worded and redacted like a provider's error."""

    def __init__(self, message: str, kind: Kind) -> None:
        super().__init__(message)
        self.kind = kind


def unrun(expired: bool) -> Failure:
    if expired:
        return Failure("Its batch expired before the request ran", "unavailable")
    return Failure("Its batch was cancelled before the request ran", "upstream_error")


@contextmanager
def translated(providers: Providers, model: str, seconds: float) -> Iterator[None]:
    try:
        yield
    except (Fault, Undecided, Signal, Suspended):
        raise
    except Overran:
        raise Fault(f'The model "{model}" did not answer within {seconds:g} seconds.', "timed_out") from None
    except Exception as error:
        raise _fault(providers, model, error) from None  # A logged cause could show a key.


def refuses_schema(error: Exception) -> bool:
    """Tells whether the provider turned down a native JSON schema, which some servers and models do not take."""
    return getattr(error, "status_code", None) in (400, 422) and bool(_SCHEMA.search(_said(error)))


def _overflows(error: Exception) -> bool:
    named = any(one.__name__ == "ModelContextWindowExceededError" for one in type(error).__mro__)
    return named or bool(_OVERFLOW.search(_said(error)))


def _fault(providers: Providers, model: str, error: Exception) -> Fault:
    status, key = getattr(error, "status_code", None), KEYS.get(model.partition(":")[0])
    kind = _kind(error, status)
    quote = " ".join(_redacted(providers, model, _said(error)).split())
    quote = quote[:_QUOTED] + "…" if len(quote) > _QUOTED else quote.rstrip(".") + "."
    message = f'The model "{model}" failed{f" with HTTP {status}" if status else ""}: {quote}'
    if kind == "unauthorized":
        name = key or ("AWS_REGION" if type(error).__name__ == "NoRegionError" else "AWS_PROFILE")
        what = "the AWS credentials and their access to the model" if name == "AWS_PROFILE" else name
        message += f" Check {what}. {providers.remedy(name)}"
    message = message.encode(errors="replace").decode()
    if kind == "bad_input" and _overflows(error):
        return ContextOverflow(f"{message} The conversation does not fit into its context window.")
    fault = Fault(message, kind)
    if kind == "unavailable":
        fault.retry_after = _retry_after(error)
    return fault


def _kind(error: Exception, status: int | None) -> Kind:
    if isinstance(error, Failure):
        return error.kind
    if status and status >= 400:
        return _STATUSES.get(status, "unavailable" if status >= 500 else "bad_input")
    return next((_CLASSES[one.__name__] for one in type(error).__mro__ if one.__name__ in _CLASSES), "upstream_error")


def _said(error: Exception) -> str:
    body = getattr(error, "body", None)
    for name in ("error", "Error", "message", "Message", "detail"):
        if isinstance(body, dict):
            body = body.get(name, body)
    return body if isinstance(body, str) and body else str(error) or type(error).__name__


def redactor(providers: Providers, model: str, shortest: int) -> Redactor:
    """Keys that are shorter than `shortest` are taken for placeholders, which are part of ordinary words."""
    key, found = KEYS.get(model.partition(":")[0]), Redactor("[key]")
    for secret in [providers.setting(key)] if key else map(os.environ.get, _AWS_SECRETS):
        if secret and len(secret) >= shortest:
            found.add(secret.encode(errors="replace").decode(), "Bearer ")
    return found


def _redacted(providers: Providers, model: str, text: str) -> str:
    text = redactor(providers, model, shortest=4).text(text)
    return re.sub(r"\bsk-[\w*-]{8,}", "[key]", text)  # OpenAI quotes both ends of a wrong key.


def _retry_after(error: Exception) -> float | None:
    seconds: float | None = getattr(error, "retry_after", None)
    headers = getattr(error, "headers", None) or getattr(getattr(error, "response", None), "headers", {})
    if seconds is None:
        return retry_after(headers)
    return max(seconds, 0) if math.isfinite(seconds) else None
