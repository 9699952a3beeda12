"""The admin API as a gRPC service, for whoever a guard lets in."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import grpc

from ..admin.dispatcher import unreadable
from ..admin.operations import OPERATIONS
from ..admin.operators import allows
from ..core.api.requests import Command
from ..core.model.errors import BadInput, Refused
from ..runtime.runtime import Done
from ..wire.admin import SERVICE
from ..wire.convert import decode_whole, encode
from .access import Guard, as_admin
from .introspection import introspection_services

Ask = Callable[[object, Done], None]


def operator_services(ask: Ask, guard: Guard) -> list[Any]:
    return [admin_service(ask, guard), *introspection_services(guard)]


def admin_service(ask: Ask, guard: Guard = as_admin) -> Any:
    async def handle(cls: type, data: bytes, context: Any) -> bytes:
        caller = await guard(context)
        if not allows(caller.role, cls):
            fix = f"{caller.name} is a reader." if caller.name else "Run it with sudo."
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, f"Only an admin may give this command. {fix}")
        answer: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        try:
            request: object = decode_whole(cls, data)
        except ValueError as error:
            answer.set_result(unreadable(error, "This agent"))
        else:
            request = replace(request, by=caller.name) if caller.name and isinstance(request, Command) else request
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
