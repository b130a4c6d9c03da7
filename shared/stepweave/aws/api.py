"""The HTTP API behind API Gateway."""

from dataclasses import replace
from functools import cache
from typing import Any

from fastapi.middleware.gzip import GZipMiddleware
from mangum import Mangum

from stepweave.api.app import create_app
from stepweave.aws.runtime import Runtime, logger


def serve_request(runtime: Runtime, event: dict[str, Any]) -> dict[str, Any]:
    with logger.append_context_keys(request=event["requestContext"]["requestId"]):
        adapter = _adapter(runtime, event["requestContext"]["domainName"])
        return adapter(event, None)  # type: ignore[arg-type]  # Mangum only passes the context on.


@cache
def _adapter(runtime: Runtime, domain: str) -> Mangum:
    # The template cannot give this function the gateway's address, because the gateway depends on it.
    settings = runtime.services.settings
    services = replace(
        runtime.services, settings=replace(settings, public_url=settings.public_url or f"https://{domain}")
    )
    secret = runtime.setting("STEPWEAVE_ADMIN_KEY_SECRET")
    app = create_app(services, lambda: (runtime.secrets.text(secret) or "").strip())
    # Lambda's answer holds the body as a JSON string, in which a 5 MB value's quotes alone can pass its 6 MB.
    app.add_middleware(GZipMiddleware, minimum_size=100_000, compresslevel=3)
    return Mangum(app, lifespan="off")
