"""The admin API as a gRPC service: on a Unix socket for root, and on the fabric's TLS port for holders of the key."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

import grpc

from ..admin.dispatcher import unreadable
from ..admin.operations import OPERATIONS
from ..core.model.errors import BadInput, Refused
from ..runtime.runtime import Done
from ..wire.admin import SERVICE
from ..wire.convert import decode_whole, encode
from .access import Guard, admit
from .introspection import introspection_services

Ask = Callable[[object, Done], None]


def operator_services(ask: Ask, guard: Guard | None = None) -> list[Any]:
    return [admin_service(ask, guard), *introspection_services(guard)]


def admin_service(ask: Ask, guard: Guard | None = None) -> Any:
    async def handle(cls: type, data: bytes, context: Any) -> bytes:
        await admit(context, guard)
        answer: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        try:
            request: object = decode_whole(cls, data)
        except ValueError as error:
            answer.set_result(unreadable(error, "This agent"))
        else:
            ask(request, lambda result: None if answer.done() else answer.set_result(result))
        result = await answer
        if isinstance(result, BadInput):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(result))
        if isinstance(result, Refused):
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(result))
        return encode(result)

    public = (cls for cls, operation in OPERATIONS.items() if operation.public)
    methods = {cls.__name__: grpc.unary_unary_rpc_method_handler(partial(handle, cls)) for cls in public}
    return grpc.method_handlers_generic_handler(SERVICE, methods)
