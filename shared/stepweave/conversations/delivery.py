"""Posts a stored message to its provider."""

import time
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from stepweave import jsonio
from stepweave.channels.content import OPT_OUT, Accepted, Event
from stepweave.channels.provider import Answer, OptedOut, Post, Provider
from stepweave.conversations import addresses, channels, intake, outgoing, receipts
from stepweave.conversations.channels import Channel
from stepweave.conversations.screen import SKEW_SECONDS
from stepweave.db.session import Row
from stepweave.errors import Conflict, Fault
from stepweave.ids import is_id, new_id
from stepweave.runs.services import Services
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request

OPTED_OUT = "The recipient has opted out of messages."
_SECONDS = 10
_LONGEST_BACKOFF = 300
_LONGEST_PAUSE = 900
_OLDEST = 7200
"""A message that has waited this many seconds is not tried again, unless an operator has queued it."""
_ATTACHMENT_TRIES = 3
_ANSWER_SECONDS = 1
"""A person may have a message this long before the provider's answer reaches us."""


def deliver(services: Services, channel: Channel, id: str, *, tries: int) -> float | None:
    """Gives the time at which to call again, or None once the message is sent or has failed for good.

    Each request that the provider has taken is recorded, so a long message goes on where it stopped.
    """
    row = services.db.one("conversations.message", id=id)
    if not row or row.status != "pending":
        return None
    if row.opted_out:
        _give_up(services, row, OPTED_OUT)
    elif _is_obsolete(row):
        _give_up(services, row, "Its ask was closed first.")
    elif not channel.settings.posts:  # The transcript is the delivery.
        _mark_sent(services, row)
    elif row.not_before and row.not_before > services.clock():
        return float(row.not_before)
    else:
        try:
            _post_parts(services, channel, row)
        except Fault as fault:
            return _after_refusal(services, id, fault, tries)
    return None


def resend(services: Services, channel: str, id: str) -> None:
    """Queues a failed message again, from the first part that did not arrive."""
    channels.find(services, channel)
    row = services.db.one("conversations.message", id=id) if is_id(id) else None
    if not (row and row.channel == channel and row.status == "failed"):
        raise Conflict(f'The channel "{channel}" has no failed message {jsonio.dumps(id[:80])}.')
    if row.opted_out:
        raise Conflict(OPTED_OUT)
    if _is_obsolete(row):
        raise Conflict(f"Its ask is {row.ask_status}, so nobody could answer it. To ask again, retry its run.")
    with services.db.transaction() as db:
        db.all("conversations.nudge", ids=[row.conversation], now=services.clock())
        db.all("conversations.resend", id=id)
    services.backend.enqueue(row.conversation)


def _is_obsolete(row: Row) -> bool:
    return row.ask_status not in (None, "open") and "question" in jsonio.loads(row.content)


def _post_parts(services: Services, channel: Channel, row: Row) -> None:
    provider = channel.settings
    posts, needed = _render(services, channel, row)
    for part, post in list(enumerate(posts))[row.posted :]:
        began = time.monotonic()
        answer = _post(services, provider, post, f"{row.id}-{part}")
        if rerouted := provider.rerouted(answer, post):
            answer = _post(services, provider, rerouted, f"{row.id}-{part}")
        since = max(began, time.monotonic() - _ANSWER_SECONDS)
        if 300 <= answer.status < 400:
            raise Fault(f"It answered {answer.status}, a redirect. Give the channel the final URL.", "upstream_error")
        if refusal := provider.refusal(answer):
            if isinstance(refusal, OptedOut):
                intake.receive(services, channel, Event(new_id(), row.address, OPT_OUT))
            raise refusal
        accepted = provider.accepted(answer, rerouted or post)
        if accepted.message_id:
            receipts.record(services, row, accepted.message_id, part, attachment=part not in needed)
        shown = part == needed[-1]
        with services.db.transaction() as db:
            if rerouted and accepted.address:
                moved_to = addresses.move(db, channel, row.address, accepted.address)
            else:
                moved_to = addresses.adopt(db, channel, row, accepted.address)
            going = db.one(
                "conversations.set_posted",
                id=row.id,
                posted=part + 1,
                status="pending" if part + 1 < len(posts) else "sent",
                sent_at=_sent_at(accepted, answer) if shown else None,
                ago=time.monotonic() - since if shown else None,
            )
        if moved_to:
            services.backend.enqueue(moved_to)
        # The worker of the conversation that it moved to posts the rest, unless a `send` is doing that.
        if not going or (moved_to and (row.kind != "send" or row.retried)):
            return
    if row.posted >= len(posts):
        _mark_sent(services, row)


def _render(services: Services, channel: Channel, row: Row) -> tuple[list[Post], list[int]]:
    """Gives the requests, and the numbers of those that must arrive. An ask can do without its media."""

    def reveal(name: str) -> str:
        return services.secrets(name).value

    provider, now = channel.settings, services.clock()
    message = replace(outgoing.outbound(row), webhook_url=channel.webhook_url(services))
    posts = provider.render(message, reveal, now)
    links = [one for one in message.media if one["kind"] == "link"]  # Some providers put these in the text.
    for kept in ([], links) if row.ask and message.media else ():
        bare = provider.render(replace(message, media=kept), reveal, now)
        if bare and all(post in posts for post in bare):
            return posts, [part for part, post in enumerate(posts) if post in bare]
    return posts, list(range(len(posts)))


def _sent_at(accepted: Accepted, answer: Answer) -> float | None:
    """Gives the provider's time of the message, or else the earliest that its server's `Date` allows."""
    if accepted.sent_at is None:
        with suppress(ValueError):
            return parsedate_to_datetime(answer.headers.get("date", "")).timestamp() - SKEW_SECONDS
    return accepted.sent_at


def _after_refusal(services: Services, id: str, fault: Fault, tries: int) -> float | None:
    """Gives the time of the next attempt, or ends the delivery."""
    row = services.db.one("conversations.message", id=id)
    if not row or row.status != "pending":
        return None
    spent = row.attempts + 1 >= (_ATTACHMENT_TRIES if row.delivered_at else tries)
    if fault.kind not in ("unavailable", "timed_out") or spent or (row.age > _OLDEST and not row.retried):
        _give_up(services, row, f'The channel "{row.channel}" did not take the message. {fault.message}')
        return None
    backoff = min(2**row.attempts, _LONGEST_BACKOFF)
    later = services.clock() + min(max(fault.retry_after or 0, backoff), _LONGEST_PAUSE)
    services.db.all("conversations.set_progress", id=id, posted=row.posted, attempts=row.attempts + 1, not_before=later)
    return float(later)


def _give_up(services: Services, row: Row, problem: str) -> None:
    """Fails the message, unless it is an ask that the person can already answer."""
    if row.delivered_at:
        receipts.note(services.db, row.id, problem)
        _mark_sent(services, row)
    else:
        receipts.fail(services, row, problem)


def _mark_sent(services: Services, row: Row) -> None:
    ago = None if row.delivered_at else 0
    services.db.all("conversations.set_posted", id=row.id, posted=row.posted, status="sent", sent_at=None, ago=ago)


def _post(services: Services, provider: Provider, post: Post, key: str) -> Answer:
    from stepweave.tools.http.exchange import Delivery

    # The 200 of a page that a redirect leads to would pass for a delivery.
    exchange = Delivery(services.secrets, Guard.from_environment(), _SECONDS, redirects=())
    host = urlsplit(post.url).hostname or ""
    for secret in map(services.secrets, post.secrets):
        if host != provider.host and not secret.allows(host):
            raise Fault(f'The secret "{secret.name}" may not be sent to {host}. Add that to its hosts.', "bad_input")
        exchange.redactor.add(secret.value, "")
    if credentials := post.headers.get("Authorization", "").partition(" ")[2]:  # Basic hides a secret in Base64.
        exchange.redactor.add(credentials, "")
    request = Request.read("send", {"url": post.url, "method": "POST", "headers": post.headers, "body": post.body})
    return Answer(**exchange.answer(request, key, urgent=True))
