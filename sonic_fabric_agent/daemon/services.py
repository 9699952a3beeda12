"""The gRPC services for operators, and who may call them."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

import grpc

from ..core.addressing import far_address
from ..core.agent import Agent
from ..core.model import PeerType
from ..core.values import slot_of
from .runtime import Done

Ask = Callable[[object, Done], None]
Guard = Callable[[str], Awaitable[bool]]  # whether a caller, as gRPC names it, may use them


class OperatorServices(grpc.GenericRpcHandler):  # type: ignore[misc]
    """They are loaded at the first call, since BGP's start waits for ours."""

    def __init__(self, ask: Ask, guard: Guard | None = None) -> None:
        self._ask, self._guard = ask, guard

    def service(self, call: Any) -> Any:
        return next(filter(None, (each.service(call) for each in self._services)), None)

    @cached_property
    def _services(self) -> list[Any]:
        from .admin import admin_service
        from .introspection import introspection_services

        return [admin_service(self._ask, self._guard), *introspection_services(self._guard)]


async def admit(context: Any, guard: Guard | None) -> None:
    if guard and not await guard(context.peer()):
        await context.abort(grpc.StatusCode.PERMISSION_DENIED, "The admin API is closed to server ports.")


def from_server_port(agent: Agent, address: str, interface: str | None) -> bool:
    """Whether a call came in by a front-panel port with no switch on it, or from a server anywhere in the fabric."""
    if interface and slot_of(interface) is not None:
        port = agent.record.port.get(interface)
        if not (port and port.link and port.link.peer.type is PeerType.SWITCH):
            return True
    return any(
        address in map(far_address, port.link.addresses)
        for record in agent.gossip.table.records.values()
        for port in record.ports
        if port.link and port.link.peer.type is not PeerType.SWITCH
    )
