"""Named keys. Only their hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from stepweave import jsonio, limits, paging
from stepweave.access.principal import ADMIN, Principal, Role
from stepweave.db.session import Row
from stepweave.errors import Conflict, Invalid, NotFound
from stepweave.flow.model import NAME, NAME_RULE
from stepweave.ids import new_id
from stepweave.paging import Page
from stepweave.runs.services import Services
from stepweave.store import flows as stored_flows
from stepweave.tools.question import DOORS

_KEY = re.compile(r"swk_[0-9a-f]{64}")


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    flows: list[str] | None
    """The only flows that it may use. Null is all."""
    created_by: str
    created_at: datetime
    last_used_at: datetime | None
    """To within a minute."""
    revoked_at: datetime | None


@dataclass(frozen=True)
class MadeKey(Key):
    key: str
    """It is shown only here."""


def create(services: Services, name: str, role: Role, flows: Sequence[str] | None, *, by: str) -> MadeKey:
    if not NAME.fullmatch(name):
        raise Invalid(f"{jsonio.dumps(name[:80])} cannot name a key: {NAME_RULE}.")
    if name.lower() in (ADMIN.name, *DOORS):
        raise Invalid(f'The name "{name}" is reserved, because `answered_by` already uses it. Choose another.')
    key, only = f"swk_{secrets.token_hex(32)}", None if flows is None else _checked(services, role, flows)
    row = services.db.one("keys.create", id=new_id(), name=name, hash=_hash(key), role=role, flows=only, by=by)
    if not row:
        raise Conflict(f'There is already a key "{name}". Revoke it first, or choose another name.')
    return MadeKey(**vars(_view(row)), key=key)


def holder(services: Services, key: str) -> Principal | None:
    """Nothing is cached, so a revocation holds at once in every process."""
    if not _KEY.fullmatch(key) or not (row := services.db.one("keys.use", hash=_hash(key))):
        return None
    return Principal(row.id, row.name, row.role, None if row.flows is None else frozenset(row.flows))


def list_keys(services: Services, *, limit: int, cursor: str | None) -> Page[Key]:
    rows = services.db.all("keys.list", after=paging.text_cursor(cursor), limit=limit + 1)
    return paging.page(rows, limit, _view, lambda row: row.id, lambda row: len(str(row.flows)))


def revoke(services: Services, name: str) -> Key:
    if name == ADMIN.name:
        raise Conflict("The admin key is not stored here. Change STEPWEAVE_API_KEY, or the stack's admin key secret.")
    if not NAME.fullmatch(name) or not (row := services.db.one("keys.revoke", name=name)):
        raise NotFound(f"There is no key {jsonio.dumps(name[:80])} in use.")
    return _view(row)


def _checked(services: Services, role: Role, flows: Sequence[str]) -> list[str]:
    """An author may be given a name that it is yet to save. For any other role, that is a slip."""
    names = sorted(set(flows))
    if role == "admin":
        raise Invalid("An admin makes keys, so it cannot be limited to flows. Leave out `flows`, or lower the role.")
    if not 0 < len(names) <= limits.KEY_FLOWS:
        raise Invalid(f"`flows` takes 1 to {limits.KEY_FLOWS} names. Leave it out to allow every flow.")
    if strays := [name for name in names if not NAME.fullmatch(name)]:
        raise Invalid(f"{jsonio.dumps(strays[0][:80])} cannot name a flow: {NAME_RULE}.")
    saved = {row.name for row in services.db.all("flows.current", names=names)}
    if role != "author" and (missing := [name for name in names if name not in saved]):
        raise Invalid(str(stored_flows.no_such_flow(services, missing[0])))
    return names


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _view(row: Row) -> Key:
    flows = None if row.flows is None else sorted(set(row.flows))
    return Key(row.name, row.role, flows, row.created_by, row.created_at, row.last_used_at, row.revoked_at)
