"""The holder of a key, and what it may do."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from stepweave import jsonio
from stepweave.errors import Forbidden

Role: TypeAlias = Literal["approver", "caller", "operator", "author", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
_INCLUDES: dict[Role, set[Role]] = {
    "approver": set(),
    "caller": set(),
    "operator": {"approver", "caller"},
    "author": {"approver", "caller", "operator"},
    "admin": {"approver", "caller", "operator", "author"},
}
"""The other roles whose rights each role has. A caller starts work and an approver decides on it."""


@dataclass(frozen=True)
class Principal:
    id: str
    """Tells it from a revoked key of the same name."""
    name: str
    role: Role
    flows: frozenset[str] | None = None
    """The only flows that it may use. None is all."""

    @property
    def only(self) -> list[str] | None:
        """`flows`, as a list's filter takes them."""
        return None if self.flows is None else sorted(self.flows)

    @property
    def only_starter(self) -> str | None:
        """The starter whose runs alone it sees, as a list's filter takes it. None is all."""
        return self.id if self.role == "caller" else None

    @property
    def only_inbox(self) -> bool:
        """Whether the asks and messages that went to a channel are kept from it."""
        return self.role == "approver"

    def has(self, role: Role) -> bool:
        return role == self.role or role in _INCLUDES[self.role]

    def sees_runs_of(self, starter: str | None) -> bool:
        return self.only_starter in (None, starter)

    def may_use(self, flow: str) -> bool:
        return self.flows is None or flow in self.flows

    def require(self, *either: Role) -> None:
        if not any(map(self.has, either)):
            needed = " or ".join(either)
            raise Forbidden(f'This needs the role {needed}, and the key "{self.name}" has the role {self.role}.')

    def require_flow(self, flow: str) -> None:
        if not self.may_use(flow):
            raise Forbidden(f'The key "{self.name}" is limited to other flows than {jsonio.dumps(flow[:80])}.')

    def require_all_flows(self, to: str) -> None:
        if self.flows is not None:
            raise Forbidden(f'The key "{self.name}" is limited to given flows, so it cannot {to}.')


ADMIN = Principal("admin", "admin", "admin")
