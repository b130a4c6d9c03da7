"""Posts a stored message to its provider."""

from urllib.parse import urlsplit

from stepweave import jsonio
from stepweave.channels.provider import Answer, Post, Provider
from stepweave.conversations import outgoing
from stepweave.conversations.channels import Channel
from stepweave.db.session import Queries, Row
from stepweave.errors import Fault
from stepweave.runs import asks
from stepweave.runs.change import changing
from stepweave.runs.place import Place
from stepweave.runs.services import Services
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request

_SECONDS = 10
_LONGEST_PAUSE = 900


def deliver(services: Services, channel: Channel, id: str, *, tries: int) -> float | None:
    """Gives the time at which to call again, or None once the message is sent or has failed for good.

    Each request that the provider has taken is recorded, so a long message goes on where it stopped.
    """
    row = services.db.one("conversations.message", id=id)
    if not row or row.status != "pending":
        return None
    if not channel.settings.posts:  # Its provider was changed to one for which the transcript is the delivery.
        _end(services.db, row, "sent")
        return None
    if row.not_before and row.not_before > services.clock():
        return float(row.not_before)
    if row.ask_status not in (None, "open") and "question" in jsonio.loads(row.content):
        _end(services.db, row, "failed", "Its ask was closed first.")
        return None
    provider, posted = channel.settings, row.posted
    try:
        posts = provider.render(outgoing.outbound(row), lambda name: services.secrets(name).value, services.clock())
        for post in posts[posted:]:
            if refusal := provider.refusal(_post(services, provider, post, f"{id}-{posted}")):
                raise refusal
            if (posted := posted + 1) < len(posts):
                services.db.all("conversations.set_progress", id=id, posted=posted, attempts=0, not_before=None)
    except Fault as fault:
        attempts = 1 + (row.attempts if posted == row.posted else 0)
        if fault.kind not in ("unavailable", "timed_out") or attempts >= tries:
            _fail(services, row, f'The channel "{channel.name}" did not take the message. {fault.message}')
            return None
        later = services.clock() + min(max(fault.retry_after or 0, 2 ** (attempts - 1)), _LONGEST_PAUSE)
        services.db.all("conversations.set_progress", id=id, posted=posted, attempts=attempts, not_before=later)
        return float(later)
    _end(services.db, row, "sent")
    return None


def _post(services: Services, provider: Provider, post: Post, key: str) -> Answer:
    from stepweave.tools.http.exchange import Delivery

    # Another redirect can turn the POST into a GET, whose 200 would pass for a delivery.
    exchange = Delivery(services.secrets, Guard.from_environment(), _SECONDS, redirects=(301, 307, 308))
    host = urlsplit(post.url).hostname or ""
    for secret in map(services.secrets, post.secrets):
        if host != provider.host and not secret.allows(host):
            raise Fault(f'The secret "{secret.name}" may not be sent to {host}. Add that to its hosts.', "bad_input")
        exchange.redactor.add(secret.value, "")
    if credentials := post.headers.get("Authorization", "").partition(" ")[2]:  # Basic hides a secret in Base64.
        exchange.redactor.add(credentials, "")
    request = Request.read("send", {"url": post.url, "method": "POST", "headers": post.headers, "body": post.body})
    return Answer(**exchange.answer(request, key))


def _fail(services: Services, row: Row, problem: str) -> None:
    """An ask that never reached anybody is withdrawn, so that its node does not wait for ever."""
    ask = services.db.one("asks.get", id=row.ask) if row.ask else None
    if ask is None or "notice" in jsonio.loads(row.content):
        return _end(services.db, row, "failed", problem)
    with changing(services, ask.run) as commit:
        asks.close(commit, ask.id, Place(ask.run, ask.path, ask.node), "withdrawn", error=problem)
        return _end(commit.db, row, "failed", problem)


def _end(db: Queries, row: Row, status: str, error: str | None = None) -> None:
    moved = {"ids": [row.id], "was": "pending", "to": status, "error": error and jsonio.dumps(error[:2000])}
    db.all("conversations.set_status", **moved, run=None, ask=None)
