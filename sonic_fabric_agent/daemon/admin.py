"""The admin API as a gRPC service: on a Unix socket for root, and on the fabric's TLS port for holders of the key."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import grpc

from ..core.addressing import far_address
from ..core.agent import Agent
from ..core.errors import BadInput, Refused
from ..core.model import PeerType
from ..core.values import slot_of
from ..wire.admin import REPLIES, SERVICE
from ..wire.convert import decode, encode
from .runtime import Done

Ask = Callable[[object, Done], None]
Guard = Callable[[str], Awaitable[bool]]  # whether a caller, as gRPC names it, may use the API


async def admit(context: Any, guard: Guard | None) -> None:
    if guard and not await guard(context.peer()):
        await context.abort(grpc.StatusCode.PERMISSION_DENIED, "The admin API is closed to server ports.")


def admin_service(ask: Ask, guard: Guard | None = None) -> Any:
    async def handle(cls: type, data: bytes, context: Any) -> bytes:
        await admit(context, guard)
        answer: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        try:
            ask(decode(cls, data), lambda result: None if answer.done() else answer.set_result(result))
        except ValueError as error:
            answer.set_result(BadInput(f"The request is malformed: {error}."))
        result = await answer
        if isinstance(result, BadInput):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(result))
        if isinstance(result, Refused):
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(result))
        return encode(result)

    methods = {cls.__name__: grpc.unary_unary_rpc_method_handler(partial(handle, cls)) for cls in REPLIES}
    return grpc.method_handlers_generic_handler(SERVICE, methods)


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
