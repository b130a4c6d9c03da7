"""Subscriptions to the ends of runs, and their deliveries."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from stepweave import jsonio, paging, wire
from stepweave.channels.provider import Answer, SecretName
from stepweave.channels.providers.webhook import StandardWebhooks
from stepweave.db.session import Row
from stepweave.documents import Document
from stepweave.errors import Fault, Invalid, NotFound
from stepweave.flow.model import NAME, NAME_RULE, Name, Object
from stepweave.ids import is_id
from stepweave.notices import notice
from stepweave.notices.notice import Claim, Notice, NoticeStatus, Refused
from stepweave.paging import Page
from stepweave.runs import views
from stepweave.runs.services import Services
from stepweave.tools.http.guard import Guard
from stepweave.tools.http.request import Request

INLINE_BYTES = 64_000
_SECONDS = 15
_GONE = 410
_TOLD = ("id", "flow", "version", "status", "labels", "trace_id", "result", "result_url", "error", "usage")

Ending = Literal["succeeded", "failed", "aborted"]


def _usable(url: str) -> str:
    try:
        parts = urlsplit(url := url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url or len(url) > 2000:
        raise ValueError("give an http or https URL of up to 2,000 characters")
    if parts.username is not None:
        raise ValueError("leave out the user name and password; the signature proves the sender")
    return url


class Subscription(Document):
    url: Annotated[str, AfterValidator(_usable)]
    secret: SecretName
    """The secret that holds the signing key: `whsec_`, then at least 24 bytes in Base64."""
    flows: Annotated[list[Name], Field(min_length=1, max_length=200)] | None = None
    """Only runs of these flows. By default all."""
    statuses: Annotated[list[Ending], Field(min_length=1, max_length=3)] | None = None
    """Only runs that end so. By default all."""


@dataclass(frozen=True)
class RunWebhook:
    name: str
    url: str
    secret: str
    flows: list[str] | None = None
    statuses: list[Ending] | None = None


@dataclass(frozen=True)
class WebhookDelivery(Notice):
    run: str
    flow: str
    run_status: Ending


def save(services: Services, name: str, document: Object) -> RunWebhook:
    """It applies to every run that ends from now on, and to the later attempts of pending deliveries."""
    if not NAME.fullmatch(name):
        raise Invalid(f"{jsonio.dumps(name[:80])} cannot name a webhook: {NAME_RULE}.")
    given = Subscription.read(document, f'The webhook "{name}"')
    text = jsonio.dumps(given.written())
    services.db.all("webhooks.put", name=name, document=text, flows=given.flows, statuses=given.statuses)
    return RunWebhook(name, **given.written())


def find(services: Services, name: str) -> RunWebhook:
    if not NAME.fullmatch(name) or not (row := services.db.one("webhooks.get", name=name)):
        raise NotFound(f"There is no webhook {jsonio.dumps(name[:80])}.")
    return _webhook(row)


def list_webhooks(
    services: Services, *, limit: int = paging.DEFAULT_LIMIT, cursor: str | None = None
) -> Page[RunWebhook]:
    rows = services.db.all("webhooks.list", after=paging.text_cursor(cursor), limit=limit + 1)
    return paging.page(rows, limit, _webhook, lambda row: row.name, lambda row: len(row.document))


def delete(services: Services, name: str) -> RunWebhook:
    found = find(services, name)
    services.db.all("webhooks.delete", name=name)
    return found


def list_deliveries(
    services: Services,
    name: str,
    *,
    status: NoticeStatus | None = None,
    run: str | None = None,
    limit: int = paging.DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[WebhookDelivery]:
    where = {"webhook": find(services, name).name, "before": paging.number_cursor(cursor) or 2**62}
    if run is not None and not is_id(run):
        return Page([], None)
    rows = services.db.all("notices.deliveries", **where, status=status, run=run, limit=limit + 1)
    return paging.page(rows, limit, _delivery, lambda row: row.number, lambda row: len(row.error or ""))


def redeliver(services: Services, name: str, id: str) -> WebhookDelivery:
    """`id` may also be as the receiver saw it, in `webhook-id`."""
    find(services, name)
    id = id.removeprefix("msg_")
    notice.revive(services, _stored(services, name, id).id)
    return _delivery(_stored(services, name, id))


def deliver(services: Services, claim: Claim) -> None:
    from stepweave.tools.http.exchange import Delivery

    try:
        webhook, id = find(services, claim.row.webhook), claim.row.id
    except NotFound:
        raise Refused("The webhook was deleted.") from None
    signer = StandardWebhooks(secret=webhook.secret)
    body, secret = _payload(services, claim.row.run), services.secrets(webhook.secret).value
    headers = signer.headers(f"msg_{id}", body, lambda _: secret, services.clock())
    request = Request.read("webhook", {"url": webhook.url, "method": "POST", "headers": headers, "body": body})
    # A followed redirect can turn the POST into a GET, whose 200 would pass for a delivery.
    exchange = Delivery(services.secrets, Guard.from_environment(), _SECONDS, redirects=())
    exchange.redactor.add(secret.removeprefix("whsec_").rstrip("="), "")
    try:
        answer = Answer(**exchange.answer(request, id))
    except Fault as fault:
        late = fault.kind == "timed_out"
        raise (Fault(f"It did not answer within {_SECONDS} seconds.") if late else fault) from None
    if 300 <= answer.status < 400:
        raise Fault(f"It redirects to {answer.headers.get('location', 'elsewhere')[:300]}. Give the final URL.")
    if refusal := signer.refusal(answer):
        raise Refused(refusal.message) if answer.status == _GONE else refusal
    claim.record("sent")


def _payload(services: Services, run: str) -> str:
    view = jsonio.loads(wire.encode(views.run_view(services, run, {"most": INLINE_BYTES, "budget": 2**21})).decode())
    data = {key: view[key] for key in (*_TOLD, "created_at", "ended_at") if key in view}
    data["url"] = f"/api/runs/{run}"
    for holder, key in ((data, "url"), (data, "result_url"), (data["error"] or {}, "handled_url")):
        if key in holder:
            holder[key] = services.settings.url_of(holder[key])
    return wire.encode({"type": f"run.{view['status']}", "timestamp": view["ended_at"], "data": data}).decode()


def _stored(services: Services, name: str, id: str) -> Row:
    if not is_id(id) or not (row := services.db.one("notices.get", id=id)) or row.webhook != name:
        raise NotFound(f'The webhook "{name}" has no delivery {jsonio.dumps(id[:80])}. A delivery goes with its run.')
    return row


def _webhook(row: Row) -> RunWebhook:
    return RunWebhook(row.name, **jsonio.loads(row.document))


def _delivery(row: Row) -> WebhookDelivery:
    return WebhookDelivery(**vars(notice.view(row)), run=row.run, flow=row.flow, run_status=row.run_status)
