"""The `http` tool."""

from stepweave.jsonio import Json
from stepweave.nodes.attempt import Attempt
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request


def http(attempt: Attempt) -> Json:
    from stepweave.nodes.network import result_of
    from stepweave.tools.http.exchange import Exchange

    request = Request.read("http", attempt.arguments)
    exchange = Exchange(attempt.visit.services.secrets, Guard.from_environment(), attempt.seconds)
    return result_of(attempt, lambda: exchange.run(request, attempt.context.idempotency_key))
