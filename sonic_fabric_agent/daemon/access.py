"""Who may call the operators' services."""

from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from ..core.decision.view import AgentView
from ..core.model.addressing import far_address
from ..core.model.records import PeerType
from ..core.model.types import slot_of

Guard = Callable[[str], Awaitable[bool]]  # whether a caller, as gRPC names it, may use them


async def admit(context: Any, guard: Guard | None) -> None:
    if guard and not await guard(context.peer()):
        await context.abort(grpc.StatusCode.PERMISSION_DENIED, "The admin API is closed to server ports.")


def from_server_port(view: AgentView, address: str, interface: str | None) -> bool:
    """Whether a call came in by a front-panel port with no switch on it, or from a server anywhere in the fabric."""
    if interface and slot_of(interface) is not None:
        port = view.record.port.get(interface)
        if not (port and port.link and port.link.peer.type is PeerType.SWITCH):
            return True
    return any(
        address in map(far_address, port.link.addresses)
        for record in view.table.records.values()
        for port in record.ports
        if port.link and port.link.peer.type is not PeerType.SWITCH
    )
