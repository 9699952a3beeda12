"""Who may call the operators' services."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ..core.decision.view import AgentView
from ..core.model.addressing import far_addresses
from ..core.model.operators import Access
from ..core.model.prefixes import is_prefix, overlap
from ..core.model.records import Lease, PeerType
from ..core.model.types import slot_of


@dataclass(frozen=True)
class Caller:
    role: Access
    name: str | None = None  # if the credential gives one


Guard = Callable[[Any], Awaitable[Caller]]  # given gRPC's context of a call. It aborts one that it does not let in


async def as_admin(context: Any) -> Caller:
    return Caller(Access.ADMIN)


async def as_reader(context: Any) -> Caller:
    return Caller(Access.READER)


def from_server_port(view: AgentView, address: str, interface: str | None) -> bool:
    """Whether a call came in by a front-panel port with no switch on it, or from a server anywhere in the fabric."""
    if interface and slot_of(interface) is not None:
        port = view.record.port.get(interface)
        if not (port and port.link and port.link.peer.type is PeerType.SWITCH):
            return True
    return any(
        address in far_addresses(port.link)
        for record in view.table.records.values()
        for port in (record.ports if _is_leased(address, record.lease) else record.listed)
        if port.link and port.link.peer.type is not PeerType.SWITCH
    )


def _is_leased(address: str, lease: Lease | None) -> bool:
    subnets = (lease.subnet_v4, lease.subnet_v6) if lease and is_prefix(address) else ()
    return any(overlap(address, subnet) for subnet in subnets if subnet)
